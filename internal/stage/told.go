package stage

import "io"

// PromptSuffix ends the name of a log that holds what an agent was told.
const PromptSuffix = ".prompt"

// loggedCall keeps a call's prompt apart from its transcript, which lessons are drawn from.
func (r *Runner) loggedCall(issue int, name string, do func(told, log io.Writer) error) error {
	return r.logged(issue, name+PromptSuffix, func(told io.Writer) error {
		return r.logged(issue, name, func(log io.Writer) error { return do(told, log) })
	})
}

// LogPrompt keeps what was told to an agent that runs elsewhere.
func (r *Runner) LogPrompt(issue int, name, prompt string) error {
	return r.logged(issue, name+PromptSuffix, func(told io.Writer) error {
		_, err := io.WriteString(told, prompt)
		return err
	})
}
