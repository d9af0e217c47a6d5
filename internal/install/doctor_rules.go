package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/workflow"
)

// readBranchRules adds up the rules for each kind of branch that Andon makes.
func (e *exam) readBranchRules(ctx context.Context) (all forge.Rules, _ error) {
	for _, phase := range item.Phases() {
		rules, err := e.inspector.Rules(ctx, phase.BranchStem(1)+"example")
		if err != nil {
			return all, err
		}
		all.NoCreation, all.NoDeletion, all.NoPush = all.NoCreation || rules.NoCreation, all.NoDeletion || rules.NoDeletion, all.NoPush || rules.NoPush
		all.PullsOnly, all.Signatures = all.PullsOnly || rules.PullsOnly, all.Signatures || rules.Signatures
		all.Checks, all.Others, all.Unseen = append(all.Checks, rules.Checks...), append(all.Others, rules.Others...), rules.Unseen
	}
	all.Others = slices.Compact(slices.Sorted(slices.Values(all.Others)))
	return all, nil
}

// given reports whether the installation has an input, or the variable that stands for it.
func (e *exam) given(input, variable string) bool {
	if e.installed != nil {
		return e.installed.given(input, variable) != ""
	}
	return e.Environ.Get(variable) != ""
}

// unsigned is the failure of an installation whose commits the forge would not call verified.
func (e *exam) unsigned(where string) []Finding {
	if e.given("ssh_signing_key", "ANDON_SSH_SIGNING_KEY") && e.given("commit_author", "ANDON_COMMIT_AUTHOR") {
		return nil
	}
	remedy := "set ANDON_SSH_SIGNING_KEY to an account's signing key, and ANDON_COMMIT_AUTHOR to that account's name and address"
	if e.installed != nil {
		remedy = "give the workflow an account's signing key as ssh_signing_key, and that account's name and address as commit_author"
	}
	return found(failure(where+" must have verified signatures, and Andon's commits will not", remedy))
}

func (e *exam) checkBranchRules(context.Context) (findings []Finding) {
	if e.inspector == nil {
		return e.withoutForge()
	}
	rules, err := e.branchRules()
	if err != nil {
		return found(uncheckedBy(err))
	}
	const exempt = "exclude andon/** from the rule, unless Andon's identity may bypass it"
	var forbidden []string
	for what, holds := range map[string]bool{
		"created": rules.NoCreation, "deleted": rules.NoDeletion, "pushed to": rules.NoPush || rules.PullsOnly || len(rules.Checks) > 0,
	} {
		if holds {
			forbidden = append(forbidden, what)
		}
	}
	if slices.Sort(forbidden); len(forbidden) > 0 {
		findings = found(failure("a rule keeps andon/** branches from being "+inWords(forbidden), exempt))
	}
	if rules.Signatures {
		findings = append(findings, e.unsigned("andon/** branches")...)
	}
	if len(rules.Others) > 0 {
		findings = append(findings, warning("a rule demands of andon/** branches "+inWords(rules.Others), "if Andon's pushes are refused, "+exempt))
	}
	switch {
	case rules.Unseen != "":
		return append(findings, unchecked(rules.Unseen))
	case len(findings) == 0:
		return found(passed("none stands in the way of andon/** branches"))
	}
	return findings
}

// merges reports whether Andon is to merge without being told each time.
func (e *exam) merges() bool {
	gates := e.cfg.Gates
	return gates.Spec != config.GateMerge || gates.Plan != config.GateMerge || gates.Implementation != config.GateMerge
}

func (e *exam) checkBaseRules(context.Context) (findings []Finding) {
	if e.inspector == nil {
		return e.withoutForge()
	}
	rules, err := e.baseRules()
	if err != nil {
		return found(uncheckedBy(err))
	}
	var demands []string
	for _, demand := range []struct {
		holds bool
		what  string
	}{
		{rules.PullsOnly, "a pull request"},
		{rules.Approvals > 0, counted(rules.Approvals, "approval")},
		{len(rules.Checks) > 0, "passing checks (" + strings.Join(rules.Checks, ", ") + ")"},
		{rules.UpToDate, "an up-to-date branch"},
		{rules.Signatures, "signed commits"},
		{rules.MergeQueue, "the merge queue"},
	} {
		if demand.holds {
			demands = append(demands, demand.what)
		}
	}
	if rules.Signatures {
		findings = e.unsigned("commits for " + e.base)
	}
	findings = append(findings, e.mergeObstacles(rules)...)
	switch demands = append(demands, rules.Others...); {
	case len(findings) > 0:
	case len(demands) > 0:
		findings = found(passed("%s demands %s", e.base, inWords(demands)))
	case rules.Unseen == "":
		findings = found(passed("%s has none", e.base))
	}
	if rules.Unseen != "" {
		findings = append(findings, unchecked(rules.Unseen))
	}
	return findings
}

func (e *exam) mergeObstacles(rules forge.Rules) (findings []Finding) {
	own := slices.DeleteFunc(slices.Clone(rules.Checks), func(name string) bool { return name != flow.VerifyStatus && name != flow.ReviewStatus })
	switch {
	case len(own) > 0 && rules.MergeQueue:
		findings = append(findings, failure("the merge queue waits for "+inWords(own)+", which Andon sets on pull requests only", "take that off the required checks"))
	case len(own) > 0:
		findings = append(findings, warning(e.base+" requires "+inWords(own)+", which specs, plans and most of other people's pull requests never get", "take that off the required checks, or merge those by bypassing the rule"))
	}
	outside := len(rules.Checks) > len(own)
	if rules.MergeQueue && outside && !slices.ContainsFunc(allWorkflows(e.files), func(w workflow.File) bool { return w.HasEvent("merge_group") }) {
		findings = append(findings, warning("no workflow runs on merge_group, so the merge queue gets no checks from Actions", "add merge_group to the events of your CI workflow"))
	}
	if e.onDefaultToken() && e.merges() && outside {
		findings = append(findings, warning("the gates have Andon merge, but with the default token the required checks wait for a person to approve them", useAnApp))
	}
	reviewer := e.given("github_app_review_token", "ANDON_REVIEW_TOKEN") || e.given("github_app_review_client_id", "ANDON_REVIEW_APP_CLIENT_ID")
	if e.cfg.Gates.Implementation == config.GateAuto && (rules.Approvals > 1 || rules.Approvals == 1 && !reviewer) {
		findings = append(findings, warning(fmt.Sprintf("gates.implementation is auto, but %s demands %s, so the merge will be refused", e.base, counted(rules.Approvals, "approval")),
			"set the gate to approve, or add a reviewer identity"))
	}
	if rules.NoPush && e.merges() {
		findings = append(findings, warning("the gates have Andon merge, but only some may update "+e.base, "put Andon's identity on that rule's list"))
	}
	return findings
}
