package hub

import "strings"

// mutation runs one mutation. If it fails, the ones after it still run.
func (v *view) mutation(name string, a *args) any {
	in := a.object("input")
	field, value, err := v.mutate(name, in)
	if err != nil {
		return err
	}
	kind := strings.ToUpper(name[:1]) + name[1:] + "Payload"
	return fields(kind, map[string]any{"clientMutationId": in.get("clientMutationId"), field: value})
}

// mutate returns the main field of the mutation's payload, and its value.
func (v *view) mutate(name string, in *args) (string, *object, error) {
	h, a := v.hub, v.actor
	on := func(field, prefix, argument string, change func(*Issue) error) (string, *object, error) {
		id := in.string(argument)
		issue := v.issueByID(id)
		if issue == nil || !strings.HasPrefix(id, prefix) || !h.visibleTo(a) {
			return "", nil, noNode(id)
		}
		return field, v.item(issue), change(issue)
	}
	switch name {
	case "createLabel":
		if id := in.string("repositoryId"); id != nodeID("R", repoID) {
			return "", nil, noNode(id)
		}
		label, err := h.createLabel(a, Label{Name: in.string("name"), Color: in.string("color"), Description: in.string("description")})
		return "label", labelObject(label), err
	case "addLabelsToLabelable", "removeLabelsFromLabelable":
		return on("labelable", "", "labelableId", func(i *Issue) error {
			return v.setLabels(i, in.strings("labelIds"), name == "addLabelsToLabelable")
		})
	case "addComment":
		var edge *object
		_, _, err := on("", "", "subjectId", func(i *Issue) error {
			comment, err := h.addComment(a, i, in.string("body"))
			edge = fields("IssueCommentEdge", map[string]any{"node": v.issueComment(i, comment)})
			return err
		})
		return "commentEdge", edge, err
	case "updateIssueComment", "deleteIssueComment":
		id := in.string("id")
		if v.node(id) == nil {
			return "", nil, noNode(id)
		}
		if name == "deleteIssueComment" {
			return "", nil, h.deleteComment(a, key(id, "IC"))
		}
		err := h.editComment(a, key(id, "IC"), in.string("body"))
		return "issueComment", v.node(id), err
	case "addReaction":
		id := in.string("subjectId")
		issue, comment := v.comment(key(id, "IC"))
		if comment == nil {
			issue, comment = v.lineComment(key(id, "PRRC"))
		}
		switch {
		case comment == nil:
			return "", nil, noNode(id)
		case in.string("content") != "EYES":
			return "", nil, errUnserved
		}
		return "", nil, react(a, issue, comment)
	case "addPullRequestReviewThreadReply", "resolveReviewThread":
		return v.mutateThread(name, in)
	case "dequeuePullRequest":
		return on("", "PR_", "id", func(i *Issue) error { return h.dequeue(a, i) })
	case "enqueuePullRequest":
		return on("", "PR_", "pullRequestId", func(i *Issue) error { return h.enqueue(a, i, in.string("expectedHeadOid")) })
	case "closeIssue", "reopenIssue":
		return on("issue", "I_", "issueId", func(i *Issue) error { return h.setOpen(a, i, name == "reopenIssue") })
	case "closePullRequest", "reopenPullRequest":
		return on("pullRequest", "PR_", "pullRequestId", func(i *Issue) error { return h.setOpen(a, i, name == "reopenPullRequest") })
	case "convertPullRequestToDraft", "markPullRequestReadyForReview":
		return on("pullRequest", "PR_", "pullRequestId", func(i *Issue) error { return h.setDraft(a, i, name == "convertPullRequestToDraft") })
	case "updateIssue":
		return on("issue", "I_", "id", func(i *Issue) error {
			return h.edit(a, i, in.stringOr("title", i.Title), in.stringOr("body", i.Body))
		})
	case "updatePullRequest":
		return on("pullRequest", "PR_", "pullRequestId", func(i *Issue) error {
			return h.edit(a, i, in.stringOr("title", i.Title), in.stringOr("body", i.Body))
		})
	}
	return "", nil, errUnserved
}

// setLabels changes nothing if one of the ids is unknown.
func (v *view) setLabels(issue *Issue, ids []string, on bool) error {
	for _, id := range ids {
		if v.labelByID(id) == nil {
			return noNode(id)
		}
	}
	for _, id := range ids {
		if err := v.hub.setLabel(v.actor, issue, *v.labelByID(id), on); err != nil {
			return err
		}
	}
	return nil
}
