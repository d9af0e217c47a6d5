package git

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// DefaultTip is the key, in what Fetch returns, of the default branch.
	DefaultTip = "HEAD"
	// minPack is git's own limit, below which objects are kept loose.
	minPack = 100
)

// refNames are exact names, and prefixes that end in *.
type refNames []string

func (names refNames) match(ref string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		prefix, isPrefix := strings.CutSuffix(name, "*")
		return ref == name || isPrefix && strings.HasPrefix(ref, prefix)
	})
}

// Fetch brings the default branch and some refs up to date, and returns those
// that exist by their names on the remote. A name that ends in * is a prefix.
func (m *Mirror) Fetch(ctx context.Context, names ...string) (map[string]string, error) {
	return m.fetch(ctx, names, false)
}

func (m *Mirror) fetch(ctx context.Context, names refNames, allHistory bool) (map[string]string, error) {
	refs, err := m.list(ctx, names)
	if err != nil {
		return nil, err
	}
	if refs[DefaultTip] == "" {
		return nil, refusal("fetch", "the repository has no commit on its default branch; make a first commit")
	}
	names = append(refNames{DefaultTip}, names...)
	if allHistory || !m.tracks(ctx, refs) {
		err = m.catchUp(ctx, names, refs, allHistory)
	}
	if err != nil {
		return nil, err
	}
	m.served.replace(names, refs)
	return refs, nil
}

// upload is a request to upload-pack, in version 2 of the protocol.
func (m *Mirror) upload(name string, arguments []string) ([]byte, error) {
	return encode("\n", append([]string{"command=" + name}, m.formatCapability()...), arguments)
}

// formatCapability is left out for SHA-1, since older servers do not know it.
func (m *Mirror) formatCapability() []string {
	if m.ObjectFormat == "sha1" {
		return nil
	}
	return []string{"object-format=" + m.ObjectFormat}
}

func (m *Mirror) list(ctx context.Context, names refNames) (map[string]string, error) {
	prefixes := []string{"ref-prefix " + m.remote.DefaultRef}
	for _, name := range names {
		prefixes = append(prefixes, "ref-prefix "+strings.TrimSuffix(name, "*"))
	}
	request, err := m.upload("ls-refs", prefixes)
	if err != nil {
		return nil, err
	}
	refs := map[string]string{}
	return refs, m.exchange(ctx, uploadPack, request, func(a answer) error {
		lines, err := a.linesUntil("")
		if errors.Is(err, errCutShort) {
			return fmt.Errorf("%w; if that lasts, check that any proxy passes on the header Git-Protocol, and that the repository uses SHA-1", err)
		}
		for _, line := range lines {
			commit, ref, _ := strings.Cut(line, " ")
			if ref == m.remote.DefaultRef {
				refs[DefaultTip] = commit
			}
			if names.match(ref) {
				refs[ref] = commit
			}
		}
		return err
	})
}

// catchUp downloads what the remote has under some names, and tracks it.
func (m *Mirror) catchUp(ctx context.Context, names refNames, refs map[string]string, allHistory bool) error {
	lock := m.trackingLock()
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	tracked, err := m.Refs(ctx, fetched)
	if err != nil {
		return err
	}
	if err := m.download(ctx, refs, tracked, allHistory); err != nil {
		return err
	}
	gone, moved := map[string]string{}, maps.Clone(refs)
	for ref, commit := range tracked {
		if name := strings.TrimPrefix(ref, fetched); refs[name] == commit {
			delete(moved, name)
		} else if refs[name] == "" && (names.match(name) || inTheWay(name, refs)) {
			gone[name] = ""
		}
	}
	// Git cannot delete a ref and make one inside its name at once.
	return errors.Join(m.track(ctx, gone), m.track(ctx, moved))
}

// download gets the history of the refs that is not that of the tracked ones.
func (m *Mirror) download(ctx context.Context, refs, tracked map[string]string, allHistory bool) error {
	haves := distinct(tracked)
	var wants, arguments []string
	for _, commit := range distinct(refs) {
		if _, have := slices.BinarySearch(haves, commit); !have || allHistory {
			wants, arguments = append(wants, commit), append(arguments, "want "+commit)
		}
	}
	if len(wants) == 0 {
		return nil
	}
	for _, commit := range haves {
		arguments = append(arguments, "have "+commit)
	}
	edge, err := m.edge()
	if err != nil {
		return err
	}
	request, err := m.upload("fetch", slices.Concat(arguments, m.depth(edge, len(tracked) == 0, allHistory), []string{"thin-pack", "ofs-delta", "no-progress", "done"}))
	if err != nil {
		return err
	}
	return m.exchange(ctx, uploadPack, request, func(a answer) error {
		news, err := a.linesUntil("packfile")
		if err != nil {
			return err
		}
		pack := &sideband{answer: a}
		if err := m.unpack(ctx, pack); pack.err != nil && !errors.Is(pack.err, io.EOF) {
			return pack.err
		} else if err != nil {
			return err
		}
		if err := m.moveEdge(edge, news); err != nil {
			return err
		}
		// A tracked commit is never asked for again, so the pack must have left nothing out.
		_, err = m.run(ctx, call{args: []string{"rev-list", "--objects", "--quiet", "--stdin", "--not", "--all"}, stdin: strings.NewReader(strings.Join(wants, "\n") + "\n")})
		return err
	})
}

func (m *Mirror) unpack(ctx context.Context, pack io.Reader) error {
	buffered := bufio.NewReaderSize(pack, 64<<10)
	header, err := buffered.Peek(12)
	if err != nil || !bytes.HasPrefix(header, []byte("PACK")) {
		return errCutShort
	}
	args := []string{"index-pack", "--stdin", "--fix-thin"}
	if binary.BigEndian.Uint32(header[8:]) < minPack {
		args = []string{"unpack-objects", "-q"}
	}
	_, err = m.run(ctx, call{args: args, stdin: buffered})
	return err
}
