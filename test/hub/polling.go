package hub

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

type pollingState struct{ notModified int }

func pollingFeature() feature {
	return feature{routes: []restRoute{
		{"GET /repos/{owner}/{repo}/issues", http.StatusOK, conditional("issues", (*Hub).listUpdated)},
		{"GET /repos/{owner}/{repo}/commits/{ref}/check-runs", http.StatusOK, conditional("checks", (*Hub).listCheckRuns)},
		{"GET /repos/{owner}/{repo}/commits/{ref}/statuses", http.StatusOK, conditional("statuses", (*Hub).listStatuses)},
	}}
}

// NotModified counts the requests that were answered with 304, and so cost
// nothing against the rate limit.
func (h *Hub) NotModified() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.polling.notModified
}

func conditional(scope string, list func(*Hub, restRequest) (json.RawMessage, error)) func(*Hub, restRequest) (json.RawMessage, error) {
	return func(h *Hub, r restRequest) (json.RawMessage, error) {
		if err := r.actor.mayRead(scope); err != nil {
			return nil, err
		}
		reply, err := list(h, r)
		tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(reply))
		if r.reply.Set("ETag", tag); err == nil && r.Header.Get("If-None-Match") == tag {
			h.polling.notModified++
			return nil, refuse(http.StatusNotModified, "")
		}
		return reply, err
	}
}

func (h *Hub) listUpdated(r restRequest) (json.RawMessage, error) {
	if query := r.URL.Query(); query.Get("state") != "all" || query.Get("sort") != "updated" || query.Get("direction") != "desc" {
		return nil, fmt.Errorf("the query %q is not simulated", r.URL.RawQuery)
	}
	issues := h.where(func(*Issue) bool { return true })
	slices.SortFunc(issues, func(a, b *Issue) int { return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), b.Number-a.Number) })
	page := []json.RawMessage{}
	for _, issue := range restPage(h, r, issues) {
		page = append(page, h.issueJSON(issue))
	}
	return marshal(page), nil
}

func (h *Hub) listCheckRuns(r restRequest) (json.RawMessage, error) {
	commit, runs := r.PathValue("ref"), []json.RawMessage{}
	for _, check := range slices.Backward(h.rollup(commit)) {
		if !check.Run {
			continue
		}
		url, status, conclusion := h.repoAPI("check-runs", check.ID), "completed", &check.State
		if check.running() {
			status, conclusion = check.State, nil
		}
		runs = append(runs, filler{nulls: "app check_suite completed_at details_url external_id"}.around(struct {
			resource
			Name       string          `json:"name"`
			Head       string          `json:"head_sha"`
			Status     string          `json:"status"`
			Conclusion *string         `json:"conclusion"`
			Started    time.Time       `json:"started_at"`
			Output     json.RawMessage `json:"output"`
			Pulls      []pullNumber    `json:"pull_requests"`
		}{
			resource{check.ID, nodeID("CR", check.ID), url, url}, check.Name, commit, status, conclusion, check.At,
			filler{links: "annotations", nulls: "summary text", zeros: "annotations_count"}.around(map[string]string{"title": check.Description}, url), []pullNumber{},
		}, url))
	}
	return marshal(struct {
		Count int               `json:"total_count"`
		Runs  []json.RawMessage `json:"check_runs"`
	}{len(runs), restPage(h, r, runs)}), nil
}

func (h *Hub) listStatuses(r restRequest) (json.RawMessage, error) {
	commit, statuses := r.PathValue("ref"), []json.RawMessage{}
	for _, check := range slices.Backward(h.checks[commit]) {
		if !check.Run {
			statuses = append(statuses, marshal(h.statusJSON(commit, check)))
		}
	}
	return marshal(restPage(h, r, statuses)), nil
}
