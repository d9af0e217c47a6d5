package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/item"
)

// ErrStale means that nothing was written, because something that the update
// was decided on has changed. The view that comes with it is fresh.
var ErrStale = errors.New("the repository changed meanwhile")

// Update is one atomic write.
type Update struct {
	Ledger item.Ledger
	// Branches move with the ledger. Their Ref is a branch name.
	Branches []git.RefMove
	// Archive moves the ledger to the archive.
	Archive bool
	// Fits, if set, says whether a reservation is still within the day's
	// budget once other issues have spent meanwhile.
	Fits func(Shared) bool
	// Installed is recorded if no time is yet.
	Installed time.Time
	// Chore comes in an update of its own.
	Chore *ChoreMove
}

// Save makes an update, if the issue's ledger and branches are still as the
// view has them, and returns the view after it. The view is never nil.
func (s *Store) Save(ctx context.Context, v *View, update Update) (*View, error) {
	issue := update.Ledger.Issue
	if update.Archive && !v.Scope.Archive {
		scope := v.Scope
		scope.Archive = true
		fresh, err := s.Fetch(ctx, scope)
		if err != nil {
			return v, err
		}
		if !fresh.sameLedger(v, issue) {
			return fresh, ErrStale
		}
		v = fresh
	}
	pace, faults := newPace(), 0
	// An earlier try can land after it has been given up.
	var tried []git.RefMove
	for {
		known, moves, pushing, err := s.push(ctx, v, update)
		if err != nil || pushing == nil {
			return known, err
		}
		// The pause comes before the look. After it, a busy rival would win every race.
		if tried = append(tried, moves[0]); len(tried) > 1 {
			err = forge.Pause(ctx, pace.NextBackOff())
		}
		if err == nil {
			v, err = s.lookAgain(ctx, known, issue)
		}
		if err != nil {
			return known, errors.Join(explain(pushing), err)
		}
		moved := func(m git.RefMove) bool { return v.refs[m.Ref] != m.Old }
		outdates := func(m git.RefMove) bool {
			if m.Ref == sharedRef {
				return moved(m) && update.Fits != nil && !update.Fits(v.Shared.After(v.Issue(issue).Ledger, update.Ledger))
			}
			return moved(m) && m.Ref != archiveRef
		}
		switch landed, err := s.landed(ctx, v, tried); {
		case landed, err != nil:
			return v, err
		case slices.ContainsFunc(moves, outdates), !v.sameLedger(known, issue), len(tried) == raceTries:
			return v, ErrStale
		case slices.ContainsFunc(moves, moved):
			continue
		}
		if faults++; !passing(pushing) || faults == networkTries {
			return v, explain(pushing)
		}
	}
}

func (s *Store) lookAgain(ctx context.Context, v *View, issue int) (*View, error) {
	// Having no live ledger looks the same before the start and after the end.
	scope := v.Scope
	scope.Archive = scope.Archive || v.Version(issue) == ""
	fresh, err := s.Fetch(ctx, scope)
	if err != nil {
		return nil, err
	}
	return fresh, s.Load(ctx, fresh, []int{issue})
}

// push makes one try. The view is the one after it if the push went through.
func (s *Store) push(ctx context.Context, v *View, update Update) (_ *View, moves []git.RefMove, pushing, err error) {
	select {
	case s.saving <- struct{}{}:
		defer func() { <-s.saving }()
	case <-ctx.Done():
		return v, nil, nil, ctx.Err()
	}
	known := s.caughtUp(v)
	next, moves, err := s.prepare(ctx, known, update)
	switch {
	case err != nil:
		return known, nil, nil, err
	case known.refs[sharedRef] != v.refs[sharedRef] && update.Fits != nil && !update.Fits(next.Shared):
		return known, nil, nil, ErrStale
	}
	if pushing = s.mirror.Push(ctx, moves); pushing != nil {
		return known, moves, pushing, nil
	}
	s.follow(known, next)
	return next, moves, nil, nil
}

// landed reports whether a push whose answer was lost took effect. Its commit
// has a nonce, so nobody else can have made the same one.
func (s *Store) landed(ctx context.Context, v *View, tried []git.RefMove) (bool, error) {
	for _, move := range tried {
		if v.refs[move.Ref] == "" {
			continue
		}
		if in, err := s.mirror.IsAncestor(ctx, move.New, v.refs[move.Ref]); in || err != nil {
			return in, err
		}
	}
	return false, nil
}

// sameLedger reports whether two views have the same ledger for an issue, live or archived.
func (v *View) sameLedger(other *View, issue int) bool {
	return v.Version(issue) == other.Version(issue) && len(v.Issue(issue).Ledger.Journal) == len(other.Issue(issue).Ledger.Journal)
}

// prepare makes the commits of an update. The first move is always a new commit.
func (s *Store) prepare(ctx context.Context, v *View, update Update) (*View, []git.RefMove, error) {
	next := v.clone()
	var moves []git.RefMove
	move := func(ref, commit string) {
		moves = append(moves, git.RefMove{Ref: ref, Old: v.refs[ref], New: commit})
		next.refs[ref] = commit
	}
	commit := func(ref string, files ...git.File) error {
		id, err := s.mirror.CommitFiles(ctx, v.refs[ref], "Andon\n\nNonce: "+rand.Text()+"\n", files...)
		move(ref, id)
		return err
	}

	issue := update.Ledger.Issue
	before := v.Issue(issue)
	if update.Ledger.Started() {
		ref, folder := liveRef(issue), ""
		if update.Archive {
			ref, folder = archiveRef, archiveFolder(issue)
		}
		files, err := s.files(ctx, before, update, folder)
		if err == nil {
			err = commit(ref, files...)
		}
		if err != nil {
			return nil, nil, err
		}
		next.stored[issue] = Stored{Ledger: update.Ledger, Archived: update.Archive, folder: next.refs[ref] + ":" + folder}
		if update.Archive && v.Version(issue) != "" {
			move(liveRef(issue), "")
		}
	}

	next.Shared = v.Shared.After(before.Ledger, update.Ledger)
	if next.Shared.Installed.IsZero() {
		next.Shared.Installed = update.Installed
	}
	if chore := update.Chore; chore != nil {
		if !v.Shared.Chores[chore.Kind].equal(chore.From) {
			return nil, nil, ErrStale
		}
		next.Shared.Chores[chore.Kind] = chore.To
	}
	if len(moves) == 0 || !next.Shared.equal(v.Shared) {
		content, err := encode(next.Shared)
		if err == nil {
			err = commit(sharedRef, git.File{Path: sharedFile, Content: content})
		}
		if err != nil {
			return nil, nil, err
		}
	}

	for _, branch := range update.Branches {
		branch.Ref = heads + branch.Ref
		moves, next.refs[branch.Ref] = append(moves, branch), branch.New
	}
	return next, moves, nil
}

// files lists what changes in a ledger's folder.
func (s *Store) files(ctx context.Context, before Stored, update Update, folder string) ([]git.File, error) {
	content, err := encode(update.Ledger)
	if err != nil {
		return nil, err
	}
	files := []git.File{{Path: folder + ledgerFile, Content: content}}
	tips, bases := update.Ledger.Replay().Unpublished()
	had, _ := before.Ledger.Replay().Unpublished()
	bundle := git.File{Path: folder + bundleFile}
	switch {
	case len(tips) == 0:
	case !slices.Equal(tips, had):
		bundle.Content, err = s.mirror.Bundle(ctx, tips, bases)
	case before.Archived == update.Archive:
		return files, nil
	default:
		var contents [][]byte
		if contents, err = s.mirror.Read(ctx, before.folder+bundleFile); err == nil {
			bundle.Content = contents[0]
		}
	}
	if err != nil {
		return nil, fmt.Errorf("bundle the work: %w", err)
	}
	return append(files, bundle), nil
}

func encode[T item.Ledger | Shared](value T) ([]byte, error) {
	content, err := json.MarshalIndent(value, "", " ")
	return append(content, '\n'), err
}
