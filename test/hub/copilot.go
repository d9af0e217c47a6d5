package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// CopilotBot is GitHub's coding agent.
const CopilotBot = "copilot-swe-agent[bot]"

type copilotState struct {
	// on offers Copilot to people's tokens. With drops, an assignment is accepted and lost.
	on, drops   bool
	assigned    map[int]bool
	assignments []Assignment
	// work has each pull request's timeline events, by their REST names.
	work map[int][]TimelineEvent
}

// Assignment is an issue given to Copilot.
type Assignment struct {
	Issue              int
	Base, Instructions string
}

func copilotFeature() feature {
	return feature{
		routes: []restRoute{{"GET /repos/{owner}/{repo}/issues/{issue_number}/timeline", http.StatusOK, (*Hub).getTimeline}},
		fields: map[string]resolver{
			"Repository.suggestedActors": func(v *view, _ *object, a *args) any {
				return v.copilotIf(a, slices.Contains(a.strings("capabilities"), "CAN_BE_ASSIGNED") && v.hub.copilot.on && !v.actor.bot(), "ActorConnection")
			},
			"Issue.assignedActors": func(v *view, of *object, a *args) any {
				return v.copilotIf(a, v.hub.copilot.assigned[of.field("number", a).(int)], "AssigneeConnection")
			},
			"Mutation.addAssigneesToAssignable":      func(v *view, _ *object, a *args) any { return v.assign(a.object("input"), true) },
			"Mutation.removeAssigneesFromAssignable": func(v *view, _ *object, a *args) any { return v.assign(a.object("input"), false) },
		},
	}
}

const copilotID = "BOT_copilot"

func (v *view) copilotIf(a *args, listed bool, kind string) *object {
	a.get("first")
	nodes := []*object{}
	if listed {
		nodes = append(nodes, fields("Bot", map[string]any{"id": copilotID, "login": "copilot-swe-agent"}))
	}
	return fields(kind, map[string]any{"nodes": nodes})
}

func (v *view) assign(in *args, add bool) any {
	c, issue := &v.hub.copilot, v.issueByID(in.string("assignableId"))
	if issue == nil || !slices.Equal(in.strings("assigneeIds"), []string{copilotID}) {
		return errUnserved
	}
	if err := v.actor.mayWrite("issues", "write"); err != nil {
		return err
	}
	if !add {
		delete(c.assigned, issue.Number)
		return fields("RemoveAssigneesFromAssignablePayload", map[string]any{"clientMutationId": nil})
	}
	task := in.object("agentAssignment")
	assignment := Assignment{Issue: issue.Number, Base: task.string("baseRef"), Instructions: task.string("customInstructions")}
	if task.string("targetRepositoryId") == nodeID("R", repoID) && c.on && !c.drops && !v.actor.bot() && !c.assigned[issue.Number] {
		c.assigned[issue.Number], c.assignments = true, append(c.assignments, assignment)
	}
	return fields("AddAssigneesToAssignablePayload", map[string]any{"clientMutationId": nil})
}

func (h *Hub) getTimeline(r restRequest) (json.RawMessage, error) {
	type event struct {
		ID        int             `json:"id"`
		NodeID    string          `json:"node_id"`
		URL       string          `json:"url"`
		Actor     json.RawMessage `json:"actor"`
		Event     string          `json:"event"`
		CommitID  *string         `json:"commit_id"`
		CommitURL *string         `json:"commit_url"`
		CreatedAt time.Time       `json:"created_at"`
		App       *struct{}       `json:"performed_via_github_app"`
	}
	number, _ := strconv.Atoi(r.PathValue("issue_number"))
	events := []event{}
	for i, e := range h.copilot.work[number] {
		events = append(events, event{ID: i + 1, NodeID: nodeID("E", i+1), Actor: h.userJSON(Admin), Event: e.Kind, CreatedAt: e.At})
	}
	return marshal(events), r.actor.mayRead("pull-requests")
}

// EnableCopilot lets people assign issues to Copilot. With drops, GitHub
// accepts each assignment and keeps none, as it has been seen to do.
func (h *Hub) EnableCopilot(drops bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.copilot.on, h.copilot.drops = true, drops
	if h.copilot.assigned == nil {
		h.copilot.assigned, h.copilot.work = map[int]bool{}, map[int][]TimelineEvent{}
	}
}

// Assignments are those that Copilot has taken, oldest first.
func (h *Hub) Assignments() []Assignment {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.copilot.assignments)
}

// CopilotStarts begins the session for the latest assignment, with an empty
// commit and a draft pull request, and returns that.
func (h *Hub) CopilotStarts() (int, error) {
	assignments := h.Assignments()
	if len(assignments) == 0 {
		return 0, errors.New("no issue is assigned to Copilot")
	}
	task, bot := assignments[len(assignments)-1], h.As(CopilotBot)
	branch := fmt.Sprintf("copilot/task-%d", len(assignments))
	if _, err := bot.Push(Commit{Branch: branch, From: h.Branch(task.Base), Message: "Initial plan"}); err != nil {
		return 0, err
	}
	pull, err := bot.OpenPull(NewPull{Branch: branch, Base: task.Base, Title: "[WIP] The task", Body: fmt.Sprintf("At work.\n\n- Fixes #%d", task.Issue), Draft: true})
	return pull, errors.Join(err, h.CopilotSession(pull, "copilot_work_started"))
}

// CopilotSession adds an event to a pull request's timeline. A session that
// finishes asks for a review.
func (h *Hub) CopilotSession(pull int, event string) error {
	bot := h.As(CopilotBot)
	return bot.onPull(pull, func(i *Issue) error {
		if h.copilot.work[pull] = append(h.copilot.work[pull], TimelineEvent{Kind: event, At: h.Now()}); event == "copilot_work_finished" {
			h.emitItem(bot.actor, i, payload{Action: "review_requested"})
		}
		return nil
	})
}
