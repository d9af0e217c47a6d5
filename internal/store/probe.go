package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/git"
)

const (
	probePrefix = ownPrefix + "doctor/"
	// probeStem falls under the rules that an issue's branch does, yet has no issue's number.
	probeStem = forge.BranchPrefix + "impl/doctor-"
	// probeLife is far longer than a probe takes, so an older one's process was killed.
	probeLife = 10 * time.Minute
	// probeMessage starts no CI.
	probeMessage = "chore: check that Andon can push [skip ci]\n"
)

// IsProbe reports whether a ref is one that Probe makes.
func IsProbe(ref string) bool {
	return strings.HasPrefix(ref, probePrefix) || strings.HasPrefix(ref, heads+probeStem)
}

// Probe pushes a ref like a ledger's together with a branch on base, reads both
// back and deletes them. Once it has begun, it cleans up even if ctx ends.
func (s *Store) Probe(ctx context.Context, base string) error {
	name := fmt.Sprintf("%d-%s", time.Now().Unix(), strings.ToLower(rand.Text()[:8]))
	ledger, err := s.mirror.CommitFiles(ctx, "", probeMessage, git.File{Path: "doctor.json", Content: []byte("{}\n")})
	if err != nil {
		return err
	}
	code, err := s.mirror.Commit(ctx, base, probeMessage, base)
	if err != nil {
		return err
	}
	moves := []git.RefMove{{Ref: probePrefix + name, New: ledger}, {Ref: heads + probeStem + name, New: code}}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeLife/5)
	defer cancel()
	pushing := explain(s.mirror.Push(ctx, moves))

	v, err := s.Fetch(ctx, Scope{Issue: -1, Refs: []string{probePrefix + "*", heads + probeStem + "*"}})
	if err != nil {
		v = &View{}
	}
	doomed := map[string]string{}
	for ref, commit := range v.refs {
		began, _, _ := strings.Cut(strings.TrimPrefix(path.Base(ref), path.Base(probeStem)), "-")
		if seconds, err := strconv.ParseInt(began, 10, 64); IsProbe(ref) && err == nil && time.Since(time.Unix(seconds, 0)) > probeLife {
			doomed[ref] = commit
		}
	}
	// An answer can be lost after the push has taken effect.
	served := 0
	for _, move := range moves {
		if v.refs[move.Ref] == move.New {
			served++
		}
		if pushing == nil || v.refs[move.Ref] == move.New {
			doomed[move.Ref] = move.New
		}
	}
	switch removing := s.Remove(ctx, doomed); {
	case pushing != nil && served < len(moves):
		return pushing
	case removing != nil:
		return fmt.Errorf("the push worked, but its refs could not be deleted: %w\nDelete them with: git push origin --delete %s", removing, strings.Join(slices.Sorted(maps.Keys(doomed)), " "))
	case err == nil && served < len(moves):
		return errors.New("the forge took a push to refs/andon/ but does not serve it; take that out of the server's hideRefs settings")
	}
	return err
}
