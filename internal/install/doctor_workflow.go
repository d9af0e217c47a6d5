package install

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/workflow"
)

func (e *exam) checkFile(context.Context) []Finding {
	switch {
	case e.isLocal():
		return nil
	case e.view == nil || e.standIn:
		return e.withoutForge()
	case e.installed == nil:
		return found(e.noWorkflow())
	case e.installed.badConfig != nil:
		return found(configFailure(e.installed.badConfig))
	}
	findings := found(passed("%s is on the default branch", e.installed.Path))
	if e.installed.computed {
		findings = append(findings, unchecked("only a run can tell what its config input holds"))
	}
	drift, err := Drift(e.files)
	if err != nil {
		return append(findings, unchecked("whether it fits the repository, while the configuration is wrong"))
	}
	for _, d := range drift {
		f := warning(d.Problem, d.Remedy)
		if d.Breaks {
			f.Outcome = Failed
		}
		findings = append(findings, f)
	}
	if len(drift) == 0 {
		findings[0].Says += ", and fits the repository"
	}
	return findings
}

func (e *exam) noWorkflow() Finding {
	if _, err := Drift(e.files); err != nil && e.badConfig == nil {
		return failureOf(err, "correct the workflow, and commit it to the default branch")
	}
	if e.Working != nil {
		if unpushed := readInstalled(e.Working); unpushed != nil {
			return failure(unpushed.Path+" is in this checkout but not on the default branch, so it does not run", "commit it, and push or merge it to "+e.repo.DefaultBranch)
		}
	}
	return warning("the default branch has none that runs Andon, so issues move only from a terminal or under andon serve", "andon init writes one")
}

// asksForge reports whether there is both a workflow and a forge to ask about it.
func (e *exam) asksForge() bool { return e.installed != nil && e.inspector != nil }

func (e *exam) checkActions(ctx context.Context) (findings []Finding) {
	if e.installed != nil && e.unreached != nil && !e.standIn {
		return found(unchecked("its settings, secrets and token, since the forge was not reached"))
	}
	if !e.asksForge() {
		return nil
	}
	actions, hidden := e.actions()
	if hidden == nil && !actions.Enabled {
		return found(failure("Actions is turned off", "turn it on at "+actions.Settings))
	}
	switch why, err := e.inspector.Disabled(ctx, e.installed.Path); {
	case err != nil:
		findings = found(uncheckedBy(err))
	case why != "":
		findings = found(failureOf(errors.New("the workflow is not enabled: "+why), ""))
	}
	if hidden != nil {
		return append(findings, uncheckedBy(hidden).advising("see that "+actions.Settings+" allows the actions that the workflow uses"))
	}
	findings = append(findings, e.installed.forbidden(actions)...)
	if len(findings) == 0 {
		return found(passed("Actions is on, and the workflow is enabled"))
	}
	return findings
}

// forbidden holds the workflow's actions to the repository's policy.
func (w *installedWorkflow) forbidden(policy forge.Actions) (findings []Finding) {
	var foreign, unpinned []string
	for _, s := range w.Steps {
		if s.Uses == "" || strings.HasPrefix(s.Uses, "./") {
			continue
		}
		if !strings.HasPrefix(s.Action(), strings.ToLower(policy.Owner)+"/") {
			foreign = append(foreign, s.Action())
		}
		if !regexp.MustCompile(`@(sha256:)?[0-9a-f]{40,}$`).MatchString(s.Uses) {
			unpinned = append(unpinned, s.Uses)
		}
	}
	switch foreign = slices.Compact(slices.Sorted(slices.Values(foreign))); {
	case len(foreign) > 0 && policy.OwnOnly:
		findings = found(failure("only "+policy.Owner+"'s own actions may run", "allow "+inWords(foreign)+" at "+policy.Settings))
	case len(foreign) > 0 && policy.Listed:
		findings = found(unchecked("only listed actions may run").advising("see that " + policy.Settings + " lists " + inWords(foreign)))
	}
	if len(unpinned) > 0 && policy.Pinned {
		findings = append(findings, failure("actions must be pinned to a commit", "put the full commit after the @ in "+inWords(unpinned)))
	}
	return findings
}

func (e *exam) checkSecrets(ctx context.Context) (findings []Finding) {
	if !e.asksForge() {
		return nil
	}
	needs := e.installed.secretNeeds()
	if len(needs) == 0 {
		return nil
	}
	have, hidden := e.inspector.Secrets(ctx)
	if hidden == nil && slices.ContainsFunc(e.installed.Steps, func(s workflow.Step) bool { return s.Job.Get("environment") != (config.Value{}) }) {
		hidden = errors.New("the job has an environment, whose secrets were not read")
	}
	actions, _ := e.actions()
	var present, unseen []string
	for _, need := range needs {
		at := slices.IndexFunc(need, func(name string) bool { return slices.Contains(have, name) })
		switch either := strings.Join(need, " or "); {
		case at >= 0:
			present = append(present, need[at])
		case hidden != nil:
			unseen = append(unseen, either)
		default:
			findings = append(findings, failure("there is no secret called "+either, "add it at "+actions.SecretsPage))
		}
	}
	if len(unseen) > 0 {
		findings = append(findings, uncheckedBy(hidden).advising("see that "+actions.SecretsPage+" has "+inWords(unseen)))
	}
	if len(present) > 0 {
		findings = append(found(passed("there is a secret called %s", strings.Join(present, ", and one called "))), findings...)
	}
	return findings
}

const bySmoke = "andon doctor --smoke tries it"

// checkWorkflowModel is there so that a call from this machine is not taken for the workflow's.
func (e *exam) checkWorkflowModel(context.Context) (findings []Finding) {
	if !e.asksForge() {
		return nil
	}
	for _, s := range e.installed.AndonSteps() {
		runner := strings.ToLower(s.Job.Get("runs-on").Text())
		if e.cfg.Sandbox.Enabled && s.Input("mode") != "resolve" && (strings.HasPrefix(runner, "macos") || strings.HasPrefix(runner, "windows")) {
			findings = found(failure("it runs on "+runner+", and the sandbox needs Linux", "set runs-on: ubuntu-latest").as("runner"))
		}
	}
	if e.Smoke > 0 {
		return findings
	}
	return append(findings, unchecked("its model key, engine and sandbox are on the runner").advising(bySmoke))
}

func (e *exam) checkLastRun(ctx context.Context) []Finding {
	if !e.asksForge() {
		return nil
	}
	runs, err := e.inspector.Runs(ctx, e.installed.Path)
	at := slices.IndexFunc(runs, func(run forge.Run) bool { return run.Failed() || run.State == "success" })
	switch {
	case err != nil:
		return found(uncheckedBy(err))
	case at < 0:
		return nil
	case runs[at].Failed():
		return found(warning("it failed", "read its log at "+runs[at].URL))
	}
	return found(passed("it succeeded"))
}
