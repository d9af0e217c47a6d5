package hub

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Issue is an issue or, if Pull is set, a pull request. Logins are spelled as
// in REST: a bot's ends in "[bot]".
type Issue struct {
	Number      int
	Title, Body string
	Author      string
	Open        bool
	CreatedAt   time.Time
	UpdatedAt   time.Time
	ClosedAt    time.Time
	Labels      []string
	Edits       []Edit // of the body
	Timeline    []TimelineEvent
	Comments    []Comment
	Pull        *Pull
}

// Edit is one change to a body.
type Edit struct {
	By string
	At time.Time
}

// TimelineEvent is something that happened to an issue.
type TimelineEvent struct {
	ID       int64
	Kind     string // the GraphQL type, such as "LabeledEvent"
	By       string
	At       time.Time
	Label    string
	From, To string // the titles, for a rename
	Closer   closer
}

// closer is the pull request or the commit whose keyword closed an issue.
type closer struct {
	Pull   int
	Commit string
}

// Comment is a comment in the conversation.
type Comment struct {
	ID     int64
	Body   string
	Author string
	At     time.Time
	Edits  []Edit
	// Eyes are those who gave the "eyes" reaction.
	Eyes []string
}

// Label is one of the repository's labels.
type Label struct {
	ID                       int64
	Name, Color, Description string
}

// Pull is what a pull request has beyond an issue.
type Pull struct {
	Branch, Base  string
	Head, BaseSHA string
	Fork          bool // Branch is in the author's fork
	Draft         bool
	Queued        bool
	Merged        bool
	MergeCommit   string
	Reviews       []Review
	Threads       []Thread
}

// Review is a review of a pull request.
type Review struct {
	ID       int64
	State    string // APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED or PENDING
	Body     string
	Author   string
	Commit   string
	At       time.Time
	Edits    []Edit
	Comments []LineComment
	// Reply marks the empty review in which GitHub wraps a reply to a thread.
	Reply bool
}

// LineComment is a review's comment on a line of the diff.
type LineComment struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Side string `json:"side"` // "RIGHT" if empty
	// StartLine, if set, begins a range that ends at Line.
	StartLine int    `json:"start_line"`
	StartSide string `json:"start_side"`
	Body      string `json:"body"`
}

// Check is a commit status or a check run.
type Check struct {
	ID   int64
	Name string
	// State is a status's state, or a run's status until it has a conclusion
	// and then that, in REST's lower case.
	State       string
	Description string
	URL         string
	// Run is false for a commit status.
	Run bool
	// Workflow is the file name of the workflow that a run is a job of. With no
	// Name, the workflow has started no job, as when it waits for approval.
	Workflow string
	// Event started the workflow; pull_request if empty.
	Event string
	// Log is what a job printed. With none, the log has expired.
	Log string
	By  string
	At  time.Time
}

// state is all that a lagging read can see an old copy of.
type state struct {
	issues []*Issue // by number, from 1; nil once deleted
	labels []Label
	checks map[string][]Check // by commit
}

// pastState is the state before a write, and how many more reads will see it.
type pastState struct {
	*state
	reads int
}

func (s *state) issue(number int) *Issue {
	if number < 1 || number > len(s.issues) {
		return nil
	}
	return s.issues[number-1]
}

func (s *state) where(keep func(*Issue) bool) []*Issue {
	var found []*Issue
	for _, issue := range s.issues {
		if issue != nil && keep(issue) {
			found = append(found, issue)
		}
	}
	return found
}

func (s *state) label(name string) *Label {
	return find(s.labels, func(l Label) bool { return strings.EqualFold(l.Name, name) })
}

func (s *state) clone() *state {
	c := &state{issues: slices.Clone(s.issues), labels: slices.Clone(s.labels), checks: maps.Clone(s.checks)}
	for i, issue := range c.issues {
		if issue != nil {
			c.issues[i] = issue.clone()
		}
	}
	return c
}

func (i *Issue) clone() *Issue {
	c := *i
	c.Labels, c.Edits = slices.Clone(i.Labels), slices.Clone(i.Edits)
	c.Timeline, c.Comments = slices.Clone(i.Timeline), slices.Clone(i.Comments)
	if i.Pull != nil {
		pull := *i.Pull
		pull.Reviews, pull.Threads = slices.Clone(pull.Reviews), slices.Clone(pull.Threads)
		c.Pull = &pull
	}
	return &c
}

// write runs a change under the lock.
func (h *Hub) write(change func() error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.rememberPast()
	return change()
}

func (h *Hub) rememberPast() {
	if h.lag > 0 {
		h.behind = append(h.behind, pastState{h.clone(), h.lag})
	}
}

// readState is the state that the next GraphQL query sees.
func (h *Hub) readState() *state {
	if len(h.behind) == 0 {
		return h.state
	}
	oldest := h.behind[0].state
	for i := range h.behind {
		h.behind[i].reads--
	}
	h.behind = slices.DeleteFunc(h.behind, func(p pastState) bool { return p.reads == 0 })
	return oldest
}

// SetLag hides each later write from the next reads GraphQL queries. Git and
// writes always see the present. Zero turns it off.
func (h *Hub) SetLag(reads int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lag, h.behind = reads, nil
}

// Issue is a copy of an issue or pull request, or nil if there is none.
func (h *Hub) Issue(number int) *Issue {
	h.mu.Lock()
	defer h.mu.Unlock()
	if issue := h.issue(number); issue != nil {
		return issue.clone()
	}
	return nil
}

// Issues are copies of all the issues, oldest first.
func (h *Hub) Issues() []*Issue { return h.copies(func(i *Issue) bool { return i.Pull == nil }) }

// Pulls are copies of all the pull requests, oldest first.
func (h *Hub) Pulls() []*Issue { return h.copies(func(i *Issue) bool { return i.Pull != nil }) }

func (h *Hub) copies(keep func(*Issue) bool) []*Issue {
	h.mu.Lock()
	defer h.mu.Unlock()
	found := h.where(keep)
	for i, issue := range found {
		found[i] = issue.clone()
	}
	return found
}

// Labels are the repository's labels, oldest first.
func (h *Hub) Labels() []Label {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.labels)
}

// Checks are all the statuses and check runs reported on a commit, oldest first.
func (h *Hub) Checks(commit string) []Check {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.checks[commit])
}

// Seed adds issues at once, with no events, and returns the first one's number.
// Missing labels are made. Author defaults to Admin, and CreatedAt to now.
func (h *Hub) Seed(count int, build func(i int) Issue) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	first, now := len(h.issues)+1, h.Now()
	for i := range count {
		issue := build(i)
		issue.Number = first + i
		if issue.Author == "" {
			issue.Author = Admin
		}
		if issue.CreatedAt.IsZero() {
			issue.CreatedAt = now
		}
		if issue.UpdatedAt.IsZero() {
			issue.UpdatedAt = issue.CreatedAt
		}
		names := issue.Labels
		issue.Labels = nil
		for _, name := range names {
			if h.label(name) == nil {
				h.labels = append(h.labels, Label{ID: h.nextID(), Name: name, Color: defaultColor})
			}
			name = h.label(name).Name
			issue.Labels = append(issue.Labels, name)
			issue.Timeline = append(issue.Timeline, TimelineEvent{
				ID: h.nextID(), Kind: "LabeledEvent", By: issue.Author, At: issue.CreatedAt, Label: name,
			})
		}
		h.issues = append(h.issues, issue.clone())
	}
	return first
}

func find[T any](list []T, match func(T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return &list[i]
	}
	return nil
}

func sameName(name string) func(string) bool {
	return func(other string) bool { return strings.EqualFold(name, other) }
}
