package hub

import "fmt"

// QueueBot is the login under which a merge queue acts.
const QueueBot = "github-merge-queue[bot]"

func (h *Hub) hasQueue(pull *Pull) bool { return h.settings.MergeQueue && pull.Base == h.defaultBranch }

func (h *Hub) enqueue(a actor, issue *Issue, head string) error {
	if err := a.mayWrite("contents", "write"); err != nil {
		return err
	}
	pull := issue.Pull
	switch {
	case !h.hasQueue(pull):
		return invalid("No merge queue found for branch " + pull.Base)
	case !issue.Open:
		return invalid("Pull request is closed")
	case head != "" && head != pull.Head:
		return invalid("Expected head oid does not match the current head oid")
	case pull.Draft:
		return invalid("Pull request is in draft")
	case pull.Queued:
		return invalid("Pull request is already in the queue")
	}
	if err := h.checkRequired(pull); err != nil {
		return err
	}
	pull.Queued = true
	h.emitItem(a, issue, payload{Action: "enqueued"})
	return nil
}

func (h *Hub) dequeue(a actor, issue *Issue) error {
	if err := a.mayWrite("contents", "write"); err != nil {
		return err
	}
	if !issue.Pull.Queued {
		return invalid("Pull request is not in the merge queue")
	}
	issue.Pull.Queued = false
	h.emitItem(a, issue, payload{Action: "dequeued"})
	return nil
}

// Enqueue adds a pull request to the merge queue.
func (p Person) Enqueue(number int) error {
	return p.onPull(number, func(i *Issue) error { return p.hub.enqueue(p.actor, i, "") })
}

// MergeQueued lets the queue squash a pull request that waits in it.
func (h *Hub) MergeQueued(number int) error {
	return h.onQueued(number, func(a actor, i *Issue) error { return h.land(a, i, mergeRequest{Method: "squash"}) })
}

// RejectQueued drops a pull request from the queue, as when the queue's CI fails.
func (h *Hub) RejectQueued(number int) error {
	return h.onQueued(number, func(a actor, i *Issue) error {
		h.emitItem(a, i, payload{Action: "dequeued"})
		return nil
	})
}

func (h *Hub) onQueued(number int, leave func(actor, *Issue) error) error {
	queue := h.As(QueueBot)
	return queue.onPull(number, func(i *Issue) error {
		if !i.Pull.Queued {
			return fmt.Errorf("pull request #%d is not in the merge queue", number)
		}
		i.Pull.Queued = false
		return leave(queue.actor, i)
	})
}
