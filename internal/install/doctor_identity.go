package install

import (
	"context"
	"errors"
	"strings"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/forge"
)

const tokenRemedy = "check the repository's address, the token and the network"

func (e *exam) checkCredentials(ctx context.Context) []Finding {
	if e.unreached != nil {
		return found(failureOf(e.unreached, tokenRemedy))
	}
	var findings []Finding
	if !e.isLocal() {
		kind := map[app.Identity]string{app.ReadyToken: "a token", app.GitHubApp: "a GitHub App's key", app.DefaultToken: "this run's default token"}[e.App.Identity]
		findings = found(passed("%s, by %s", e.repo.Viewer, kind))
	}
	for _, other := range []struct {
		name  string
		forge forge.Forge
	}{{"reviewer", e.App.Reviewer}, {"Copilot token", e.App.CopilotUser}, {"project token", e.App.ProjectUser}} {
		if other.forge != nil {
			findings = append(findings, e.checkIdentity(ctx, other.forge).as(other.name))
		}
	}
	if e.Environ.Get("ANDON_SSH_SIGNING_KEY") != "" {
		findings = append(findings, unchecked("the key can sign, but only the forge knows whether an account has it").as("signing"))
	}
	return findings
}

func (e *exam) checkIdentity(ctx context.Context, other forge.Forge) Finding {
	repo, _, err := other.Issues(ctx, nil)
	switch {
	case err != nil && other == e.App.ProjectUser:
		return uncheckedBy(err) // it needs no access to the repository
	case err != nil:
		return failureOf(err, tokenRemedy)
	case other == e.App.Reviewer && repo.Viewer == e.repo.Viewer:
		return warning("it is "+repo.Viewer+" too, and nobody can approve their own pull request", "give the reviewer another account or App")
	case other == e.App.CopilotUser && isBot(repo.Viewer):
		return failure("it is "+repo.Viewer+"'s, and only a person can assign Copilot", "set ANDON_COPILOT_TOKEN to a personal token")
	case other == e.App.Reviewer && !e.DryRun:
		if err := other.(forge.Inspector).May(ctx, forge.WritePulls); err != nil {
			return failureOf(err, tokenRemedy)
		}
	}
	return passed("the forge accepts it, as %s", repo.Viewer)
}

func isBot(login string) bool { return strings.HasSuffix(login, "[bot]") }

// onlyReads reports whether the token is a person's who may not write.
func (e *exam) onlyReads() bool {
	if e.inspector == nil || isBot(e.repo.Viewer) {
		return false
	}
	// GitHub does not tell such a person their own role.
	role, err := e.role()
	return isRefusal(err) || err == nil && role < forge.RoleWrite
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*forge.RefusedError](err)
	return refused
}

func (e *exam) checkPermissions(ctx context.Context) []Finding {
	switch {
	case e.inspector == nil:
		return e.withoutForge()
	case e.onlyReads():
		return found(e.here(failure(e.repo.Viewer+" does not have the write role", "ask an administrator for it, or use another account's token")))
	case e.DryRun:
		return found(unchecked(dryRun + ", and only a write can tell"))
	}
	var findings []Finding
	note := func(err error) {
		if isRefusal(err) {
			findings = append(findings, e.here(failureOf(err, tokenRemedy)))
		} else if err != nil {
			findings = append(findings, uncheckedBy(err))
		}
	}
	abilities := []forge.Ability{forge.WriteIssues, forge.WritePulls, forge.WriteStatuses}
	for _, ability := range abilities {
		note(e.inspector.May(ctx, ability))
	}
	if ci, ok := e.App.Forge.(forge.CI); ok {
		_, err := ci.Checks(ctx, e.view.Default())
		note(err)
	}
	for _, team := range e.cfg.Trigger.Teams {
		_, err := e.App.Forge.InTeam(ctx, team, strings.TrimSuffix(e.repo.Viewer, "[bot]"))
		note(err)
	}
	if len(findings) == 0 {
		return found(passed("it may write %s, and read checks", inWords(abilities)))
	}
	return findings
}

func (e *exam) checkPush(ctx context.Context) []Finding {
	switch {
	case e.unreached != nil:
		return e.withoutForge()
	case e.DryRun:
		return found(unchecked(dryRun + ", so nothing was pushed"))
	case e.onlyReads() && e.Environ.Get("ANDON_PUSH_TOKEN") == "":
		return found(unchecked(e.repo.Viewer + " may not push"))
	}
	if e.inspector != nil {
		switch rules, _ := e.branchRules(); {
		case rules.NoDeletion:
			return found(unchecked("a rule would keep the test's branch from being deleted"))
		case rules.Signatures && e.Environ.Get("ANDON_SSH_SIGNING_KEY") == "":
			return found(unchecked("a rule demands signatures, and this machine has no ANDON_SSH_SIGNING_KEY"))
		}
	}
	// The default branch's workflows are the only ones that every token may push.
	if err := e.App.Store.Probe(ctx, e.view.Default()); err != nil {
		f := failureOf(err, "let this identity create, move and delete refs/andon/** and the branches andon/**")
		if strings.Contains(f.Remedy, "contents: write") {
			f = e.here(f) // the token was refused, and not the push
		}
		f.leftover = !errors.Is(err, context.Canceled)
		return found(f)
	}
	by := ""
	if e.Environ.Get("ANDON_PUSH_TOKEN") != "" && !e.isLocal() {
		by = " with the push token"
	}
	return found(passed("a ledger ref and a branch were pushed atomically%s, and deleted again", by))
}
