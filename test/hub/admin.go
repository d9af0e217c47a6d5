package hub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
)

// Administration is what the settings pages hold beyond Settings. The
// simulator reports it, and holds no push or merge to it.
type Administration struct {
	ActionsOff bool
	// AllowedActions is "all" if empty, "local_only" or "selected".
	AllowedActions      string
	SHAPinning          bool
	TokenWrites         bool
	Secrets, OrgSecrets []string
	// WorkflowStates has, by file name, those that are not "active".
	WorkflowStates map[string]string
	// Runs are oldest first.
	Runs        []WorkflowRun
	Rules       []Rule
	Protections []Protection
}

// WorkflowRun is a run of the workflow in File. An empty Conclusion means that it is queued.
type WorkflowRun struct {
	File, Conclusion string
	At               time.Time
}

// Rule is a ruleset's rule for the branches that start with Prefix. Parameters is JSON.
type Rule struct{ Prefix, Type, Parameters string }

// Protection is a classic rule. Its Pattern is as path.Match has it.
type Protection struct {
	Pattern            string
	Signatures, Locked bool
	Approvals          int
	Checks             []string
}

type adminState struct{ Administration }

// Administer changes the repository's administration.
func (h *Hub) Administer(change func(*Administration)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(&h.admin.Administration)
}

func adminFeature() feature {
	const repo = " /repos/{owner}/{repo}"
	return feature{
		routes: []restRoute{
			{"GET" + repo + "/actions/permissions", http.StatusOK, forAdmins("administration", (*Hub).getActionsPolicy)},
			{"GET" + repo + "/actions/permissions/workflow", http.StatusOK, forAdmins("administration", (*Hub).getTokenPolicy)},
			{"GET" + repo + "/actions/secrets", http.StatusOK, forAdmins("secrets", func(h *Hub, r restRequest) any { return h.secrets(r, h.admin.Secrets) })},
			{"GET" + repo + "/actions/organization-secrets", http.StatusOK, forAdmins("secrets", func(h *Hub, r restRequest) any { return h.secrets(r, h.admin.OrgSecrets) })},
			{"GET" + repo + "/actions/workflows/{workflow_id}", http.StatusOK, (*Hub).getWorkflow},
			{"GET" + repo + "/actions/workflows/{workflow_id}/runs", http.StatusOK, (*Hub).getWorkflowRuns},
			{"GET" + repo + "/rules/branches/{branch}", http.StatusOK, (*Hub).getRules},
			{"GET" + repo + "/labels", http.StatusOK, (*Hub).getLabels},
			{"DELETE" + repo + "/labels/{name}", http.StatusNoContent, func(h *Hub, r restRequest) (json.RawMessage, error) {
				return nil, h.replaceLabel(r.actor, r.PathValue("name"), "")
			}},
		},
		fields: map[string]resolver{
			"Repository.viewerCanAdminister": func(v *view, _ *object, _ *args) any { return v.actor.atLeast("admin") },
			"Repository.branchProtectionRules": func(v *view, _ *object, a *args) any {
				if err := v.actor.mayRead("administration"); err != nil {
					return err
				}
				var listed []Protection
				if v.actor.atLeast("admin") {
					listed = v.hub.admin.Protections
				}
				return connection("BranchProtectionRule", a, listed, func(p Protection) *object { return p.object("BranchProtectionRule") })
			},
			"Repository.ref": func(v *view, _ *object, a *args) any {
				if ref := a.string("qualifiedName"); v.hub.branches[strings.TrimPrefix(ref, "refs/heads/")] != "" {
					return v.ref("refs/heads/", ref)
				}
				return nil
			},
			"Ref.refUpdateRule": func(v *view, ref *object, _ *args) any {
				for _, p := range v.hub.admin.Protections {
					if matched, _ := path.Match(p.Pattern, fmt.Sprint(ref.field("name", nil))); matched {
						return p.object("RefUpdateRule")
					}
				}
				return nil
			},
		},
	}
}

func forAdmins(scope string, get func(*Hub, restRequest) any) func(*Hub, restRequest) (json.RawMessage, error) {
	return func(h *Hub, r restRequest) (json.RawMessage, error) {
		if err := r.actor.mayRead(scope); err != nil {
			return nil, err
		}
		if r.actor.login == ActionsBot || !r.actor.bot() && !r.actor.atLeast("admin") {
			return nil, refuse(http.StatusForbidden, "Must have admin rights to Repository.")
		}
		return marshal(get(h, r)), nil
	}
}

func (p Protection) object(kind string) *object {
	contexts := []*object{}
	for _, check := range p.Checks {
		contexts = append(contexts, &object{field: func(string, *args) any { return check }})
	}
	return fields(kind, map[string]any{
		"pattern": p.Pattern, "allowsDeletions": false, "blocksCreations": false, "lockBranch": p.Locked, "restrictsPushes": false,
		"requiresApprovingReviews": p.Approvals > 0, "requiredApprovingReviewCount": p.Approvals,
		"requiredStatusCheckContexts": contexts, "requiresStrictStatusChecks": false,
		"requiresCommitSignatures": p.Signatures, "requiresSignatures": p.Signatures,
	})
}

func (h *Hub) getActionsPolicy(restRequest) any {
	return map[string]any{"enabled": !h.admin.ActionsOff, "allowed_actions": cmp.Or(h.admin.AllowedActions, "all"), "sha_pinning_required": h.admin.SHAPinning}
}

func (h *Hub) getTokenPolicy(restRequest) any {
	level := map[bool]string{false: "read", true: "write"}[h.admin.TokenWrites]
	return map[string]any{"default_workflow_permissions": level, "can_approve_pull_request_reviews": h.settings.ActionsCreatePulls}
}

func (h *Hub) secrets(r restRequest, names []string) any {
	all := []any{}
	for _, name := range names {
		all = append(all, map[string]any{"name": name, "created_at": h.created, "updated_at": h.created})
	}
	return map[string]any{"total_count": len(all), "secrets": restPage(h, r, all)}
}

// workflowPath is that of the workflow in a request, if the default branch has it.
func (h *Hub) workflowPath(r restRequest) (string, error) {
	file := ".github/workflows/" + r.PathValue("workflow_id")
	if _, err := h.repo.git("cat-file", "-e", "HEAD:"+file); err != nil {
		return "", notFound()
	}
	return file, r.actor.mayRead("actions")
}

func (h *Hub) getWorkflow(r restRequest) (json.RawMessage, error) {
	file, err := h.workflowPath(r)
	url := h.repoAPI("actions/workflows", 1)
	return filler{links: "html badge"}.around(map[string]any{
		"id": 1, "node_id": "W_1", "url": url, "name": file, "path": file, "created_at": h.created, "updated_at": h.created,
		"state": cmp.Or(h.admin.WorkflowStates[path.Base(file)], "active"),
	}, url), err
}

func (h *Hub) getWorkflowRuns(r restRequest) (json.RawMessage, error) {
	file, err := h.workflowPath(r)
	runs := []json.RawMessage{}
	for i, run := range slices.Backward(h.admin.Runs) {
		at, status := cmp.Or(run.At, h.created), r.URL.Query().Get("status")
		from, to, ranged := strings.Cut(r.URL.Query().Get("created"), "..")
		outside := ranged && (at.UTC().Format(time.RFC3339) < from || at.UTC().Format(time.RFC3339) > to)
		if run.File != path.Base(file) || outside || status != "" && status != run.Conclusion {
			continue
		}
		url := h.repoAPI("actions/runs", i+1)
		own := map[string]any{
			"id": i + 1, "node_id": nodeID("WFR", i+1), "url": url, "html_url": fmt.Sprintf("%s/actions/runs/%d", h.webURL(), i+1),
			"path": file, "display_title": "A run", "event": "issues", "head_branch": h.defaultBranch, "head_sha": h.branches[h.defaultBranch],
			"created_at": at, "updated_at": at, "pull_requests": []any{}, "repository": h.repoJSON(h.owner), "head_repository": h.repoJSON(h.owner),
			"status": "queued", "conclusion": nil,
		}
		if run.Conclusion != "" {
			own["status"], own["conclusion"] = "completed", run.Conclusion
		}
		runs = append(runs, filler{links: "jobs logs check_suite cancel rerun artifacts workflow", nulls: "head_commit", zeros: "run_number workflow_id"}.around(own, url))
	}
	return marshal(map[string]any{"total_count": len(runs), "workflow_runs": restPage(h, r, runs)}), err
}

// getRules also has what Settings demands of the default branch.
func (h *Hub) getRules(r restRequest) (json.RawMessage, error) {
	branch, rules := r.PathValue("branch"), slices.Clone(h.admin.Rules)
	if checks := h.settings.RequiredChecks; len(checks) > 0 && branch == h.defaultBranch {
		var contexts []any
		for _, check := range checks {
			contexts = append(contexts, map[string]string{"context": check})
		}
		parameters := marshal(map[string]any{"required_status_checks": contexts, "strict_required_status_checks_policy": h.settings.RequireUpToDate})
		rules = append(rules, Rule{Type: "required_status_checks", Parameters: string(parameters)})
	}
	if h.settings.MergeQueue && branch == h.defaultBranch {
		rules = append(rules, Rule{Type: "merge_queue", Parameters: `{"check_response_timeout_minutes": 60, "grouping_strategy": "ALLGREEN", "merge_method": "SQUASH",
			"max_entries_to_build": 5, "max_entries_to_merge": 5, "min_entries_to_merge": 1, "min_entries_to_merge_wait_minutes": 5}`})
	}
	found := []any{}
	for _, rule := range rules {
		if strings.HasPrefix(branch, rule.Prefix) {
			found = append(found, struct {
				Type       string          `json:"type"`
				Parameters json.RawMessage `json:"parameters,omitempty"`
				Ruleset    int             `json:"ruleset_id"`
			}{rule.Type, json.RawMessage(rule.Parameters), 1})
		}
	}
	return marshal(restPage(h, r, found)), nil
}

func (h *Hub) getLabels(r restRequest) (json.RawMessage, error) {
	labels := []json.RawMessage{}
	for _, label := range h.labels {
		labels = append(labels, h.labelJSON(label))
	}
	return marshal(restPage(h, r, labels)), r.actor.mayRead("issues")
}
