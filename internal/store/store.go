// Package store keeps ledgers in the repository's own git, and owns every push.
//
// A live issue has refs/andon/issue/N, whose tree holds ledger.json and any
// unpublished work as work.bundle. Finished issues are folded into
// refs/andon/archive. refs/andon/shared holds what belongs to no one issue.
// None of these commits has code as its parent or tree, because GitHub checks
// every ref for changes to workflows.
package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cenkalti/backoff/v5"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/item"
)

const (
	livePrefix = "refs/andon/issue/"
	archiveRef = "refs/andon/archive"
	sharedRef  = "refs/andon/shared"
	heads      = "refs/heads/"

	ledgerFile = "ledger.json"
	bundleFile = "work.bundle"
	sharedFile = "shared.json"
)

// Store reads and writes one repository's ledgers.
type Store struct {
	mirror *git.Mirror
	// saving has this process's pushes take turns, since nearly all move the shared
	// ref. It guards followed, which says what each of them made of that ref.
	saving   chan struct{}
	followed map[string]sharedVersion
}

// New is the store of the repository that mirror copies.
func New(mirror *git.Mirror) *Store {
	return &Store{mirror: mirror, saving: make(chan struct{}, 1), followed: map[string]sharedVersion{}}
}

// Scope is what to fetch.
type Scope struct {
	// Issue is 0 for all of them.
	Issue int
	// Refs are needed besides the default branch and Andon's own.
	Refs    []string
	Archive bool
}

// View is the remote as it was at one fetch.
type View struct {
	Scope  Scope
	Shared Shared
	refs   map[string]string
	stored map[int]Stored
}

// Stored is one issue's ledger as it was read or written.
type Stored struct {
	Ledger   item.Ledger
	Archived bool
	// Unreadable is item.ErrDamaged or an *item.NewerFormatError.
	Unreadable error
	// folder names the tree that holds its files, as COMMIT:PATH.
	folder string
}

// Default is the tip of the default branch.
func (v *View) Default() string { return v.refs[git.DefaultTip] }

// Branch is the tip of a branch within the scope, or "".
func (v *View) Branch(name string) string { return v.refs[heads+name] }

// Branches has the tip of each branch that is named as one of an issue's.
func (v *View) Branches(issue int) map[string]string {
	branches := map[string]string{}
	for ref, commit := range v.refs {
		if branch, ok := strings.CutPrefix(ref, heads); ok && item.IssueOfBranch(branch) == issue {
			branches[branch] = commit
		}
	}
	return branches
}

// Ref is the commit of any ref within the scope, or "".
func (v *View) Ref(name string) string { return v.refs[name] }

// BranchRef is the full name of a branch.
func BranchRef(branch string) string { return heads + branch }

// Version changes whenever an issue's live ledger does.
func (v *View) Version(issue int) string { return v.refs[liveRef(issue)] }

// Live lists the issues that have a live ledger.
func (v *View) Live() []int {
	var issues []int
	for ref := range v.refs {
		if digits, ok := strings.CutPrefix(ref, livePrefix); ok {
			if issue, err := strconv.Atoi(digits); err == nil && (v.Scope.Issue == 0 || issue == v.Scope.Issue) {
				issues = append(issues, issue)
			}
		}
	}
	slices.Sort(issues)
	return issues
}

// Issue is an issue's ledger; one that is not started if there is none.
func (v *View) Issue(issue int) Stored { return v.stored[issue] }

func (v *View) clone() *View {
	return &View{Scope: v.Scope, Shared: v.Shared, refs: maps.Clone(v.refs), stored: maps.Clone(v.stored)}
}

func liveRef(issue int) string { return livePrefix + strconv.Itoa(issue) }

// archiveFolder spreads issues over folders, so that no tree grows large.
func archiveFolder(issue int) string { return fmt.Sprintf("%d/%d/", issue/100, issue) }

// Fetch reads the remote.
func (s *Store) Fetch(ctx context.Context, scope Scope) (*View, error) {
	prefixes := []string{sharedRef, livePrefix, heads + forge.BranchPrefix}
	if scope.Issue != 0 {
		prefixes = []string{sharedRef, liveRef(scope.Issue)}
		for _, phase := range item.Phases() {
			prefixes = append(prefixes, heads+phase.BranchStem(scope.Issue))
		}
	}
	if scope.Archive {
		prefixes = append(prefixes, archiveRef)
	}
	// Others' refs are named exactly: a prefix would bring in branches that agents could then read.
	names := slices.Clone(scope.Refs)
	for _, prefix := range prefixes {
		names = append(names, prefix+"*")
	}
	refs, err := backoff.Retry(ctx, func() (map[string]string, error) {
		refs, err := s.mirror.Fetch(ctx, names...)
		if err != nil && !passing(err) {
			return nil, backoff.Permanent(explain(err))
		}
		return refs, err
	}, retries()...)
	if err != nil {
		return nil, fmt.Errorf("fetch the repository: %w", err)
	}
	v := &View{Scope: scope, refs: refs, stored: map[int]Stored{}}
	if v.Shared, err = s.readShared(ctx, refs[sharedRef]); err != nil {
		return nil, err
	}
	issues := v.Live()
	if scope.Issue != 0 {
		issues = []int{scope.Issue}
	}
	return v, s.Load(ctx, v, issues)
}

// Load reads the issues' ledgers into the view: the live one, or else the
// archived one if the scope has the archive.
func (s *Store) Load(ctx context.Context, v *View, issues []int) error {
	var names []string
	var found []int
	places := map[int]Stored{}
	for _, issue := range issues {
		place := Stored{folder: v.Version(issue) + ":"}
		if v.Version(issue) == "" {
			if v.refs[archiveRef] == "" {
				continue
			}
			place = Stored{Archived: true, folder: v.refs[archiveRef] + ":" + archiveFolder(issue)}
		}
		places[issue], names, found = place, append(names, place.folder+ledgerFile), append(found, issue)
	}
	contents, err := s.mirror.Read(ctx, names...)
	if err != nil {
		return err
	}
	for i, issue := range found {
		stored := places[issue]
		if stored.Archived && contents[i] == nil {
			continue
		}
		stored.Ledger, stored.Unreadable = item.ParseLedger(contents[i])
		if stored.Unreadable == nil && stored.Ledger.Issue != issue {
			stored.Ledger, stored.Unreadable = item.Ledger{}, fmt.Errorf("%w: it belongs to another issue", item.ErrDamaged)
		}
		v.stored[issue] = stored
	}
	return nil
}

// Restore makes a ledger's unpublished work available in the mirror. It fails
// with item.ErrDamaged if the work cannot be had.
func (s *Store) Restore(ctx context.Context, stored Stored) error {
	history := stored.Ledger.Replay()
	if err := s.reachBases(ctx, history); err != nil {
		return err
	}
	tips, _ := history.Unpublished()
	missing := func() (bool, error) {
		commits, err := s.mirror.Read(ctx, tips...)
		return slices.ContainsFunc(commits, func(commit []byte) bool { return commit == nil }), err
	}
	if lacks, err := missing(); !lacks || err != nil {
		return err
	}
	bundle, err := s.mirror.Read(ctx, stored.folder+bundleFile)
	if err != nil {
		return err
	}
	unpacking := s.mirror.Unbundle(ctx, bundle[0])
	if unpacking != nil && s.mirror.Shallow() {
		if err := s.mirror.Deepen(ctx); err != nil {
			return err
		}
		unpacking = s.mirror.Unbundle(ctx, bundle[0])
	}
	if lacks, err := missing(); !lacks || err != nil {
		return err
	}
	return errors.Join(fmt.Errorf("%w: its saved work cannot be restored", item.ErrDamaged), unpacking)
}

// reachBases deepens a shallow mirror that does not go back to where the work began.
func (s *Store) reachBases(ctx context.Context, history item.History) error {
	for _, phase := range item.Phases() {
		if w := history.Work(phase); w.Base != "" && w.Merged == 0 && s.mirror.Shallow() {
			commits, err := s.mirror.Read(ctx, w.Base, w.Parent)
			if err != nil {
				return err
			}
			// A parent that is missing is in the bundle, or on a branch that is gone.
			if reaches, _ := s.mirror.IsAncestor(ctx, w.Base, w.Parent); commits[0] == nil || commits[1] != nil && !reaches {
				return s.mirror.Deepen(ctx)
			}
		}
	}
	return nil
}
