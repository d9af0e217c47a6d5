package verify

import (
	"bytes"
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/andon/andon/internal/sandbox"
)

// maxLine is the most that is kept of one line.
const maxLine = 16 << 10

// lineWriter turns a command's output into clean lines, in bounded memory.
type lineWriter struct {
	clean   *cleaner
	each    func(line string)
	pending []byte
	cut     bool
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		text, ended := bytes.CutSuffix(piece, []byte("\n"))
		room := maxLine - len(w.pending)
		w.pending, w.cut = append(w.pending, text[:min(room, len(text))]...), w.cut || len(text) > room
		if ended {
			w.emit()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.pending) > 0 {
		w.emit()
	}
}

func (w *lineWriter) emit() {
	line := w.clean.line(string(w.pending))
	if w.cut {
		// The cut may have left the start of a secret.
		line = clip(line, max(0, len(line)-w.clean.longestSecret)) + "…"
	}
	w.each(line)
	w.pending, w.cut = w.pending[:0], false
}

// clip is at most n bytes of text, ending on a whole character.
func clip(text string, n int) string {
	return strings.ToValidUTF8(text[:min(n, len(text))], "")
}

// cleaner makes a line fit to show: plain text, without secrets, and without
// the paths that differ from one checkout to the next.
type cleaner struct {
	secrets, paths *strings.Replacer
	longestSecret  int
}

func newCleaner(place sandbox.Place, variables []string) *cleaner {
	c := &cleaner{}
	var secrets, redactions, paths []string
	for _, variable := range variables {
		_, value, _ := strings.Cut(variable, "=")
		secrets = append(secrets, spellings(value)...)
	}
	// Longest first, or a secret inside another would leave the rest of it.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range secrets {
		redactions, c.longestSecret = append(redactions, secret, "***"), max(c.longestSecret, len(secret))
	}
	rename := func(dir, inside, itself string) {
		resolved, _ := filepath.EvalSymlinks(dir)
		for _, dir := range []string{resolved, dir} {
			if filepath.IsAbs(dir) {
				paths = append(paths, "file://"+dir+"/", inside, dir+"/", inside, dir, itself)
			}
		}
	}
	rename(place.Tools(), "$ANDON_TOOLS/", "$ANDON_TOOLS")
	rename(place.Cache, "<cache>/", "<cache>")
	rename(place.Dir, "", ".")
	c.secrets, c.paths = strings.NewReplacer(redactions...), strings.NewReplacer(paths...)
	return c
}

// spellings are the forms in which tools print a secret.
func spellings(value string) []string {
	// Hiding a value such as "1" would ruin the output and protect nothing.
	const shortest = 4
	var forms []string
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		// Host names are reported in lower case.
		forms = append(forms, line, url.QueryEscape(line), strings.ToLower(line))
		if u, err := url.Parse(line); err == nil && u.User != nil {
			password, _ := u.User.Password()
			forms = append(forms, cmp.Or(password, u.User.Username()))
		}
	}
	return slices.DeleteFunc(forms, func(form string) bool { return len(form) < shortest })
}

func (c *cleaner) redact(text string) string { return c.secrets.Replace(text) }

func (c *cleaner) line(raw string) string {
	// A progress bar redraws itself after a carriage return; keep its last state.
	raw = strings.TrimRight(raw, "\r")
	raw = raw[strings.LastIndexByte(raw, '\r')+1:]
	plain := strings.Map(func(r rune) rune {
		if r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Cf, r)) {
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(raw, "\ufffd")))
	return strings.TrimRight(c.paths.Replace(c.redact(plain)), " \t")
}
