package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// RefMove moves a remote ref from Old to New. Empty means that there is no ref.
type RefMove struct {
	Ref, Old, New string
}

// Push makes all the moves or none, and none unless each ref is at its Old.
func (m *Mirror) Push(ctx context.Context, moves []RefMove) error {
	ready := m.Greet
	if m.isLocal() {
		ready = func(ctx context.Context) error { return m.spareFiles(ctx, moves) }
	}
	if err := ready(ctx); err != nil {
		return err
	}
	none := strings.Repeat("0", 2*m.hash().Size())
	var commands, names []string
	after := map[string]string{}
	for _, move := range moves {
		commands, names = append(commands, cmp.Or(move.Old, none)+" "+cmp.Or(move.New, none)+" "+move.Ref), append(names, move.Ref)
		after[move.Ref] = move.New
	}
	commands[0] += "\x00" + strings.Join(append([]string{"report-status", "side-band-64k", "atomic", "quiet"}, m.formatCapability()...), " ")
	request, err := encode(commands)
	if err != nil {
		return err
	}
	pack, err := m.pack(ctx, distinct(after))
	if err != nil {
		return err
	}
	if err := m.exchange(ctx, receivePack, append(request, pack...), func(a answer) error { return readReport(a, names) }); err != nil {
		return err
	}
	// The push has been made. If this fails, the next fetch only gets its commits again.
	_ = m.locked(ctx, func() error { return m.track(ctx, after) })
	m.served.replace(names, after)
	return nil
}

// pack has what the tips add to the remote, or is nil if there are none.
func (m *Mirror) pack(ctx context.Context, tips []string) ([]byte, error) {
	if len(tips) == 0 {
		return nil, nil
	}
	// Git may since have pruned a commit that was served long ago.
	theirs, err := m.ask(ctx, askInfo, m.served.commits()...)
	if err != nil {
		return nil, err
	}
	revisions := slices.Clone(tips)
	for _, commit := range theirs {
		if commit.id != "" {
			revisions = append(revisions, "^"+commit.id)
		}
	}
	return m.run(ctx, call{args: []string{"pack-objects", "--revs", "--stdout", "--thin", "--delta-base-offset", "--quiet"}, stdin: strings.NewReader(strings.Join(revisions, "\n") + "\n")})
}

// readReport fails unless the remote says of every ref that it has moved.
func readReport(a answer, refs []string) error {
	band := &sideband{answer: a}
	report, err := answerFrom(band).linesUntil("")
	if err != nil || !slices.ContainsFunc(refs, func(ref string) bool { return !slices.Contains(report, "ok "+ref) }) {
		return err
	}
	// The remote's reasons may come after its report.
	_, _ = band.Read(make([]byte, 1))
	var reason bytes.Buffer
	for line := range strings.Lines(band.said.String()) {
		fmt.Fprintln(&reason, "remote:", strings.TrimSpace(line))
	}
	for _, line := range report {
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 && fields[0] == "ng" {
			fmt.Fprintf(&reason, "[remote rejected] %s (%s)\n", fields[1], fields[2])
		} else if fields[0] == "unpack" && line != "unpack ok" {
			fmt.Fprintln(&reason, "remote:", line)
		}
	}
	return errors.New(cmp.Or(strings.TrimSpace(reason.String()), "the remote did not say that it took the push"))
}

// Greet makes sure, once, that the forge can move several refs as one: one that
// cannot would take them singly, without a word. Calling it early spares the
// first push the wait.
func (m *Mirror) Greet(ctx context.Context) error {
	select {
	case m.greeting <- struct{}{}:
		defer func() { <-m.greeting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if m.greeted || m.isLocal() {
		return nil
	}
	return m.exchange(ctx, receivePack, nil, func(a answer) error {
		// The service names itself, and then its abilities beside its first ref.
		_, err := a.linesUntil("")
		var first []byte
		if err == nil {
			first, err = a.next()
		}
		_, abilities, _ := strings.Cut(string(first), "\x00")
		if m.greeted = slices.Contains(strings.Fields(abilities), "atomic"); err == nil && !m.greeted {
			return refusal("the forge does not take atomic pushes; turn %s on in its git settings", "receive.advertiseAtomic")
		}
		return err
	})
}

// spareFiles guards a branch that the user has checked out. Git would replace a
// file that it ignores, and would change the files before it finds that a ref has moved.
func (m *Mirror) spareFiles(ctx context.Context, moves []RefMove) error {
	theirs := Repo{Dir: m.remote.URL, env: m.env}
	for _, move := range moves {
		if !strings.HasPrefix(move.Ref, "refs/heads/") || move.Old == "" || move.New == "" {
			continue
		}
		dir, err := theirs.checkedOut(ctx, move.Ref)
		if err != nil {
			return err
		} else if dir == "" {
			continue
		}
		if err := theirs.expect(ctx, moves); err != nil {
			return err
		}
		changes, err := m.Changes(ctx, move.Old, move.New)
		if err != nil {
			return err
		}
		for _, change := range changes {
			if _, absent := os.Lstat(filepath.Join(dir, change.Path)); change.OldBlob == "" && change.NewBlob != "" && absent == nil {
				return refusal("the branch is checked out, and the change would overwrite your %s; move that file or switch branch", change.Path)
			}
		}
	}
	return nil
}

// expect fails unless each ref is at its Old.
func (r Repo) expect(ctx context.Context, moves []RefMove) error {
	for _, move := range moves {
		if refs, err := r.Refs(ctx, move.Ref); err != nil {
			return err
		} else if refs[move.Ref] != move.Old {
			return &Error{Command: "push", Reason: move.Ref + " has moved"}
		}
	}
	return nil
}
