package install

import (
	"context"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/workflow"
)

const useAnApp = "have the workflow act as a GitHub App: andon init --app"

// checkWorkflowToken can judge only the default token, whose permissions are written in the file.
func (e *exam) checkWorkflowToken(context.Context) (findings []Finding) {
	if !e.asksForge() {
		return nil
	}
	actions, hidden := e.actions()
	for _, s := range e.installed.AndonSteps() {
		var f Finding
		switch identity := e.installed.identityOf(s); {
		case identity != "" && e.Smoke > 0:
			continue
		case identity != "":
			f = unchecked("it acts as " + identity + ", which only a run can use").advising(bySmoke)
		case !actions.GitHub:
			continue // Drift says that Gitea's will not do
		default:
			f = e.defaultTokenOf(s, actions.WritesByDefault, hidden)
		}
		if !slices.Contains(findings, f) {
			findings = append(findings, f)
		}
	}
	return findings
}

func (e *exam) defaultTokenOf(s workflow.Step, writesByDefault bool, hidden error) Finding {
	needed := []string{"contents: write", "issues: write", "pull-requests: write", "statuses: write", "checks: read", "actions: read"}
	granted := s.Job.Get("permissions")
	if granted == (config.Value{}) {
		granted = e.installed.Root.Get("permissions")
	}
	lacking := slices.DeleteFunc(needed, func(need string) bool {
		scope, level, _ := strings.Cut(need, ": ")
		has := granted.Get(scope).Text()
		if all, isAll := strings.CutSuffix(granted.Text(), "-all"); isAll {
			has = all
		}
		return has == "write" || has == level || granted == (config.Value{}) && writesByDefault
	})
	remedy := "add that under permissions in " + e.installed.Path
	switch {
	case granted == (config.Value{}) && hidden != nil:
		return uncheckedBy(hidden).advising("name the default token's permissions in the workflow: " + inWords(lacking))
	case len(lacking) > 0:
		return failure("the default token lacks "+inWords(lacking), remedy)
	}
	return passed("the default token, with every permission that Andon needs")
}

// onDefaultToken reports whether the workflow acts as GitHub's own token.
func (e *exam) onDefaultToken() bool {
	if !e.asksForge() || !e.installed.usesDefaultToken() {
		return false
	}
	actions, _ := e.actions()
	return actions.GitHub
}

func (e *exam) checkOpensPulls(context.Context) []Finding {
	if !e.onDefaultToken() {
		return nil
	}
	actions, hidden := e.actions()
	const setting = `"Allow GitHub Actions to create and approve pull requests"`
	switch {
	case hidden != nil:
		return found(uncheckedBy(hidden).advising("see that " + setting + " is on at " + actions.Settings))
	case !actions.Enabled:
		return found(unchecked("Actions is turned off"))
	case !actions.OpensPulls:
		return found(failure("Actions may not open pull requests", "turn on "+setting+" at "+actions.Settings+" (if it is greyed out, in the organization's settings first)"))
	}
	return found(passed("Actions may open them"))
}

// checkLimits says what the default token cannot do, in terms of this repository's workflows.
func (e *exam) checkLimits(context.Context) (findings []Finding) {
	if !e.onDefaultToken() {
		return nil
	}
	all := e.installed.all
	onPulls := func(w workflow.File) bool { return isCI(w) && w.HasEvent("pull_request") }
	var limits []string
	if names := startedBy(all, onPulls); len(names) > 0 {
		limits = append(limits, inWords(names)+" will wait on Andon's pull requests until a person approves the run")
	}
	pushes := e.installed.given("push_token", "ANDON_PUSH_TOKEN") != ""
	if names := startedBy(all, func(w workflow.File) bool { return isCI(w) && !onPulls(w) }); len(names) > 0 && !pushes {
		limits = append(limits, "Andon's pushes will not start "+inWords(names))
	}
	if names := startedBy(all, func(w workflow.File) bool { return w.OnPushTo(e.base) }); len(names) > 0 {
		limits = append(limits, "a merge that Andon makes will not start "+inWords(names)+" on "+e.base+", though one that a person makes on the site will")
	}
	for _, limit := range limits {
		findings = append(findings, warning("with the default token, "+limit, ""))
	}
	if len(limits) > 0 {
		findings[len(limits)-1].Remedy = "to lift that, " + useAnApp
	}
	if len(e.cfg.Trigger.Teams) > 0 {
		findings = append(findings, failure("trigger.teams is set, and the default token can see no team", useAnApp))
	}
	if len(findings) == 0 {
		return found(passed("the default token holds up no workflow here, since none runs on a push or a pull request"))
	}
	return findings
}
