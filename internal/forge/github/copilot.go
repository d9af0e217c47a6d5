package github

import (
	"context"
	"fmt"
	"slices"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

var _ forge.Copilot = (*Forge)(nil)

const (
	assignmentFeature = "issues_copilot_assignment_api_support"
	needsUser         = "Copilot can be assigned only with the token of a person who has it; give one as copilot_token (ANDON_COPILOT_TOKEN), " +
		"with write access to actions, contents, issues and pull requests, and turn Copilot's cloud agent on for the repository"
)

type assigneeNode struct {
	actorNode
	ID string
}

func isCopilot(a assigneeNode) bool { return a.actor().IsCopilot() }

// assignees is who an issue has, and who it could have.
type assignees struct {
	ID              string
	SuggestedActors page[assigneeNode]
	Issue           struct {
		ID             string
		AssignedActors page[assigneeNode]
	}
}

func (f *Forge) assignees(ctx context.Context, issue int) (assignees, error) {
	const bots = "nodes { __typename ... on Bot { id login } }"
	o := newOperation("query Assignees")
	o.features = assignmentFeature
	var data struct{ Repository assignees }
	err := f.query(ctx, f.inRepository(o, "repository", "id", "suggestedActors(capabilities: [CAN_BE_ASSIGNED], first: 100) { "+bots+" }",
		fmt.Sprintf("issue(number: %d) { id assignedActors(first: 100) { %s } }", issue, bots)), &data)
	return data.Repository, err
}

// AssignCopilot keeps the issue's other assignees. GitHub can accept an
// assignment and drop it, so it is read back.
func (f *Forge) AssignCopilot(ctx context.Context, assignment forge.Assignment) error {
	return f.explain(fmt.Sprintf("assign #%d to Copilot", assignment.Issue), writesIssues, f.assign(ctx, assignment))
}

func (f *Forge) assign(ctx context.Context, assignment forge.Assignment) error {
	now, err := f.assignees(ctx, assignment.Issue)
	assigned, at := slices.ContainsFunc(now.Issue.AssignedActors.Nodes, isCopilot), slices.IndexFunc(now.SuggestedActors.Nodes, isCopilot)
	switch {
	case err != nil || assigned && !assignment.Again:
		return err
	case at < 0:
		return refused(needsUser)
	}
	o := newOperation("mutation AssignCopilot")
	o.features = assignmentFeature
	who := fmt.Sprintf("assignableId: %s, assigneeIds: [%s]", o.id(now.Issue.ID), o.id(now.SuggestedActors.Nodes[at].ID))
	if assigned {
		o.add("removeAssigneesFromAssignable(input: {%s}) { clientMutationId }", who)
	}
	o.add("addAssigneesToAssignable(input: {%s, agentAssignment: {targetRepositoryId: %s, baseRef: %s, customInstructions: %s}}) { clientMutationId }",
		who, o.id(now.ID), o.text(assignment.Base), o.text(fitBody(assignment.Instructions)))
	landed := func(func() time.Time) (bool, error) {
		now, err := f.assignees(ctx, assignment.Issue)
		return slices.ContainsFunc(now.Issue.AssignedActors.Nodes, isCopilot), err
	}
	if err := f.write(ctx, f.post(ctx, o, &struct{}{}), landed); err != nil {
		return err
	}
	if held, err := landed(nil); held || err != nil {
		return err
	}
	return refused("GitHub took the assignment and did not keep it. " + needsUser)
}

// CopilotSessions reads the timeline, which has these events in REST alone.
func (f *Forge) CopilotSessions(ctx context.Context, pull int) (sessions forge.Sessions, err error) {
	for page := 1; page != 0 && err == nil; {
		var events []*rest.Timeline
		err = f.read(ctx, func() (response *rest.Response, err error) {
			events, response, err = f.client.Issues.ListIssueTimeline(ctx, f.opts.Owner, f.opts.Repo, pull, &rest.ListOptions{PerPage: 100, Page: page})
			if err == nil {
				page = response.NextPage
			}
			return response, err
		})
		for _, event := range events {
			switch name := event.GetEvent(); name {
			case "copilot_work_started":
				sessions = forge.Sessions{Started: sessions.Started + 1, StartedAt: event.GetCreatedAt().Time, Running: true}
			case "copilot_work_finished", "copilot_work_finished_failure":
				sessions.Running, sessions.Failed = false, name != "copilot_work_finished"
			}
		}
	}
	return sessions, f.explain(fmt.Sprintf("read the timeline of #%d", pull), readsPulls, err)
}
