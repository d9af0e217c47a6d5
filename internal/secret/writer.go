package secret

import (
	"bytes"
	"io"
	"sync"
)

const (
	// maxPending is how much may wait for the end of a line or of a private key.
	maxPending = 64 << 10
	// longestSecret is how much of that stays behind when the rest must go.
	longestSecret = 16 << 10
)

// Writer redacts what is written to w. It passes on whole lines, and holds a
// private key back until its end. Close writes what is left and leaves w open.
func (s *Scanner) Writer(w io.Writer) io.WriteCloser {
	return &writer{scanner: s, out: w}
}

type writer struct {
	scanner *Scanner
	out     io.Writer

	mu      sync.Mutex
	pending []byte
}

func (w *writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pending = append(w.pending, p...)
	ready := 0
	if bytes.IndexByte(p, '\n') >= 0 {
		ready = wholeLines(w.pending)
	}
	var err error
	switch {
	case len(w.pending)-ready > maxPending:
		err = w.flush(len(w.pending), len(w.pending)-longestSecret)
	case ready > 0:
		err = w.flush(ready, ready)
	}
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w *writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.pending) == 0 {
		return nil
	}
	return w.flush(len(w.pending), len(w.pending))
}

// flush scans the first n pending bytes and writes those before cut, or up to
// the end of a secret that lies across it.
func (w *writer) flush(n, cut int) error {
	text := string(w.pending[:n])
	matches := w.scanner.matches(text)
	for i, m := range matches {
		if m.start >= cut {
			matches = matches[:i]
			break
		}
		cut = max(cut, m.end)
	}
	w.pending = w.pending[:copy(w.pending, w.pending[cut:])]
	_, err := io.WriteString(w.out, redact(text[:cut], matches))
	return err
}

// wholeLines is the length of the complete lines before any unfinished private key.
func wholeLines(data []byte) int {
	ready, offset, inKey := 0, 0, false
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		if bytes.Contains(line, []byte(keyHeaderEnd)) {
			if begin, end := bytes.LastIndex(line, []byte("-----BEGIN")), bytes.LastIndex(line, []byte("-----END")); begin != end {
				inKey = begin > end
			}
		}
		if offset += len(line); !inKey {
			ready = offset
		}
	}
	return ready
}
