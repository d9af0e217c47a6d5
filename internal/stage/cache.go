package stage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/internal/workspace"
)

// caches is the folder of an issue's dependency and build caches. Agents keep
// one between them. The checks run an agent's code too, so each run of them
// gets its own, which starts as a copy of the seed: what only the base's code has written.
type caches string

func cachesOf(dir string, issue int) caches {
	return caches(filepath.Join(dir, "cache", strconv.Itoa(issue)))
}

// DropCache removes the dependency caches of an issue that is finished.
func DropCache(dir string, issue int) {
	c := cachesOf(dir, issue)
	c.discard(string(c))
}

func (c caches) discard(cache string) { workspace.Discard(cache, filepath.Dir(string(c))) }

func (c caches) agents() string { return filepath.Join(string(c), "agents") }

// seed is shown to no program.
func (c caches) seed() string { return filepath.Join(string(c), "seed") }

// clearForSeed empties the agents' cache if there is no seed yet, and reports
// whether it did. What the base's setup then puts there can be trusted.
func (c caches) clearForSeed() bool {
	if _, err := os.Stat(c.seed()); err == nil {
		return false
	}
	c.discard(c.agents())
	return os.Mkdir(c.agents(), 0o700) == nil
}

// keepSeed copies a cache that no agent has touched. If it fails, the checks download for themselves.
func (c caches) keepSeed(from sandbox.Place) {
	// Tools belong to one checkout, and every setup makes them again.
	if copied, err := c.copyOf(from.Cache, filepath.Base(from.Tools())); err == nil && os.Rename(copied, c.seed()) != nil {
		workspace.Remove(copied)
	}
}

// giveUp ends a run of the checks. One on the base leaves a better seed, since it has compiled the project too.
func (c caches) giveUp(used sandbox.Place, onBase bool) {
	if onBase {
		c.discard(used.Tools())
		c.discard(c.seed())
		_ = os.Rename(used.Cache, c.seed())
	}
	c.discard(used.Cache)
}

// forChecks makes a cache for one run of the checks.
func (c caches) forChecks() (string, error) {
	if copied, err := c.copyOf(c.seed(), ""); err == nil {
		return copied, nil
	}
	return c.empty()
}

// empty gives the same path to one run after another, since compilers key their caches by path.
func (c caches) empty() (string, error) {
	if err := os.MkdirAll(string(c), 0o700); err != nil {
		return "", err
	}
	for n := 0; ; n++ {
		dir := filepath.Join(string(c), "checks-"+strconv.Itoa(n))
		if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// copyOf copies the folders of a cache, all or none. Hard links would let a write through to the original.
func (c caches) copyOf(cache, except string) (string, error) {
	entries, err := os.ReadDir(cache)
	if err != nil {
		return "", err
	}
	copied, err := c.empty()
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if !entry.IsDir() || entry.Name() == except {
			continue
		}
		if err := os.CopyFS(filepath.Join(copied, entry.Name()), os.DirFS(filepath.Join(cache, entry.Name()))); err != nil {
			workspace.Remove(copied)
			return "", err
		}
	}
	return copied, nil
}
