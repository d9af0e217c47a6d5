package hub

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

// Event is a webhook delivery, which is also what starts a workflow run.
type Event struct {
	Name    string // as in GITHUB_EVENT_NAME
	Action  string // what a workflow's "types" filter on; "" for some events
	Payload []byte
}

// Events takes the events that have been raised since the last call, oldest first.
func (h *Hub) Events() []Event {
	h.mu.Lock()
	defer h.mu.Unlock()
	events := h.events
	h.events = nil
	return events
}

// Schedule raises the event of a workflow's cron trigger.
func (h *Hub) Schedule() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.emit(actor{account: h.account(Admin)}, "schedule", payload{Schedule: "0 * * * *"})
}

// payload has the properties of every kind of event.
type payload struct {
	Action      string          `json:"action,omitempty"`
	Number      int             `json:"number,omitempty"`
	Issue       json.RawMessage `json:"issue,omitempty"`
	Pull        json.RawMessage `json:"pull_request,omitempty"`
	Label       json.RawMessage `json:"label,omitempty"`
	Comment     *commentJSON    `json:"comment,omitempty"`
	Review      *reviewJSON     `json:"review,omitempty"`
	Changes     *changes        `json:"changes,omitempty"`
	Ref         string          `json:"ref,omitempty"`
	Before      string          `json:"before,omitempty"`
	After       string          `json:"after,omitempty"`
	Created     bool            `json:"created,omitempty"`
	Deleted     bool            `json:"deleted,omitempty"`
	WorkflowRun *suiteJSON      `json:"workflow_run,omitempty"`
	CheckSuite  *suiteJSON      `json:"check_suite,omitempty"`
	Schedule    string          `json:"schedule,omitempty"`
	*statusEvent
	Repository json.RawMessage `json:"repository"`
	Sender     json.RawMessage `json:"sender"`
}

type changes struct {
	Title *change `json:"title,omitempty"`
	Body  *change `json:"body,omitempty"`
}

type change struct {
	From string `json:"from"`
}

type statusEvent struct {
	statusText
	SHA      string      `json:"sha"`
	Branches []branchTip `json:"branches"`
}

type branchTip struct {
	Name   string `json:"name"`
	Commit struct {
		SHA string `json:"sha"`
	} `json:"commit"`
}

type suiteJSON struct {
	ID             int64           `json:"id"`
	Name           string          `json:"name,omitempty"`
	Path           string          `json:"path,omitempty"`
	HeadBranch     *string         `json:"head_branch"`
	HeadSHA        string          `json:"head_sha"`
	HeadRepository json.RawMessage `json:"head_repository,omitempty"`
	Status         string          `json:"status"`
	Conclusion     string          `json:"conclusion"`
	Pulls          []pullNumber    `json:"pull_requests"`
}

type pullNumber struct {
	Number int `json:"number"`
}

func (h *Hub) emit(a actor, name string, p payload) {
	if a.login == ActionsBot {
		return
	}
	p.Repository, p.Sender = h.repoJSON(h.owner), h.userJSON(a.login)
	h.events = append(h.events, Event{name, p.Action, marshal(p)})
}

func (h *Hub) emitItem(a actor, issue *Issue, p payload) {
	issue.UpdatedAt = h.Now()
	if issue.Pull != nil {
		p.Number, p.Pull = issue.Number, h.pullJSON(issue)
		h.emit(a, "pull_request", p)
		return
	}
	p.Issue = h.issueJSON(issue)
	h.emit(a, "issues", p)
}

func (h *Hub) emitComment(a actor, issue *Issue, comment Comment, action string) {
	issue.UpdatedAt = h.Now()
	h.emit(a, "issue_comment", payload{Action: action, Issue: h.issueJSON(issue), Comment: new(h.commentJSON(issue, comment))})
}

func (h *Hub) emitReview(a actor, issue *Issue, review Review, action string) {
	issue.UpdatedAt = h.Now()
	review.State = strings.ToLower(review.State)
	h.emit(a, "pull_request_review", payload{Action: action, Pull: h.pullJSON(issue), Review: new(h.reviewJSON(issue, review))})
	for _, thread := range issue.Pull.Threads {
		for _, comment := range thread.Comments {
			if comment.Review == review.ID && action == "submitted" {
				written := h.commentJSON(issue, comment.Comment)
				written.NodeID = nodeID("PRRC", comment.ID)
				h.emit(a, "pull_request_review_comment", payload{Action: "created", Pull: h.pullJSON(issue), Comment: &written})
			}
		}
	}
}

func (h *Hub) branchesAt(commit string) []branchTip {
	tips := []branchTip{}
	for _, name := range slices.Sorted(maps.Keys(h.branches)) {
		if h.branches[name] == commit {
			tip := branchTip{Name: name}
			tip.Commit.SHA = commit
			tips = append(tips, tip)
		}
	}
	return tips
}

func (h *Hub) emitStatus(a actor, commit string, c Check) {
	text := statusText{c.Name, c.State, c.Description, c.URL}
	h.emit(a, "status", payload{statusEvent: &statusEvent{text, commit, h.branchesAt(commit)}})
}

func workflowName(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

func (h *Hub) emitSuite(a actor, commit string, suite Check) {
	s := &suiteJSON{ID: suite.ID, HeadSHA: commit, Status: "completed", Conclusion: suite.State, Pulls: []pullNumber{}}
	if tips := h.branchesAt(commit); len(tips) > 0 {
		s.HeadBranch = &tips[0].Name
	}
	owner := h.owner
	for _, issue := range h.openPulls() {
		switch pull := issue.Pull; {
		case pull.Head != commit:
		case !pull.Fork:
			s.HeadBranch, s.Pulls = &pull.Branch, append(s.Pulls, pullNumber{issue.Number})
		case suite.Workflow != "":
			// A workflow run names a fork's branch as if it were the repository's own.
			s.HeadBranch, owner = &pull.Branch, issue.Author
		}
	}
	if suite.Workflow == "" {
		h.emit(a, "check_suite", payload{Action: "completed", CheckSuite: s})
		return
	}
	s.Name, s.Path, s.HeadRepository = workflowName(suite.Workflow), ".github/workflows/"+suite.Workflow, h.repoJSON(owner)
	h.emit(a, "workflow_run", payload{Action: "completed", WorkflowRun: s})
}
