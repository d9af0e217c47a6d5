package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// The stored types are the forge's file format, and so apart from the types in
// package forge, which are free to change.

type storedIssue struct {
	Title  string    `json:"title"`
	Body   string    `json:"body"`
	Author string    `json:"author"`
	Opened time.Time `json:"opened"`
	Closed bool      `json:"closed,omitempty"`
	// Pull is set if the number stands for a branch that was submitted for review.
	Pull     int             `json:"pull,omitempty"`
	Labels   labelLog        `json:"label_events,omitempty"`
	Comments []storedComment `json:"comments,omitempty"`
}

type storedLabel struct {
	Name  string    `json:"name"`
	Added bool      `json:"added"`
	By    string    `json:"by"`
	At    time.Time `json:"at"`
}

type storedComment struct {
	ID     string    `json:"id"`
	Body   string    `json:"body"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	Edited time.Time `json:"edited,omitzero"`
	// Commit is set on a review.
	Commit string `json:"commit,omitempty"`
}

type storedPull struct {
	Title  string `json:"title"`
	Body   string `json:"body"`
	Branch string `json:"branch"`
	Base   string `json:"base"`
	// Head is the branch's tip when the pull request was last written.
	Head    string          `json:"head"`
	State   forge.PullState `json:"state"`
	Draft   bool            `json:"draft,omitempty"`
	Labels  labelLog        `json:"label_events,omitempty"`
	Reviews []storedComment `json:"reviews,omitempty"`
}

type storedStatus struct {
	Name        string           `json:"name"`
	State       forge.CheckState `json:"state"`
	Description string           `json:"description,omitempty"`
}

// folder is a set of JSON files, each written whole or not at all.
type folder[T storedIssue | storedPull | []storedStatus | []int] string

type envelope[T storedIssue | storedPull | []storedStatus | []int] struct {
	Format int `json:"format"`
	Data   T   `json:"data"`
}

func (f folder[T]) path(name string) string { return filepath.Join(string(f), name+".json") }

// read fails with forge.ErrNotFound if there is no such file.
func (f folder[T]) read(name string) (T, error) {
	var file envelope[T]
	data, err := os.ReadFile(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return file.Data, forge.ErrNotFound
	} else if err != nil {
		return file.Data, err
	}
	if newer, ok := errors.AsType[*item.NewerFormatError](item.CheckFormat(data)); ok {
		return file.Data, fmt.Errorf("read %s: %w", f.path(name), newer)
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return file.Data, fmt.Errorf("%s is damaged (%w); mend or remove the file", f.path(name), err)
	}
	return file.Data, nil
}

// readOrEmpty is for lists, which exist only once they have a member.
func (f folder[T]) readOrEmpty(name string) (T, error) {
	value, err := f.read(name)
	if errors.Is(err, forge.ErrNotFound) {
		return value, nil
	}
	return value, err
}

func (f folder[T]) write(name string, value T) error {
	data, err := json.MarshalIndent(envelope[T]{Format: item.Format, Data: value}, "", " ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(f), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(f.path(name), append(data, '\n'), 0o644, renameio.WithTempDir(string(f)))
}

// numbers lists the files that are named by a number, in no order.
func (f folder[T]) numbers() ([]int, error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var numbers []int
	for _, entry := range entries {
		if n, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".json")); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers, err
}

// add writes value under the next number. The caller holds the lock.
func (f folder[T]) add(value T) (int, error) {
	numbers, err := f.numbers()
	if err != nil {
		return 0, err
	}
	next := 1
	for _, n := range numbers {
		next = max(next, n+1)
	}
	return next, f.write(strconv.Itoa(next), value)
}

// locked runs a write while no other process or goroutine does.
func (f *Forge) locked(ctx context.Context, write func() error) error {
	if err := os.MkdirAll(f.dir, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(f.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return write()
}
