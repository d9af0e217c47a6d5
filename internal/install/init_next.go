package install

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/config"
)

// flag is what other commands need in order to find this forge.
func (s *Setup) flag() string {
	switch s.Forge {
	case app.Local:
		return " --local"
	case app.Gitea:
		return " --forge gitea"
	}
	return ""
}

// Next is what is left for the user to do, in order.
func (s *Setup) Next() []string {
	var next, written []string
	fresh := false
	for _, w := range s.Files {
		if w.Content != "" {
			written = append(written, w.Path)
		}
		fresh = fresh || w.Path == s.newWorkflow() && w.Outcome == Created
	}
	if len(written) == 0 && s.App == nil {
		return nil
	}
	// A folder such as .claude/ is often ignored. Only init's own files are named.
	add := "git add -f " + shellquote.Join(written...)
	if s.Forge == app.Local {
		return []string{
			"Commit: " + add + " && git commit -m 'Add Andon'",
			"Check that it will work: andon doctor --local",
			`Start an issue: andon new --local "TITLE"`,
		}
	}
	if fresh && s.gitea {
		next = append(next, "Make an account called andon-bot with write access. Its token, with the scopes write:repository, write:issue, read:user and read:organization, is the secret ANDON_TOKEN.")
	}
	next = append(next, s.secretSteps()...)
	if fresh && !s.gitea && !s.chosen.hasIdentity() {
		next = append(next, `Turn on "Allow GitHub Actions to create and approve pull requests"`+s.at("settings/actions", "Settings > Actions > General"))
	}
	// Andon makes its labels for its first issue, and here only this one starts that.
	if trigger := s.config.Trigger; fresh && trigger.OnOpen == config.Ignore {
		step := "Make the label " + trigger.Label + ", if there is none,"
		if !s.gitea {
			step = "Make the label that starts an issue, if there is none: gh label create " + shellquote.Join(trigger.Label) + ", or"
		}
		next = append(next, step+s.at("labels", "Issues > Labels"))
	}
	for _, old := range s.oldWorkflows() {
		next = append(next, "Switch off "+old.system+", or both will work on the same issues: "+old.removal)
	}
	if len(written) > 0 {
		next = append(next, "Commit, and bring it to the default branch: "+add+" && git commit -m 'Set up Andon' && git push")
	}
	return append(next, "Check that it will work: andon doctor"+s.flag())
}

func (s *Setup) at(page, menu string) string {
	if link := s.options.Checkout.Link(page); link != "" {
		return " at " + link
	}
	return " under " + menu
}

func (s *Setup) secretSteps() []string {
	var steps []string
	wanted := slices.DeleteFunc(s.chosen.secrets(), func(name string) bool { return slices.Contains(s.known, name) })
	if s.App != nil {
		steps = append(steps, "Install the App on this repository only: "+s.App.InstallURL)
		for _, input := range []pair{{appClientInput, "--body " + shellquote.Join(s.App.ClientID)}, {appKeyInput, "< " + shellquote.Join(s.App.KeyFile)}} {
			if match := regexp.MustCompile(`(secret|var)s\.(\w+)`).FindStringSubmatch(s.chosen.inputs.get(input.Name)); match != nil {
				kind := strings.Replace(match[1], "var", "variable", 1)
				steps = append(steps, "Set the App's "+kind+": gh "+kind+" set "+match[2]+" "+input.Value)
				wanted = slices.DeleteFunc(wanted, func(name string) bool { return strings.EqualFold(name, match[2]) })
			}
		}
	}
	for _, name := range wanted {
		if s.gitea {
			steps = append(steps, "Add the secret "+name+s.at("settings/actions/secrets", "Settings > Actions > Secrets"))
		} else {
			steps = append(steps, "Add the secret: gh secret set "+name+", or"+s.at("settings/secrets/actions", "Settings > Secrets and variables"))
		}
	}
	return steps
}
