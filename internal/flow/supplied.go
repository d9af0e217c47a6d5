package flow

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// supply is a spec or plan that the issue brings with it: as a section headed
// "Andon spec", or as a line "Andon-Spec: PATH" that names a file on the base.
type supply struct {
	markdown, path string
}

func supplies(body string) map[item.Phase]supply {
	found := map[item.Phase]supply{}
	if !strings.Contains(strings.ToLower(body), "andon") {
		return found
	}
	// A section runs to the next one, since a document has headings of its own.
	sections := map[item.Phase]*strings.Builder{}
	var section *strings.Builder
	for line, prose := range text.Prose(text.Visible(body)) {
		name, value, _ := strings.Cut(line, ":")
		words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("#*- \t\r\n", r) })
		switch named := prose && len(words) == 2 && words[0] == "andon" && item.Phase(words[1]).IsDocument(); {
		case named && strings.HasPrefix(line, "#"):
			section = &strings.Builder{}
			sections[item.Phase(words[1])] = section
		case named && strings.TrimSpace(value) != "":
			found[item.Phase(words[1])] = supply{path: path.Clean(strings.TrimLeft(strings.Trim(value, "`* \t\r\n"), "/"))}
		case section != nil:
			section.WriteString(line)
		}
	}
	for phase, section := range sections {
		if markdown := strings.TrimSpace(section.String()); markdown != "" && markdown != "_No response_" {
			found[phase] = supply{markdown: markdown, path: found[phase].path}
		}
	}
	return found
}

// SuppliedPaths lists the files that an issue names as its spec or plan.
func SuppliedPaths(body string) []string {
	var paths []string
	for _, supplied := range supplies(body) {
		if fs.ValidPath(supplied.path) {
			paths = append(paths, supplied.path)
		}
	}
	return paths
}

// suppliedFile is the file that stands in for a phase, or "". It is on the base
// already, so it needs no pull request.
func (d *decider) suppliedFile(phase item.Phase) string {
	if supplied := d.supplied[phase]; supplied.markdown == "" && slices.Contains(d.s.Files, supplied.path) && d.h.Work(phase).Head == "" {
		return supplied.path
	}
	return ""
}

// mislaid holds back work that would begin without a document that was agreed.
func (d *decider) mislaid() (Decision, bool) {
	for _, phase := range d.s.Mislaid {
		if d.h.Work(phase).Merged != 0 && d.allowances(item.CapMislaid) == 1 {
			why := fmt.Sprintf("The %s was merged, but the base branch does not have this file, so no agent would be given it. Put it back if it still holds.", phase)
			return waiting(NeedsHuman, why, item.Resume, "go on, with it or without").withOutput(d.l.Document(phase)).lifting(item.Lift{Cap: item.CapMislaid}), true
		}
	}
	return Decision{}, false
}

// takeSupplied begins a phase from the issue's own text, with no agent, or
// says which document it lacks.
func (d *decider) takeSupplied(phase item.Phase) (Decision, bool) {
	switch supplied := d.supplied[phase]; {
	case supplied.path != "" && supplied.markdown != "":
		return waiting(NeedsHuman, fmt.Sprintf("The issue has both a %[1]s and the path of a %[1]s. Edit it to keep one.", phase), item.Resume, "go on after that"), true
	case supplied.path != "":
		why := fmt.Sprintf("The issue names this file as its %s, but the base branch does not have it. Merge the file, or edit the issue.", phase)
		return waiting(NeedsHuman, why, item.Resume, "go on after that").withOutput(supplied.path), true
	case supplied.markdown != "":
		step := Supply{Phase: phase, Path: d.l.Document(phase), Markdown: supplied.markdown, Base: d.s.BaseCommit}
		return working(writing(phase), fmt.Sprintf("Taking the %s from the issue.", phase), step), true
	}
	return d.mislaid()
}
