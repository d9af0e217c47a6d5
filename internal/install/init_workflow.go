package install

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/workflow"
)

func (p *project) newWorkflow() string { return path.Join(p.folder, "andon.yml") }

// unreadableOwn is the fault in a workflow that seems to be Andon's.
func (p *project) unreadableOwn() error {
	for _, w := range p.workflows {
		if w.Err != nil && (w.Path == p.newWorkflow() || mentions(w, `/andon$`)) {
			return w.Err
		}
	}
	return nil
}

func (s *Setup) planWorkflow() (err error) {
	if err := s.unreadableOwn(); err != nil {
		return err
	}
	name, c := s.newWorkflow(), choices{}
	w, installed := s.installed()
	switch {
	case installed:
		name, c = w.Path, choicesOf(w, w.AndonSteps()[0])
	case s.exists(name):
		return app.Usage(fmt.Errorf("%s is there already, and does not run Andon on issues; rename it", name))
	case s.Translated != nil:
		c = s.Translated.choices
	}
	s.known = c.secrets()
	if s.options.App {
		c.inputs = slices.DeleteFunc(c.inputs, func(p pair) bool { return p.Name == "github_app_token" })
		c.inputs.add(appClientInput, fromSecret("ANDON_APP_CLIENT_ID"))
		c.inputs.add(appKeyInput, fromSecret("ANDON_APP_PRIVATE_KEY"))
	}
	if installed && !isUnedited(w.Content) {
		s.chosen = c
		return s.keepWorkflow(w)
	}
	if c.action, err = locateAction(cmp.Or(s.options.Action, c.action, s.options.Stamped), s.gitea); err != nil {
		return err
	}
	if len(c.runner) == 0 {
		c.runner = s.runner(s.options.Checkout.HasHostedRunners())
	}
	s.chosen = s.complete(c)
	content, err := s.render(s.chosen)
	if err != nil {
		return err
	}
	s.plan(name, content)
	s.describeWorkflow()
	return nil
}

// keepWorkflow says what its editor should change in a workflow.
func (s *Setup) keepWorkflow(w workflow.File) (err error) {
	s.Files = append(s.Files, Write{Path: w.Path, Outcome: Kept})
	s.Drift, err = s.drift()
	own := w.AndonSteps()[0]
	if action := s.options.Action; action != "" && !strings.HasSuffix(own.Uses, action) {
		s.Drift = append(s.Drift, Difference{w.Path, "it uses " + own.Uses, "change that to " + action, false})
	}
	for _, input := range s.chosen.inputs {
		if own.Input(input.Name) == "" {
			s.Drift = append(s.Drift, Difference{w.Path, "the App needs the input " + input.Name, "give the step " + input.Name + ": " + input.Value, false})
		}
	}
	return err
}

func (s *Setup) describeWorkflow() {
	s.Sweeps, s.Secrets = sweepsAMonth(s.gitea), s.chosen.secrets()
	for _, step := range s.setupSteps() {
		s.Toolchains = append(s.Toolchains, step.name+" "+step.version)
	}
	if i := slices.IndexFunc(config.AgentStages(), func(stage config.Stage) bool { return isCloud(s.config.AgentFor(stage)) }); i >= 0 {
		s.Notes = append(s.Notes, "The model is served by "+s.config.AgentFor(config.AgentStages()[i]).Provider+". Sign in to it in a step before Andon's, or give that step its variables.")
	}
	for _, w := range s.workflows {
		if w.Unknown() {
			s.Notes = append(s.Notes, fmt.Sprintf("A workflow was passed over: %v.", w.Err))
		} else if isCI(w) {
			s.CI = append(s.CI, w.Title(s.gitea))
		}
	}
}

// locateAction gives the location as the forge wants it. Gitea looks for a bare name on a site of its own choosing.
func locateAction(action string, gitea bool) (string, error) {
	if action == "" {
		return "", app.Usage(errors.New("this build of Andon is not a release, so it does not know where its Action is published; give that as --action OWNER/REPO@REF"))
	}
	action = strings.TrimPrefix(strings.TrimSpace(action), githubURL)
	match := regexp.MustCompile(`^(https?://[\w.:-]+/)?\w[\w.-]*(/[\w.-]+)+@\w[\w./+-]*$`).FindStringSubmatch(action)
	switch {
	case match == nil || match[1] != "" && !gitea || action == placeholderAction:
		return "", app.Usage(fmt.Errorf("%q is not where an Action is; give --action OWNER/REPO@REF, with the repository that holds Andon and a tag or commit of it", action))
	case gitea && match[1] == "":
		return githubURL + action, nil
	}
	return action, nil
}
