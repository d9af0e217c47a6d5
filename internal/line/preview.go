package line

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/store"
)

// Status is what Advance would decide first. It writes nothing.
func (l *Line) Status(ctx context.Context, request Request) (render.Status, error) {
	_, seen, err := l.observe(ctx, request, nil, false)
	if err != nil {
		return render.Status{}, err
	}
	return seen.status(), nil
}

// StatusIfSaid is what Say would decide first. It writes nothing.
func (l *Line) StatusIfSaid(ctx context.Context, issue int, verb item.Verb, words string) (render.Status, error) {
	_, seen, err := l.observe(ctx, Request{Issue: issue}, nil, false)
	if err != nil {
		return render.Status{}, err
	}
	s := &seen.snapshot
	s.Issue.Comments = append(s.Issue.Comments, forge.Comment{ID: "supposed", Body: commandText(verb, words), Author: forge.Actor{Login: s.Viewer}, At: s.Now})
	if s.Roles[s.Viewer], err = l.role(ctx, s.Viewer, seen.runner.Config); err != nil {
		return render.Status{}, err
	}
	return seen.status(), nil
}

// StatusIfOpened is what would be decided first for a new issue. It writes nothing.
func (l *Line) StatusIfOpened(ctx context.Context, title, body string) (render.Status, error) {
	seen, err := l.imagine(ctx, title, body)
	if err != nil {
		return render.Status{}, err
	}
	return seen.status(), nil
}

// imagine observes the repository with an issue that the operator is about to open.
func (l *Line) imagine(ctx context.Context, title, body string) (observation, error) {
	const noIssue = -1
	view, err := l.Store.Fetch(ctx, store.Scope{Issue: noIssue})
	if err != nil {
		return observation{}, err
	}
	runner, err := l.equip(ctx, view)
	if err != nil {
		return observation{}, err
	}
	repo, _, err := l.Forge.Issues(ctx, nil)
	if err != nil {
		return observation{}, err
	}
	if view, err = l.catchUp(ctx, view, repo, nil, runner.Config); err != nil {
		return observation{}, err
	}
	seen, err := l.assemble(view, repo, forge.Issue{Title: title, Body: body, Open: true, Author: forge.Actor{Login: repo.Viewer}}, runner)
	if err != nil {
		return observation{}, err
	}
	return seen, l.suppose(ctx, &seen, Request{Start: true})
}

// Diff is the work on the phase in hand, published or not, finished or not.
// It is empty if there is none.
func (l *Line) Diff(ctx context.Context, issue int) ([]byte, error) {
	_, seen, err := l.observe(ctx, Request{Issue: issue}, nil, false)
	if err != nil {
		return nil, err
	}
	from, to, err := l.change(ctx, seen)
	if to == "" || err != nil {
		return nil, err
	}
	return l.Mirror.Patch(ctx, from, to)
}

// change is the two commits between which an item's work lies; "" if there is none.
func (l *Line) change(ctx context.Context, seen observation) (from, to string, err error) {
	d, s := seen.decide(), seen.snapshot
	if err := l.Store.Restore(ctx, seen.stored); err != nil {
		return "", "", err
	}
	work := seen.stored.Ledger.Replay().Work(cmp.Or(d.Phase, item.Implementation))
	from, to = work.Base, cmp.Or(work.Draft, work.Head)
	tip := s.Branches[d.Ledger.Branch(d.Phase)]
	if s.Issue.IsPull {
		tip = s.Branches[s.Issue.Pulls[0].Branch]
	}
	if tip != "" && tip != work.Published {
		if from, err = l.Mirror.MergeBase(ctx, tip, s.BaseCommit); err != nil {
			return "", "", err
		}
		to = tip
	}
	if to == "" || from == "" || to == from {
		return "", "", nil
	}
	if commit, err := l.Mirror.Read(ctx, to); err != nil || commit[0] == nil {
		return "", "", cmp.Or(err, errors.New("its branch is gone; the pull request still shows the change"))
	}
	return from, to, nil
}

// clock stands in for the forge's where a few seconds do not matter.
func clock() time.Time { return time.Now().UTC().Truncate(time.Second) }
