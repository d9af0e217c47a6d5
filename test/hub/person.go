package hub

import (
	"cmp"
	"fmt"
)

// Person acts on the repository as through GitHub's website: under the same
// rules and raising the same events, but with no request counted. A refusal is
// a *Refusal.
type Person struct {
	hub   *Hub
	actor actor
}

// As acts as login. One that AddUser has not named is a stranger, and one that
// ends in "[bot]" is an App that may do anything but change workflows.
func (h *Hub) As(login string) Person {
	h.mu.Lock()
	defer h.mu.Unlock()
	return Person{h, actor{account: h.account(login)}}
}

func (p Person) on(number int, change func(*Issue) error) error {
	return p.hub.write(func() error {
		issue := p.hub.issue(number)
		if issue == nil {
			return fmt.Errorf("#%d: %w", number, notFound())
		}
		return change(issue)
	})
}

func (p Person) onPull(number int, change func(*Issue) error) error {
	return p.on(number, func(issue *Issue) error {
		if issue.Pull == nil {
			return fmt.Errorf("pull request #%d: %w", number, notFound())
		}
		return change(issue)
	})
}

func (p Person) create(open func() (*Issue, error)) (number int, err error) {
	err = p.hub.write(func() error {
		issue, err := open()
		if err == nil {
			number = issue.Number
		}
		return err
	})
	return number, err
}

// OpenIssue opens an issue and returns its number.
func (p Person) OpenIssue(title, body string) (int, error) {
	return p.create(func() (*Issue, error) { return p.hub.openIssue(p.actor, title, body) })
}

// EditBody replaces the body of an issue or pull request.
func (p Person) EditBody(number int, body string) error {
	return p.on(number, func(i *Issue) error { return p.hub.edit(p.actor, i, i.Title, body) })
}

// EditTitle renames an issue or pull request.
func (p Person) EditTitle(number int, title string) error {
	return p.on(number, func(i *Issue) error { return p.hub.edit(p.actor, i, title, i.Body) })
}

// Close closes an issue or pull request.
func (p Person) Close(number int) error {
	return p.on(number, func(i *Issue) error { return p.hub.setOpen(p.actor, i, false) })
}

// Reopen reopens an issue or pull request.
func (p Person) Reopen(number int) error {
	return p.on(number, func(i *Issue) error { return p.hub.setOpen(p.actor, i, true) })
}

// DeleteIssue deletes an issue, which to a reader is the same as transferring it.
func (p Person) DeleteIssue(number int) error {
	return p.on(number, func(i *Issue) error {
		if err := p.actor.mayWrite("issues", "admin"); err != nil {
			return err
		}
		p.hub.emitItem(p.actor, i, payload{Action: "deleted"})
		p.hub.issues[number-1] = nil
		return nil
	})
}

// Label adds a label, which Admin first creates if the repository lacks it.
func (p Person) Label(number int, name string) error {
	return p.on(number, func(i *Issue) error {
		if p.hub.label(name) == nil {
			admin := actor{account: p.hub.account(Admin)}
			if _, err := p.hub.createLabel(admin, Label{Name: name, Color: defaultColor}); err != nil {
				return err
			}
		}
		return p.hub.setLabel(p.actor, i, *p.hub.label(name), true)
	})
}

// Unlabel removes a label, and fails if the issue does not have it.
func (p Person) Unlabel(number int, name string) error {
	return p.on(number, func(i *Issue) error {
		if find(i.Labels, sameName(name)) == nil {
			return fmt.Errorf("label %q on #%d: %w", name, number, notFound())
		}
		return p.hub.setLabel(p.actor, i, *p.hub.label(name), false)
	})
}

// CreateLabel adds a label to the repository.
func (p Person) CreateLabel(name string) error {
	return p.hub.write(func() error {
		_, err := p.hub.createLabel(p.actor, Label{Name: name, Color: defaultColor})
		return err
	})
}

// RenameLabel renames a label, in the past as well: timelines show the new name.
func (p Person) RenameLabel(from, to string) error {
	return p.hub.write(func() error { return p.hub.replaceLabel(p.actor, from, to) })
}

// DeleteLabel deletes a label from the repository and from every issue.
func (p Person) DeleteLabel(name string) error { return p.RenameLabel(name, "") }

// Comment comments on an issue or pull request, and returns the comment's id.
func (p Person) Comment(number int, body string) (int64, error) {
	var comment Comment
	err := p.on(number, func(i *Issue) (err error) {
		comment, err = p.hub.addComment(p.actor, i, body)
		return err
	})
	return comment.ID, err
}

// EditComment replaces the body of a comment.
func (p Person) EditComment(id int64, body string) error {
	return p.hub.write(func() error { return p.hub.editComment(p.actor, id, body) })
}

// DeleteComment deletes a comment.
func (p Person) DeleteComment(id int64) error {
	return p.hub.write(func() error { return p.hub.deleteComment(p.actor, id) })
}

// Push makes a commit on a branch and returns it.
func (p Person) Push(c Commit) (commit string, err error) {
	h := p.hub
	err = h.write(func() error {
		if err := p.actor.mayWrite("contents", "write"); err != nil {
			return err
		}
		branch := cmp.Or(c.Branch, h.defaultBranch)
		parent := cmp.Or(c.From, h.branches[branch], h.branches[h.defaultBranch])
		if commit, err = h.commit(p.actor.login, "refs/heads/"+branch, parent, c); err != nil {
			return err
		}
		return h.syncBranches(p.actor)
	})
	return commit, err
}

// DeleteBranch deletes a branch, which closes its pull requests.
func (p Person) DeleteBranch(name string) error {
	h := p.hub
	return h.write(func() error {
		if err := p.actor.mayWrite("contents", "write"); err != nil {
			return err
		}
		if h.branches[name] == "" || name == h.defaultBranch {
			return invalid("Cannot delete the branch " + name)
		}
		if _, err := h.repo.git("update-ref", "-d", "refs/heads/"+name); err != nil {
			return err
		}
		return h.syncBranches(p.actor)
	})
}

// OpenPull opens a pull request from a branch of the repository.
func (p Person) OpenPull(pull NewPull) (int, error) {
	return p.create(func() (*Issue, error) { return p.hub.openPull(p.actor, pull, "") })
}

// OpenForkPull opens a pull request of one commit from the person's fork. Git
// can reach the commit only as refs/pull/N/head.
func (p Person) OpenForkPull(pull NewPull, files map[string]string) (int, error) {
	h := p.hub
	return p.create(func() (*Issue, error) {
		base := h.branches[cmp.Or(pull.Base, h.defaultBranch)]
		head, err := h.commit(p.actor.login, pullRef(len(h.issues)+1), base, Commit{Message: pull.Title, Files: files})
		if err != nil {
			return nil, err
		}
		return h.openPull(p.actor, pull, head)
	})
}

// SetDraft turns a pull request into a draft, or marks it ready.
func (p Person) SetDraft(number int, draft bool) error {
	return p.onPull(number, func(i *Issue) error { return p.hub.setDraft(p.actor, i, draft) })
}

// Review reviews a pull request, and returns the review's id.
func (p Person) Review(number int, n NewReview) (int64, error) {
	var review Review
	err := p.onPull(number, func(i *Issue) (err error) {
		review, err = p.hub.addReview(p.actor, i, n)
		return err
	})
	return review.ID, err
}

// DismissReview dismisses a review of a pull request.
func (p Person) DismissReview(number int, id int64) error {
	return p.onPull(number, func(i *Issue) error { return p.hub.dismissReview(p.actor, i, id) })
}

// Merge merges a pull request by "merge", "squash" or "rebase".
func (p Person) Merge(number int, method string) error {
	return p.onPull(number, func(i *Issue) error { return p.hub.merge(p.actor, i, mergeRequest{Method: method}) })
}

// SetStatus sets a commit status from Name, State, Description and URL.
func (p Person) SetStatus(commit string, status Check) error {
	return p.hub.write(func() error {
		_, err := p.hub.setStatus(p.actor, commit, status)
		return err
	})
}

// Dispatch runs a workflow by hand.
func (p Person) Dispatch() error {
	return p.hub.write(func() error {
		err := p.actor.mayWrite("actions", "write")
		if err == nil {
			p.hub.emit(p.actor, "workflow_dispatch", payload{Ref: "refs/heads/" + p.hub.defaultBranch})
		}
		return err
	})
}
