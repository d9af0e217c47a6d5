package lessons

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// LearningsFile is where promoted patterns are written.
const LearningsFile = item.LearningsFolder + "/LEARNINGS.md"

// maxRules bounds what rules add to a prompt, in bytes.
const maxRules = 2 << 10

// Learning is one entry of the files in .learnings/.
type Learning struct {
	ID, Key, Status string
	Summary, Rule   string
	// Ours means that Andon wrote it, together with a line of AGENTS.md.
	Ours bool
	// Files are the paths or patterns that it concerns. None means all.
	Files []string
}

func (l Learning) promoted() bool { return strings.HasPrefix(l.Status, "promoted") }

// Read gives the entries of the learnings and errors files.
func Read(files fs.FS) ([]Learning, error) {
	var all []Learning
	for _, name := range []string{LearningsFile, item.LearningsFolder + "/ERRORS.md"} {
		raw, err := fs.ReadFile(files, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		source, err := text.Decode(raw)
		if err != nil {
			source = strings.ToValidUTF8(string(raw), "")
		}
		all = append(all, parse(source)...)
	}
	return all, nil
}

// field is "**Name**: value" or "- Name: value". Several of the first may share a line.
var field = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^\s*[-*]\s+|\*\*)(source|status|pattern-key|related files)(?:\*\*:|:\*\*|:)(.*)`)
})

func parse(source string) []Learning {
	var entries []Learning
	var section string
	for line, prose := range text.Prose(source) {
		line = strings.TrimSpace(line)
		if id, ok := strings.CutPrefix(line, "## ["); ok && prose {
			id, _, _ = strings.Cut(id, "]")
			entries, section = append(entries, Learning{ID: id}), ""
			continue
		}
		if len(entries) == 0 || !prose || line == "---" {
			continue
		}
		entry := &entries[len(entries)-1]
		switch match := field().FindStringSubmatch(line); {
		case strings.HasPrefix(line, "#"):
			section = strings.ToLower(strings.Trim(line, "# "))
		case section == "summary":
			entry.Summary = strings.TrimSpace(entry.Summary + " " + line)
		case section == "suggested action", section == "suggested fix":
			entry.Rule = strings.TrimSpace(entry.Rule + " " + line)
		case match != nil:
			entry.set(strings.ToLower(match[1]), strings.Fields(strings.NewReplacer(",", " ", "`", "").Replace(match[2])))
		}
	}
	return entries
}

func (l *Learning) set(name string, words []string) {
	switch {
	case len(words) == 0:
	case name == "source":
		l.Ours = words[0] == "andon"
	case name == "status":
		l.Status = strings.ToLower(words[0])
	case name == "pattern-key":
		l.Key = keyOf(words[0])
	default:
		l.Files = words
	}
}

// keyOf spells a pattern's key one way.
func keyOf(name string) string { return text.Line(strings.Join(text.Words(name), "-"), 60) }

// WithLearnings adds the patterns that the files know to the evidence. One that
// a person has settled there is not proposed.
func WithLearnings(e item.Evidence, learnings []Learning) item.Evidence {
	e.Known = slices.Clone(e.Known)
	for _, l := range learnings {
		if l.Key != "" {
			e.Known = merge(e.Known, item.Pattern{Key: l.Key, Summary: l.Summary, Rule: l.Rule, Promoted: l.promoted() || l.Status == "wont_fix"})
		}
	}
	return e
}

// Standing leaves out the rules of Andon's that a person has struck from the files that hold rules.
func Standing(learnings []Learning, rules string) []Learning {
	return slices.DeleteFunc(slices.Clone(learnings), func(l Learning) bool { return l.Ours && !strings.Contains(rules, l.rule()) })
}

func (l Learning) rule() string { return text.Line(text.Visible(cmp.Or(l.Rule, l.Summary)), maxRule) }

// Rules are the promoted rules for some work, newest first. It concerns the
// paths, and any file that its prose names. A rule for all files is left out if
// the instructions have it already.
func Rules(learnings []Learning, paths []string, prose, instructions string) []string {
	for word := range strings.FieldsFuncSeq(prose, func(r rune) bool { return strings.ContainsRune(" \t\n`'\"(),:;[]", r) }) {
		if word = strings.TrimRight(word, "."); strings.ContainsAny(word, "./") {
			paths = append(paths, path.Clean(word))
		}
	}
	var particular, general []string
	for _, l := range slices.Backward(learnings) {
		rule := l.rule()
		switch {
		case !l.promoted(), rule == "":
		case len(l.Files) == 0 && !strings.Contains(instructions, rule):
			general = append(general, rule)
		case slices.ContainsFunc(l.Files, func(pattern string) bool {
			return slices.ContainsFunc(paths, func(name string) bool { return config.Matches(pattern, name) })
		}):
			particular = append(particular, rule)
		}
	}
	size := 0
	return slices.DeleteFunc(slices.Concat(particular, general), func(rule string) bool { size += len(rule); return size > maxRules })
}
