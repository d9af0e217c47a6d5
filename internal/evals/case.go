// Package evals reads the cases in .evals/cases/ and judges a change by them.
// It is pure: files and commands come from the caller.
package evals

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/goccy/go-yaml"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// Folder has one Markdown file for each case.
const Folder = item.EvalsFolder + "/cases"

// Case is one rule that code can check.
type Case struct {
	ID, Rule string
	// Needs are paths or patterns that must exist for the case to apply.
	Needs []string
	// Targets are the paths, folders or patterns of the files to look at.
	Targets []string
	// Text must be in them, or with Absent must not. Without Text, the same
	// goes for the files themselves. With Command, it must be in the output.
	Text    string
	Literal bool
	Absent  bool
	Command string
	Exit    int
	// Fault says why the case cannot be run.
	Fault string
}

// Load reads every case. One that cannot be understood has a Fault.
func Load(files fs.FS) ([]Case, error) {
	entries, err := fs.ReadDir(files, Folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var cases []Case
	for _, entry := range entries {
		name, extension := entry.Name(), path.Ext(entry.Name())
		if entry.IsDir() || !strings.EqualFold(extension, ".md") || strings.EqualFold(name, "README.md") {
			continue
		}
		raw, err := fs.ReadFile(files, path.Join(Folder, name))
		if err != nil {
			return nil, err
		}
		cases = append(cases, Parse(strings.TrimSuffix(name, extension), raw))
	}
	return cases, nil
}

// Parse reads a case, whose keys are in its front matter or in a code block
// under the heading Verification Method.
func Parse(name string, raw []byte) Case {
	source, err := text.Decode(raw)
	if err != nil {
		return Case{ID: name, Fault: err.Error()}
	}
	matter, body := text.FrontMatter(strings.TrimLeft(source, " \t\n"))
	keys, sections := fields{}, sectionsOf(body)
	keys.read(matter)
	for line, prose := range text.Prose(sections["verification method"]) {
		if !prose {
			keys.read(line)
		}
	}
	c := Case{
		ID: cmp.Or(keys.one("eval-id"), keys.one("id"), name), Rule: cmp.Or(keys.one("rule"), keys.one("promoted-rule"), keys.one("source-learning")),
		Needs: slices.Concat(keys["precondition"], preconditions(sections["precondition"]+sections["preconditions"])), Command: keys.one("command"),
		Text: cmp.Or(keys.one("pattern"), keys.one("contains"), keys.one("section")), Literal: keys.one("pattern") == "",
	}
	for _, target := range keys["target"] {
		c.Targets = append(c.Targets, path.Clean(strings.TrimPrefix(target, "/")))
	}
	c.Fault = c.complete(keys)
	return c
}

// complete reads what is expected, and says what is wrong with the case.
func (c *Case) complete(keys fields) (fault string) {
	method := strings.ToLower(cmp.Or(keys.one("method"), keys.one("verification-method")))
	expect := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(keys.one("expect")))
	c.Absent = slices.Contains([]string{"not_found", "absent", "not_exists", "missing"}, expect)
	exit, isExit := strings.CutPrefix(expect, "exit_")
	if method == "command-check" && c.Command == "" {
		c.Command = keys.one("target")
	}
	if code := keys.one("expect-exit"); code != "" || isExit {
		var err error
		if c.Exit, err = strconv.Atoi(cmp.Or(code, exit)); err != nil {
			return fmt.Sprintf("%q is no exit status; give a number", cmp.Or(code, exit))
		}
	}
	switch {
	case !slices.Contains([]string{"", "grep-check", "rule-check", "file-check", "command-check", "behavior-check"}, method):
		return fmt.Sprintf("Andon has no method %q; use grep-check, rule-check, file-check or command-check", method)
	case !c.Absent && !isExit && !slices.Contains([]string{"", "found", "exists", "contains"}, expect):
		return fmt.Sprintf("Andon cannot expect %q; use found, not_found, exists, contains or exit_0", keys.one("expect"))
	case c.Command != "":
		c.Targets = nil
	case len(c.Targets) == 0:
		return "it has neither a target nor a command; add one to its front matter"
	case c.Text == "" && (method == "grep-check" || method == "rule-check"):
		return "it has no pattern; add one to its front matter"
	}
	for _, pattern := range slices.Concat(c.Targets, c.Needs) {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Sprintf("%q is not a path or a pattern such as src/**/*.ts", pattern)
		}
	}
	return ""
}

// fields holds each key's values.
type fields map[string][]string

func (f fields) one(key string) string { return strings.Join(f[key], " ") }

// read takes one key at a time. Models write these files, and a colon or a
// backtick in one value must not make the others unreadable.
func (f fields) read(block string) {
	var entries []string
	for line := range strings.Lines(block) {
		if last := len(entries) - 1; last >= 0 && strings.ContainsAny(line[:1], " \t-\n") {
			entries[last] += line
		} else {
			entries = append(entries, line)
		}
	}
	for _, entry := range entries {
		key, raw, ok := strings.Cut(entry, ":")
		key = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "_", "-")
		if ok && f[key] == nil {
			f[key] = values(raw, key == "target" || key == "precondition")
		}
	}
}

func values(raw string, mayBeList bool) []string {
	var many struct{ Value []string }
	var one struct{ Value string }
	document, bare := []byte("value: "+strings.TrimLeft(raw, " \t")), strings.TrimSpace(raw)
	switch {
	case bare == "":
		return nil
	case mayBeList && yaml.Unmarshal(document, &many) == nil && len(many.Value) > 0:
		return many.Value
	case strings.ContainsAny(bare[:1], `"'|>`) && yaml.Unmarshal(document, &one) == nil:
		return []string{strings.TrimSuffix(one.Value, "\n")}
	}
	// A pattern in quotes may have escapes that YAML does not know.
	if last := len(bare) - 1; last > 0 && bare[0] == bare[last] && strings.ContainsAny(bare[:1], `"'`) {
		return []string{bare[1:last]}
	}
	bare, _, _ = strings.Cut(bare, " # ")
	return []string{strings.TrimSpace(bare)}
}

// sectionsOf is the text under each second-level heading, by its name in lower case.
func sectionsOf(body string) map[string]string {
	sections, heading := map[string]string{}, ""
	for line, prose := range text.Prose(body) {
		if name, ok := strings.CutPrefix(line, "## "); ok && prose {
			heading = strings.ToLower(strings.TrimSpace(name))
		} else {
			sections[heading] += line
		}
	}
	return sections
}

// preconditions finds the paths in lines such as "- File `go.mod` exists". What
// else such a section says is for people.
func preconditions(section string) []string {
	var paths []string
	for line := range strings.Lines(section) {
		words := strings.Fields(strings.TrimRight(line, ". \t\n"))
		if at := slices.Index(words, "exists"); at > 0 {
			if name := strings.Trim(words[at-1], "`\"'"); name != words[at-1] || strings.ContainsAny(name, "./") {
				paths = append(paths, path.Clean(name))
			}
		}
	}
	return paths
}
