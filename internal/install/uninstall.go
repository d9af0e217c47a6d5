package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/store"
	"github.com/andon/andon/internal/workspace"
)

// Uninstaller takes Andon out of a repository.
type Uninstaller struct {
	App *app.App
	// Checkout is a working copy of the same repository, or nil.
	Checkout *os.Root
	// DiscardWork removes what holds someone's work too.
	DiscardWork bool
}

// Removal is what an uninstall takes away, and what it leaves.
type Removal struct {
	// Pulls are closed.
	Pulls  []int    `json:"pulls"`
	Refs   []string `json:"refs"`
	Labels []string `json:"labels"`
	// Files are in the checkout, and Paths elsewhere on this machine.
	Files []string `json:"files"`
	Paths []string `json:"paths"`
	// Work is left alone, or with DiscardWork is lost.
	Work []string `json:"work"`
	// Notes are what a person has to do, or should know.
	Notes []string `json:"notes"`

	// commits has the commit at which each of Refs was seen.
	commits map[string]string
}

// Plan says what Remove would do, and changes nothing. It fails while a run is at work.
func (u Uninstaller) Plan(ctx context.Context) (*Removal, error) {
	view, err := u.App.Store.Fetch(ctx, store.Everything())
	if err != nil {
		return nil, err
	}
	r := &Removal{Pulls: []int{}, Labels: []string{}, Files: []string{}, Paths: []string{}, Work: []string{}, Notes: []string{}, commits: map[string]string{}}
	committed := u.App.Mirror.FS(ctx, view.Default())
	cfg, err := u.configuration(ctx, view, committed)
	if _, wrong := errors.AsType[*config.Error](err); wrong {
		r.Notes = append(r.Notes, "The configuration is wrong, so labels were looked for under their usual names.")
	} else if err != nil {
		return nil, err
	}
	carried, err := u.planRefs(ctx, r, view, cfg)
	if err != nil {
		return nil, err
	}
	keeper, hosted := u.App.Forge.(forge.LabelKeeper)
	if hosted {
		labels, err := keeper.Labels(ctx)
		if err != nil {
			return nil, err
		}
		// A label that says stop must go on saying so.
		r.Labels = append(r.Labels, slices.DeleteFunc(labels, func(name string) bool { return !flow.OwnsLabel(name, cfg) || slices.Contains(carried, name) })...)
		slices.Sort(r.Labels)
	}
	u.planFiles(r, committed, hosted)
	r.Refs = append([]string{}, slices.Sorted(maps.Keys(r.commits))...)
	return r, u.planFolder(ctx, r, view, hosted)
}

// configuration is the default one if there is an error.
func (u Uninstaller) configuration(ctx context.Context, view *store.View, committed fs.FS) (config.Config, error) {
	overrides := u.App.Overrides
	if installed := readInstalled(committed); installed != nil {
		overrides = slices.Concat(installed.overrides, overrides)
	}
	runner, err := u.App.Under(overrides).RunnerAt(ctx, view)
	if err != nil {
		return config.Default(), err
	}
	return runner.Config, nil
}

// holds notes someone's work, and reports whether it is to be left.
func (u Uninstaller) holds(r *Removal, format string, args ...any) bool {
	r.Work = append(r.Work, fmt.Sprintf(format, args...))
	return !u.DiscardWork
}

func numbered(numbers []int) string {
	var words []string
	for _, number := range slices.Sorted(slices.Values(numbers)) {
		words = append(words, fmt.Sprint("#", number))
	}
	return strings.Join(words, ", ")
}

var errChanged = errors.New("the repository has changed since it was read; run andon uninstall again")

// Remove carries out a plan that a person has seen, unless there is now more to it.
// It can be run again after a failure.
func (u Uninstaller) Remove(ctx context.Context, seen *Removal) error {
	r, err := u.Plan(ctx)
	switch {
	case err != nil:
		return err
	case !maps.Equal(r.commits, seen.commits) || !slices.Equal(r.Work, seen.Work) || !slices.Equal(r.Pulls, seen.Pulls) || !slices.Equal(r.Files, seen.Files):
		return errChanged
	}
	// A ledger is what names its pull requests, so it goes after them.
	for _, pull := range r.Pulls {
		if err := u.App.Forge.EditPull(ctx, forge.PullEdit{Number: pull, Close: true}); err != nil {
			return fmt.Errorf("close #%d: %w", pull, err)
		}
	}
	if err := u.App.Store.Remove(ctx, r.commits); errors.Is(err, store.ErrStale) {
		return errChanged
	} else if err != nil {
		return fmt.Errorf("delete the refs: %w", err)
	}
	if len(seen.Labels) > 0 {
		if err := u.App.Forge.(forge.LabelKeeper).DeleteLabels(ctx, seen.Labels); err != nil {
			return err
		}
	}
	for _, file := range seen.Files {
		if err := u.removeFile(file); err != nil {
			return err
		}
	}
	for _, name := range seen.Paths {
		workspace.Remove(name)
		if _, there := os.Lstat(name); there == nil {
			err = cmp.Or(err, fmt.Errorf("%s could not be removed; remove it yourself", name))
		}
	}
	return err
}
