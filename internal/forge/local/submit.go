package local

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/internal/forge"
)

// Submit opens a pull request for one of the person's own branches, with an
// issue number by which commands can name it. A branch that has one keeps it.
func (f *Forge) Submit(ctx context.Context, branch, base string) (number int, err error) {
	refs, err := f.clone.Refs(ctx, heads)
	if err != nil {
		return 0, err
	}
	if base == "" {
		usual := []string{f.defaultBranch, "main", "master", "trunk", "develop"}
		if at := slices.IndexFunc(usual, func(name string) bool { return refs[heads+name] != "" && (name != branch || name != f.defaultBranch) }); at >= 0 {
			base = usual[at]
		}
	}
	switch tip := refs[heads+branch]; {
	case refs[heads+base] == "" || base == branch:
		return 0, &forge.RefusedError{Reason: fmt.Sprintf("there is no branch to compare %s with; name one with --base", branch)}
	case f.contains(ctx, refs[heads+base], tip):
		return 0, &forge.RefusedError{Reason: fmt.Sprintf("%s has nothing that %s lacks; commit your work first", branch, base)}
	}
	messages, err := f.clone.Messages(ctx, refs[heads+base], refs[heads+branch])
	if err != nil {
		return 0, err
	}
	title, _, _ := strings.Cut(messages, "\n")
	if _, err := f.CreatePull(ctx, forge.NewPull{Title: title, Branch: branch, Base: base}); err != nil && !errors.Is(err, forge.ErrExists) {
		return 0, err
	}
	err = f.locked(ctx, func() error {
		pulls, err := f.branches.read(url.PathEscape(branch))
		if err != nil {
			return err
		}
		issue := storedIssue{Title: title, Body: messages, Author: f.user, Opened: time.Now(), Pull: pulls[len(pulls)-1]}
		if err := f.each(func(n int, known storedIssue) {
			if known.Pull == issue.Pull {
				number = n
			}
		}); err != nil || number != 0 {
			return err
		}
		number, err = f.issues.add(issue)
		return err
	})
	return number, err
}

// submitted makes an issue stand for its pull request.
func (f *Forge) submitted(ctx context.Context, issue forge.Issue, number int, refs map[string]string) (forge.Issue, error) {
	stored, err := f.pulls.read(strconv.Itoa(number))
	if err == nil {
		stored, err = f.current(ctx, stored, refs)
	}
	if err != nil {
		return issue, err
	}
	pull, err := f.pull(number, stored)
	pull.Author = issue.Author
	issue.IsPull, issue.Pulls, issue.Open = true, []forge.Pull{pull}, pull.State == forge.PullOpen
	return issue, err
}
