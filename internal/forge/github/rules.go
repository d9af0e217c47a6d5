package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

// Rules adds up rulesets and classic branch protection, since both apply.
func (f *Forge) Rules(ctx context.Context, branch string) (forge.Rules, error) {
	rules, err := f.protection(ctx, branch)
	if err != nil {
		return rules, f.explain("read the protection of "+branch, readsMetadata, err)
	}
	pages, err := allPages(ctx, f, func(page *rest.ListOptions) ([]*rest.BranchRules, *rest.Response, error) {
		sets, response, err := f.client.Repositories.ListRulesForBranch(ctx, f.opts.Owner, f.opts.Repo, branch, page)
		return []*rest.BranchRules{sets}, response, err
	})
	// A private repository on the free plan can have none.
	if answered(err, http.StatusForbidden, "Upgrade to GitHub") {
		err = nil
	}
	for _, page := range pages {
		addRulesets(&rules, page)
	}
	slices.Sort(rules.Checks)
	rules.Checks = slices.Compact(rules.Checks)
	return rules, f.explain("read the rulesets for "+branch, readsMetadata, err)
}

func addRulesets(rules *forge.Rules, sets *rest.BranchRules) {
	if sets == nil {
		return
	}
	rules.NoCreation = rules.NoCreation || len(sets.Creation) > 0
	rules.NoDeletion = rules.NoDeletion || len(sets.Deletion) > 0
	rules.NoPush = rules.NoPush || len(sets.Update) > 0
	rules.Signatures = rules.Signatures || len(sets.RequiredSignatures) > 0
	rules.MergeQueue = rules.MergeQueue || len(sets.MergeQueue) > 0
	for _, rule := range sets.PullRequest {
		rules.PullsOnly, rules.Approvals = true, max(rules.Approvals, rule.Parameters.RequiredApprovingReviewCount)
	}
	for _, rule := range sets.RequiredStatusChecks {
		rules.UpToDate = rules.UpToDate || rule.Parameters.StrictRequiredStatusChecksPolicy
		for _, check := range rule.Parameters.RequiredStatusChecks {
			rules.Checks = append(rules.Checks, check.Context)
		}
	}
	patterns := func(of string, found []*rest.PatternBranchRule) {
		for _, rule := range found {
			p, not := rule.Parameters, ""
			if p.GetNegate() {
				not = "not "
			}
			rules.Others = append(rules.Others, fmt.Sprintf("%s (%s%s %s)", of, not, strings.ReplaceAll(string(p.Operator), "_", " "), p.Pattern))
		}
	}
	patterns("a form of branch name", sets.BranchNamePattern)
	patterns("a form of commit message", sets.CommitMessagePattern)
	patterns("a form of author's address", sets.CommitAuthorEmailPattern)
	patterns("a form of committer's address", sets.CommitterEmailPattern)
	demand := func(what string, count int) {
		if count > 0 {
			rules.Others = append(rules.Others, what)
		}
	}
	demand("a deployment", len(sets.RequiredDeployments))
	demand("an organization's workflows", len(sets.Workflows))
	demand("code scanning", len(sets.CodeScanning))
}

// protectionNode is a classic rule, as administrators or as others see it.
type protectionNode struct {
	Pattern                                              string
	AllowsDeletions, BlocksCreations, Signatures         bool
	LockBranch, RestrictsPushes                          bool
	RequiresApprovingReviews, RequiresStrictStatusChecks bool
	RequiredApprovingReviewCount                         int
	RequiredStatusCheckContexts                          []string
}

const protectionFields = "pattern allowsDeletions blocksCreations requiredApprovingReviewCount requiredStatusCheckContexts "

var protections = list{
	"Repository", "branchProtectionRules(%s)",
	protectionFields + "signatures: requiresCommitSignatures lockBranch restrictsPushes requiresApprovingReviews requiresStrictStatusChecks",
}

// protection is the classic rule for a branch. GitHub lists these to
// administrators alone; others see part of the one on a branch that exists.
func (f *Forge) protection(ctx context.Context, branch string) (forge.Rules, error) {
	o := newOperation("query Protection")
	f.inRepository(o, "seen", "ref(qualifiedName: "+o.text("refs/heads/"+branch)+") { refUpdateRule { "+protectionFields+"signatures: requiresSignatures } }")
	f.inRepository(o, "listed", "id viewerCanAdminister", protections.first())
	var data struct {
		Seen struct {
			Ref *struct{ RefUpdateRule *protectionNode }
		}
		Listed struct {
			ID                    string
			ViewerCanAdminister   bool
			BranchProtectionRules page[protectionNode]
		}
	}
	if err := ignoring(f.query(ctx, o, &data), func(p problem) bool { return p.Type == "FORBIDDEN" && p.step(0) == "listed" }); err != nil {
		return forge.Rules{}, err
	}
	switch {
	case data.Listed.ViewerCanAdminister:
		all := &data.Listed.BranchProtectionRules
		err := complete(ctx, f, all, protections, data.Listed.ID)
		return applying(all.Nodes, branch).rules(), err
	case data.Seen.Ref != nil:
		return data.Seen.Ref.RefUpdateRule.rules(), nil
	}
	return forge.Rules{Unseen: "GitHub shows classic branch protection only to an administrator's token"}, nil
}

// applying is the one rule that counts: that with the branch's own name, or else the oldest that matches.
func applying(all []protectionNode, branch string) *protectionNode {
	at := slices.IndexFunc(all, func(rule protectionNode) bool { return rule.Pattern == branch })
	if at < 0 {
		at = slices.IndexFunc(all, func(rule protectionNode) bool {
			// In Ruby's fnmatch, ** crosses folders only before a slash.
			pattern, endsInStars := strings.CutSuffix(rule.Pattern, "**")
			if endsInStars {
				pattern += "*"
			}
			return doublestar.MatchUnvalidated(pattern, branch)
		})
	}
	if at < 0 {
		return nil
	}
	return &all[at]
}

func (p *protectionNode) rules() forge.Rules {
	if p == nil {
		return forge.Rules{}
	}
	return forge.Rules{
		NoCreation: p.BlocksCreations, NoDeletion: !p.AllowsDeletions, NoPush: p.LockBranch || p.RestrictsPushes,
		PullsOnly: p.RequiresApprovingReviews || p.RequiredApprovingReviewCount > 0, Approvals: p.RequiredApprovingReviewCount,
		Signatures: p.Signatures, Checks: p.RequiredStatusCheckContexts, UpToDate: p.RequiresStrictStatusChecks && len(p.RequiredStatusCheckContexts) > 0,
	}
}
