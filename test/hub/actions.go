package hub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Rerun is a failed job that was asked to run again. It is queued until
// SetCheckRun reports on a run with the same commit, workflow and name.
type Rerun struct {
	Commit, Workflow, Name string
}

// Reruns are all the jobs that were run again, oldest first.
func (h *Hub) Reruns() []Rerun {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.reruns)
}

// job finds a workflow's job by its id. A workflow run has the id of its first job.
func (s *state) job(id string) (commit string, job *Check) {
	for commit, checks := range s.checks {
		if job := find(checks, func(c Check) bool { return c.Workflow != "" && strconv.FormatInt(c.ID, 10) == id }); job != nil {
			return commit, job
		}
	}
	return "", nil
}

func (h *Hub) postRerun(r restRequest) (json.RawMessage, error) {
	if err := r.actor.mayWrite("actions", "write"); err != nil {
		return nil, err
	}
	commit, first := h.job(r.PathValue("run_id"))
	if first == nil {
		return nil, notFound()
	}
	switch suite := h.suite(commit, first.Workflow); {
	case suite.ID != first.ID:
		return nil, notFound()
	case suite.running():
		return nil, refuse(http.StatusForbidden, "This workflow is already running")
	case suite.good():
		return nil, refuse(http.StatusForbidden, "This workflow run cannot be retried")
	}
	seen := map[string]bool{}
	for _, job := range slices.Backward(h.checks[commit]) {
		if job.Workflow != first.Workflow || seen[job.Name] {
			continue
		}
		if seen[job.Name] = true; job.good() {
			continue
		}
		if _, err := h.addCheck(commit, Check{Name: job.Name, Workflow: job.Workflow, State: "queued", Run: true, By: job.By}); err != nil {
			return nil, err
		}
		h.reruns = append(h.reruns, Rerun{commit, job.Workflow, job.Name})
	}
	return json.RawMessage("{}"), nil
}

func (h *Hub) getLog(r restRequest) (json.RawMessage, error) {
	if err := r.actor.mayRead("actions"); err != nil {
		return nil, err
	}
	switch _, job := h.job(r.PathValue("job_id")); {
	case job == nil || job.running():
		return nil, notFound()
	case job.Log == "":
		return nil, refuse(http.StatusGone, "Server Error")
	}
	r.reply.Set("Location", h.storage.URL+"/"+r.PathValue("job_id")+"?sig=signed")
	return nil, nil
}

// serveLog is the storage host, which is not GitHub's and must see no token.
func (h *Hub) serveLog(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		h.violate("the storage host of a log was sent a token")
	}
	h.mu.Lock()
	_, job := h.job(strings.TrimPrefix(r.URL.Path, "/"))
	h.mu.Unlock()
	if job == nil || r.URL.Query().Get("sig") != "signed" {
		http.NotFound(w, r)
		return
	}
	stamp := job.At.Format("2006-01-02T15:04:05.0000000Z ")
	fmt.Fprint(w, "\uFEFF")
	for line := range strings.Lines(job.Log) {
		fmt.Fprint(w, stamp, line)
	}
}
