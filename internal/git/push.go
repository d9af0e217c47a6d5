package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// RefMove moves a remote ref from Old to New. Empty means that there is no ref.
type RefMove struct {
	Ref, Old, New string
}

// Push makes all the moves or none, and none unless each ref is at its Old.
func (m *Mirror) Push(ctx context.Context, moves []RefMove) error {
	if err := m.Greet(ctx); err != nil {
		return err
	}
	var names refNames
	after := map[string]string{}
	for _, move := range moves {
		names, after[move.Ref] = append(names, move.Ref), move.New
	}
	if err := m.guard(ctx, moves, names); err != nil {
		return err
	}
	err := m.send(ctx, moves, after)
	if failed, ok := errors.AsType[*Error](err); ok && strings.Contains(failed.Reason, "missing necessary objects") {
		// The remote has dropped a branch that it once served, and its commits with it.
		m.served.replace(refNames{"refs/*"}, nil)
		err = m.send(ctx, moves, after)
	}
	if err != nil {
		return err
	}
	m.served.replace(names, after)
	// Tracking only spares the next fetch a download, so it waits for nothing and may fail.
	lock := m.trackingLock()
	defer lock.Close()
	if free, _ := lock.TryLock(); free {
		_ = m.track(ctx, after)
	}
	return nil
}

func (m *Mirror) send(ctx context.Context, moves []RefMove, after map[string]string) error {
	none := strings.Repeat("0", 2*m.hash().Size())
	var commands []string
	for _, move := range moves {
		commands = append(commands, cmp.Or(move.Old, none)+" "+cmp.Or(move.New, none)+" "+move.Ref)
	}
	commands[0] += "\x00 " + strings.Join(append([]string{"report-status", "side-band-64k", "atomic"}, m.formatCapability()...), " ")
	request, err := encode("", commands)
	if err != nil {
		return err
	}
	pack, err := m.pack(ctx, distinct(after))
	if err != nil {
		return err
	}
	return m.exchange(ctx, receivePack, append(request, pack...), func(a answer) error { return readReport(a, moves) })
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
func readReport(a answer, moves []RefMove) error {
	band := &sideband{answer: a}
	report, err := answerFrom(band).linesUntil("")
	if err == nil && !slices.ContainsFunc(moves, func(move RefMove) bool { return !slices.Contains(report, "ok "+move.Ref) }) {
		return nil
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
	if err != nil {
		return fmt.Errorf("%s%w", &reason, err)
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
			return refusal("push", "the forge does not take atomic pushes; turn receive.advertiseAtomic on in its git settings")
		}
		return err
	})
}
