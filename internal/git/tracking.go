package git

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// The mirror knows of the remote's refs in two ways. Tracked ones are on disk:
// they say what need not be downloaded, and keep it from being pruned, but may be
// long out of date. Served ones are in memory: they say what need not be pushed.

// fetched has a ref for each tracked one, set only once all its history is here.
const fetched = "refs/fetched/"

// trackingLock lets one process at a time download and track.
func (m *Mirror) trackingLock() *flock.Flock { return flock.New(filepath.Join(m.Dir, "fetch.lock")) }

// track notes where the remote's refs are. One with no commit is gone.
func (m *Mirror) track(ctx context.Context, refs map[string]string) error {
	var changes strings.Builder
	for name, commit := range refs {
		if commit == "" {
			fmt.Fprintf(&changes, "delete %s\x00\x00", fetched+name)
		} else {
			fmt.Fprintf(&changes, "update %s\x00%s\x00\x00", fetched+name, commit)
		}
	}
	if changes.Len() == 0 {
		return nil
	}
	_, err := m.run(ctx, call{args: []string{"update-ref", "-z", "--stdin"}, stdin: strings.NewReader(changes.String())})
	return err
}

// tracks reports whether the refs are all tracked at those commits.
func (m *Mirror) tracks(ctx context.Context, refs map[string]string) bool {
	var names, want []string
	for name, commit := range refs {
		names, want = append(names, fetched+name), append(want, commit)
	}
	have, _ := m.ask(ctx, askInfo, names...)
	return slices.EqualFunc(have, want, func(o object, commit string) bool { return o.id == commit })
}

// inTheWay reports whether a ref's name is the folder of one of the refs, or lies inside one.
func inTheWay(name string, refs map[string]string) bool {
	for ref := range refs {
		if strings.HasPrefix(ref, name+"/") || strings.HasPrefix(name, ref+"/") {
			return true
		}
	}
	return false
}

// served is the remote's refs as this process last saw them.
type served struct {
	mu   sync.Mutex
	refs map[string]string
}

func (s *served) replace(names refNames, refs map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.refs, func(ref, _ string) bool { return names.match(ref) })
	maps.Copy(s.refs, refs)
}

func (s *served) commits() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return distinct(s.refs)
}

// distinct is the refs' commits, sorted.
func distinct(refs map[string]string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(maps.Values(refs))), func(commit string) bool { return commit == "" })
}
