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
		if stored.Pull != 0 {
			if issue, err = f.submitted(ctx, issue, stored.Pull, refs); err != nil {
				return repo, nil, err
			}
		}
		slices.SortFunc(issue.Pulls, func(a, b forge.Pull) int { return a.Number - b.Number })
		issues = append(issues, issue)
	}
	repo.OpenPulls, err = f.countOpen(refs)
	return repo, issues, err
}

func (s storedIssue) issue(number int) forge.Issue {
	issue := forge.Issue{Number: number, Title: s.Title, Body: s.Body, Author: forge.Actor{Login: s.Author}, Open: !s.Closed, CreatedAt: s.Opened}
	issue.Labels, issue.LabelEvents = s.Labels.read(fmt.Sprint("issue-", number))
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

// Candidates lists the open issues that carry one of the labels or are new.
func (f *Forge) Candidates(_ context.Context, labels []string, since time.Time) ([]int, error) {
	var found []int
	err := f.each(func(number int, issue storedIssue) {
		if !issue.Closed && issue.Pull == 0 && (slices.ContainsFunc(labels, issue.Labels.has) || !since.IsZero() && !issue.Opened.Before(since)) {
			found = append(found, number)
		}
	})
	return found, err
}

// Search finds the issues whose title has any of the words.
func (f *Forge) Search(_ context.Context, words []string) ([]forge.Match, error) {
	var found []forge.Match
	err := f.each(func(number int, issue storedIssue) {
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(issue.Title), strings.ToLower(word)) }) {
			found = append(found, forge.Match{Number: number, Title: issue.Title, Author: forge.Actor{Login: issue.Author}, Open: !issue.Closed})
		}
	})
	return found, err
}

// each visits every issue, oldest first.
func (f *Forge) each(visit func(number int, issue storedIssue)) error {
	numbers, err := f.issues.numbers()
	if err != nil {
		return err
	}
	slices.Sort(numbers)
	for _, number := range numbers {
		issue, err := f.issues.read(strconv.Itoa(number))
		if err != nil {
			return err
		}
		visit(number, issue)
	}
	return nil
}

// CreateIssue opens an issue. Issues count from 1, apart from pull requests.
func (f *Forge) CreateIssue(ctx context.Context, title, body string) (number int, err error) {
	err = f.locked(ctx, func() error {
		number, err = f.issues.add(storedIssue{Title: title, Body: body, Author: f.user, Opened: time.Now()})
		return err
	})
	return number, err
}

// EditIssue changes the issue in one write. There is nowhere to show a reaction.
func (f *Forge) EditIssue(ctx context.Context, edit forge.IssueEdit) (written forge.Comment, err error) {
	err = f.locked(ctx, func() error {
		issue, err := f.issues.read(strconv.Itoa(edit.Number))
		if err != nil {
			return fmt.Errorf("issue %d: %w", edit.Number, err)
		}
		now := time.Now()
		if edit.Body != nil {
			issue.Body = *edit.Body
		}
		for _, label := range edit.AddLabels {
			issue.Labels.set(label.Name, true, f.user)
		}
		for _, change := range edit.PullLabels {
			pull, err := f.pulls.read(strconv.Itoa(change.Pull))
			if err == nil {
				pull.Labels.set(change.Label.Name, !change.Remove, f.user)
				err = f.pulls.write(strconv.Itoa(change.Pull), pull)
			}
			if err != nil {
				return err
			}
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
			issue.Labels.set(name, false, f.user)
		}
		issue.Comments = slices.DeleteFunc(issue.Comments, func(c storedComment) bool { return slices.Contains(edit.DeleteComments, c.ID) })
		issue.Closed = issue.Closed && !edit.Reopen || edit.Close
		return f.issues.write(strconv.Itoa(edit.Number), issue)
	})
	return written, err
}
