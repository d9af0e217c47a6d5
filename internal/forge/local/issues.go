package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/internal/forge"
)

// Issues reads each issue whole.
func (f *Forge) Issues(ctx context.Context, queries []forge.IssueQuery) (forge.Repository, []forge.Issue, error) {
	repo := forge.Repository{DefaultBranch: f.defaultBranch, Viewer: f.user, Now: time.Now()}
	refs, err := f.clone.Refs(ctx, heads)
	if err != nil {
		return repo, nil, err
	}
	var issues []forge.Issue
	for _, query := range queries {
		stored, err := f.issues.read(strconv.Itoa(query.Number))
		if errors.Is(err, forge.ErrNotFound) {
			continue
		} else if err != nil {
			return repo, nil, err
		}
		issue := stored.issue(query.Number)
		for _, branch := range query.Branches {
			pulls, err := f.pullsOf(ctx, branch, refs)
			if err != nil {
				return repo, nil, err
			}
			issue.Pulls = append(issue.Pulls, pulls...)
		}
		slices.SortFunc(issue.Pulls, func(a, b forge.Pull) int { return a.Number - b.Number })
		issues = append(issues, issue)
	}
	repo.OpenPulls, err = f.countOpen(refs)
	return repo, issues, err
}

func (s storedIssue) issue(number int) forge.Issue {
	issue := forge.Issue{Number: number, Title: s.Title, Body: s.Body, Author: forge.Actor{Login: s.Author}, Open: !s.Closed, CreatedAt: s.Opened}
	for i, event := range s.Labels {
		issue.Labels = slices.DeleteFunc(issue.Labels, func(name string) bool { return strings.EqualFold(name, event.Name) })
		if event.Added {
			issue.Labels = append(issue.Labels, event.Name)
		}
		issue.LabelEvents = append(issue.LabelEvents, forge.LabelEvent{
			ID: fmt.Sprint("label-", i+1), Label: event.Name, Added: event.Added, By: forge.Actor{Login: event.By}, At: event.At,
		})
	}
	for _, comment := range s.Comments {
		issue.Comments = append(issue.Comments, comment.comment())
	}
	return issue
}

func (s storedComment) comment() forge.Comment {
	comment := forge.Comment{ID: s.ID, Body: s.Body, Author: forge.Actor{Login: s.By}, At: s.At}
	if !s.Edited.IsZero() {
		comment.Edited = &forge.Edit{By: comment.Author, At: s.Edited}
	}
	return comment
}

func (s storedIssue) hasLabel(name string) bool {
	for _, event := range slices.Backward(s.Labels) {
		if strings.EqualFold(event.Name, name) {
			return event.Added
		}
	}
	return false
}

// Candidates lists the open issues that carry label or are new.
func (f *Forge) Candidates(_ context.Context, label string, since time.Time) ([]int, error) {
	numbers, err := f.issues.numbers()
	if err != nil {
		return nil, err
	}
	var found []int
	for _, number := range numbers {
		issue, err := f.issues.read(strconv.Itoa(number))
		if err != nil {
			return nil, err
		}
		if !issue.Closed && (issue.hasLabel(label) || !since.IsZero() && !issue.Opened.Before(since)) {
			found = append(found, number)
		}
	}
	slices.Sort(found)
	return found, nil
}

// CreateIssue opens an issue. Issues count from 1, apart from pull requests.
func (f *Forge) CreateIssue(ctx context.Context, title, body string) (number int, err error) {
	err = f.locked(ctx, func() error {
		number, err = f.issues.add(storedIssue{Title: title, Body: body, Author: f.user, Opened: time.Now()})
		return err
	})
	return number, err
}

// EditIssue makes all the changes in one write.
func (f *Forge) EditIssue(ctx context.Context, edit forge.IssueEdit) (written forge.Comment, err error) {
	err = f.locked(ctx, func() error {
		issue, err := f.issues.read(strconv.Itoa(edit.Number))
		if err != nil {
			return fmt.Errorf("issue %d: %w", edit.Number, err)
		}
		now := time.Now()
		setLabel := func(name string, added bool) {
			if issue.hasLabel(name) != added {
				issue.Labels = append(issue.Labels, storedLabel{Name: name, Added: added, By: f.user, At: now})
			}
		}
		for _, label := range edit.AddLabels {
			setLabel(label.Name, true)
		}
		if edit.Comment != nil {
			at := slices.IndexFunc(issue.Comments, func(c storedComment) bool { return c.ID == edit.Comment.ID })
			switch {
			case edit.Comment.ID == "":
				at = len(issue.Comments)
				issue.Comments = append(issue.Comments, storedComment{ID: rand.Text(), Body: edit.Comment.Body, By: f.user, At: now})
			case at < 0:
				return fmt.Errorf("comment %s: %w", edit.Comment.ID, forge.ErrNotFound)
			default:
				issue.Comments[at].Body, issue.Comments[at].Edited = edit.Comment.Body, now
			}
			written = issue.Comments[at].comment()
		}
		for _, name := range edit.RemoveLabels {
			setLabel(name, false)
		}
		issue.Comments = slices.DeleteFunc(issue.Comments, func(c storedComment) bool { return slices.Contains(edit.DeleteComments, c.ID) })
		issue.Closed = issue.Closed || edit.Close
		return f.issues.write(strconv.Itoa(edit.Number), issue)
	})
	return written, err
}
