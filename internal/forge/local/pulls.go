package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/internal/forge"
)

func (f *Forge) pullsOf(ctx context.Context, branch string, refs map[string]string) ([]forge.Pull, error) {
	numbers, err := f.branches.readOrEmpty(url.PathEscape(branch))
	if err != nil {
		return nil, err
	}
	var pulls []forge.Pull
	for _, number := range numbers {
		stored, err := f.pulls.read(strconv.Itoa(number))
		if err == nil {
			stored, err = f.current(ctx, stored, refs)
		}
		if err != nil {
			return nil, err
		}
		// A later pull request could only be opened once this one had ended.
		if stored.State == forge.PullOpen && number != numbers[len(numbers)-1] {
			stored.State = forge.PullClosed
		}
		pull, err := f.pull(number, stored)
		if err != nil {
			return nil, err
		}
		pulls = append(pulls, pull)
	}
	return pulls, nil
}

// current brings an open pull request up to date with what the person has done
// in git: committed to its branch, deleted it, or merged it in any way.
func (f *Forge) current(ctx context.Context, pull storedPull, refs map[string]string) (storedPull, error) {
	if pull.State != forge.PullOpen {
		return pull, nil
	}
	tip, base := refs[heads+pull.Branch], refs[heads+pull.Base]
	merged := base != "" && f.contains(ctx, base, cmp.Or(tip, pull.Head))
	// A branch that was merely reset to where it began is in the base too.
	if merged && tip != "" && tip != pull.Head {
		if reset, _ := f.clone.IsAncestor(ctx, tip, pull.Head); reset {
			merged = f.contains(ctx, base, pull.Head)
		}
	}
	switch {
	case merged:
		pull.State = forge.PullMerged
	case tip == "":
		pull.State = forge.PullClosed
	}
	if tip != "" {
		pull.Head = tip
	}
	return pull, ctx.Err()
}

// contains reports whether merging head would add nothing to base, as after a
// merge, a squash or a rebase. A head that git has pruned is not contained.
func (f *Forge) contains(ctx context.Context, base, head string) bool {
	fork, err := f.clone.MergeBase(ctx, base, head)
	if err != nil || fork == head || fork == base {
		return fork == head
	}
	adds := func(onto string) (bool, []string) {
		tree, conflicts, err := f.clone.MergeTree(ctx, onto, head)
		if err != nil || len(conflicts) > 0 {
			return true, conflicts
		}
		trees, err := f.clone.Trees(ctx, onto, head, fork)
		return err != nil || tree != trees[0] || trees[1] == trees[2], nil
	}
	more, conflicts := adds(base)
	if len(conflicts) == 0 {
		return !more
	}
	// It may have been squashed in, and its lines edited since.
	earlier, _ := f.clone.Touching(ctx, fork, base, conflicts[0])
	return slices.ContainsFunc(earlier, func(commit string) bool { more, _ := adds(commit); return !more })
}

func (f *Forge) pull(number int, stored storedPull) (forge.Pull, error) {
	pull := forge.Pull{
		Number: number, Title: stored.Title, Body: stored.Body, Branch: stored.Branch, Base: stored.Base,
		Head: stored.Head, State: stored.State, Draft: stored.Draft,
	}
	pull.Labels, pull.LabelEvents = stored.Labels.read(fmt.Sprint("pull-", number))
	for _, review := range stored.Reviews {
		pull.Reviews = append(pull.Reviews, forge.Review{
			ID: review.ID, Body: review.Body, Author: forge.Actor{Login: review.By}, Verdict: forge.Commented, Commit: review.Commit, At: review.At,
		})
	}
	statuses, err := f.statuses.readOrEmpty(stored.Head)
	for _, status := range statuses {
		pull.Checks = append(pull.Checks, forge.Check{Name: status.Name, State: status.State, Description: status.Description})
	}
	return pull, err
}

func (f *Forge) countOpen(refs map[string]string) (int, error) {
	open := 0
	for ref := range refs {
		if !strings.HasPrefix(ref, heads+forge.BranchPrefix) {
			continue
		}
		numbers, err := f.branches.readOrEmpty(url.PathEscape(strings.TrimPrefix(ref, heads)))
		if err != nil {
			return 0, err
		}
		if len(numbers) > 0 {
			if pull, err := f.pulls.read(strconv.Itoa(numbers[len(numbers)-1])); err == nil && pull.State == forge.PullOpen {
				open++
			}
		}
	}
	return open, nil
}

// CreatePull records that a branch is up for merging.
func (f *Forge) CreatePull(ctx context.Context, proposed forge.NewPull) (pull forge.Pull, err error) {
	err = f.locked(ctx, func() error {
		refs, err := f.clone.Refs(ctx, heads)
		if err != nil {
			return err
		}
		for _, branch := range []string{proposed.Branch, proposed.Base} {
			if refs[heads+branch] == "" {
				return fmt.Errorf("branch %s: %w", branch, forge.ErrNotFound)
			}
		}
		key := url.PathEscape(proposed.Branch)
		numbers, err := f.branches.readOrEmpty(key)
		if err != nil {
			return err
		}
		if len(numbers) > 0 {
			last, err := f.pulls.read(strconv.Itoa(numbers[len(numbers)-1]))
			if err != nil {
				return err
			}
			if last, _ = f.current(ctx, last, refs); last.State == forge.PullOpen {
				return forge.ErrExists
			}
		}
		stored := storedPull{
			Title: proposed.Title, Body: proposed.Body, Branch: proposed.Branch, Base: proposed.Base,
			Head: refs[heads+proposed.Branch], State: forge.PullOpen, Draft: proposed.Draft,
		}
		number, err := f.pulls.add(stored)
		if err != nil {
			return err
		}
		if pull, err = f.pull(number, stored); err != nil {
			return err
		}
		return f.branches.write(key, append(numbers, number))
	})
	return pull, err
}

// change rewrites one pull request, as it now stands in git.
func (f *Forge) change(ctx context.Context, number int, edit func(pull *storedPull, base string) error) error {
	return f.locked(ctx, func() error {
		pull, err := f.pulls.read(strconv.Itoa(number))
		if err != nil {
			return fmt.Errorf("pull request %d: %w", number, err)
		}
		refs, err := f.clone.Refs(ctx, heads)
		if err != nil {
			return err
		}
		if pull, err = f.current(ctx, pull, refs); err != nil {
			return err
		}
		if err := edit(&pull, refs[heads+pull.Base]); err != nil {
			return err
		}
		return f.pulls.write(strconv.Itoa(number), pull)
	})
}

// EditPull changes the fields that are set.
func (f *Forge) EditPull(ctx context.Context, edit forge.PullEdit) error {
	return f.change(ctx, edit.Number, func(pull *storedPull, _ string) error {
		if edit.Body != nil {
			pull.Body = *edit.Body
		}
		if edit.Draft != nil {
			pull.Draft = *edit.Draft
		}
		if edit.Close && pull.State == forge.PullOpen {
			pull.State = forge.PullClosed
		}
		return nil
	})
}

// Review keeps line comments in the review's body, there being no page to pin them to.
func (f *Forge) Review(ctx context.Context, review forge.NewReview) error {
	var body strings.Builder
	body.WriteString(review.Body)
	for _, comment := range review.Comments {
		fmt.Fprintf(&body, "\n\n%s:%d\n%s", comment.Path, comment.Line, comment.Body)
	}
	return f.change(ctx, review.Pull, func(pull *storedPull, _ string) error {
		pull.Reviews = append(pull.Reviews, storedComment{ID: rand.Text(), Body: body.String(), By: f.user, At: time.Now(), Commit: review.Commit})
		return nil
	})
}

// SetStatus replaces the commit's status of the same name.
func (f *Forge) SetStatus(ctx context.Context, commit string, status forge.Check) error {
	return f.locked(ctx, func() error {
		statuses, err := f.statuses.readOrEmpty(commit)
		if err != nil {
			return err
		}
		statuses = slices.DeleteFunc(statuses, func(s storedStatus) bool { return s.Name == status.Name })
		return f.statuses.write(commit, append(statuses, storedStatus{Name: status.Name, State: status.State, Description: status.Description}))
	})
}

// Merge fast-forwards where it can, so that the base ends at the very commit
// that was checked.
func (f *Forge) Merge(ctx context.Context, merge forge.Merge) error {
	return f.change(ctx, merge.Pull, func(pull *storedPull, base string) error {
		switch {
		case pull.Head != merge.Head:
			return forge.ErrMoved
		case pull.State == forge.PullMerged:
			return nil
		case pull.State == forge.PullClosed, pull.Draft, base == "":
			return &forge.RefusedError{Reason: "only an open, ready pull request whose base exists can be merged"}
		}
		result := pull.Head
		upToDate, err := f.clone.IsAncestor(ctx, base, pull.Head)
		if err == nil && !upToDate {
			result, err = f.mergeCommit(ctx, base, merge)
		}
		if err != nil {
			return err
		}
		pull.State = forge.PullMerged
		return refusal(f.clone.FastForward(ctx, pull.Base, base, result), "Nothing of yours was touched. Commit or stash your work, then approve again.")
	})
}

func (f *Forge) mergeCommit(ctx context.Context, base string, merge forge.Merge) (string, error) {
	tree, conflicts, err := f.clone.MergeTree(ctx, base, merge.Head)
	if err != nil {
		return "", err
	}
	if len(conflicts) > 0 {
		return "", &forge.RefusedError{Reason: "these files conflict: " + strings.Join(conflicts, ", ") + "\nMerge the base into the branch, then approve again."}
	}
	return f.clone.Commit(ctx, tree, merge.Title+"\n\n"+merge.Body+"\n", base, merge.Head)
}
