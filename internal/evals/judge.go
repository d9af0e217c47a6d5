package evals

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/kballard/go-shellquote"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// Tree is the files of one commit.
type Tree interface {
	Paths() ([]string, error)
	Read(paths []string) ([][]byte, error)
	// Run runs a shell script in a checkout. Its output is kept if it fails.
	Run(script string) (passed bool, output string, err error)
}

// Judging is a change to judge.
type Judging struct {
	// Base is what Change was made from. Without one, every fault counts.
	Change, Base Tree
	// NoCommands means that the change's code may not run here.
	NoCommands bool
}

const (
	// readBatch bounds how many files are in memory at once.
	readBatch = 512
	maxShown  = 10
)

// Judge fails a case only for what the change has broken.
func (j Judging) Judge(c Case) (item.Eval, error) {
	outcome, detail, err := j.judge(c)
	return item.Eval{ID: text.Line(c.ID, 100), Rule: text.Line(c.Rule, 300), Outcome: outcome, Detail: detail}, err
}

func (j Judging) judge(c Case) (outcome item.EvalOutcome, detail string, err error) {
	switch {
	case c.Fault != "":
		return item.EvalSkipped, "it cannot be run: " + c.Fault, nil
	case c.Command != "" && j.NoCommands:
		return item.EvalSkipped, "commands are not run on this author's code", nil
	}
	// The base decides, so that a change cannot escape a case by deleting what it needs.
	for _, need := range c.Needs {
		if found, err := matching(cmp.Or(j.Base, j.Change), need); len(found) == 0 {
			return item.EvalSkipped, "it needs " + need, err
		}
	}
	faults, err := c.faults(j.Change)
	if err != nil {
		return "", "", err
	}
	if len(faults) > 0 && j.Base != nil {
		old, err := c.faults(j.Base)
		if faults = without(faults, old); err != nil {
			return "", "", err
		}
		if len(faults) == 0 && (!c.Absent || c.Command != "") {
			return item.EvalSkipped, "it fails on the base too: " + text.Line(old[0].shown, 200), nil
		}
	}
	if len(faults) > 0 {
		return item.EvalFailed, show(faults), nil
	}
	if targets, err := matching(j.Change, c.Targets...); c.Command == "" && c.Text != "" && len(targets) == 0 {
		return item.EvalSkipped, "no file matches " + strings.Join(c.Targets, ", "), err
	}
	return item.EvalPassed, "", nil
}

// fault is one way in which a tree breaks a case. Its key survives a move.
type fault struct{ key, shown string }

func without(faults, old []fault) []fault {
	// A fault that has not moved is matched first, so that the new one is the one shown.
	for _, key := range []func(fault) string{func(f fault) string { return f.shown }, func(f fault) string { return f.key }} {
		spare := map[string]int{}
		for _, f := range old {
			spare[key(f)]++
		}
		faults = slices.DeleteFunc(faults, func(f fault) bool { spare[key(f)]--; return spare[key(f)] >= 0 })
		old = slices.DeleteFunc(slices.Clone(old), func(f fault) bool { spare[key(f)]--; return spare[key(f)] < 0 })
	}
	return faults
}

func show(faults []fault) string {
	var lines []string
	for _, f := range faults[:min(len(faults), maxShown)] {
		lines = append(lines, f.shown)
	}
	if len(faults) > maxShown {
		lines = append(lines, fmt.Sprintf("and %d more", len(faults)-maxShown))
	}
	return strings.Join(lines, "\n")
}

func (c Case) faults(tree Tree) ([]fault, error) {
	if c.Command != "" {
		passed, output, err := tree.Run(c.script())
		if passed || err != nil {
			return nil, err
		}
		return []fault{{shown: "$ " + c.Command + "\n" + output}}, nil
	}
	targets, err := matching(tree, c.Targets...)
	if err != nil {
		return nil, err
	}
	found, err := c.find(tree, targets)
	switch {
	case c.Absent || err != nil:
		return found, err
	case len(found) > 0:
		return nil, nil
	case len(targets) == 0:
		return []fault{{shown: "no file matches " + strings.Join(c.Targets, ", ")}}, nil
	}
	return []fault{{shown: fmt.Sprintf("%s lacks %s", strings.Join(c.Targets, ", "), c.Text)}}, nil
}

// find lists the lines that have the text; with no text, the files.
func (c Case) find(tree Tree, paths []string) ([]fault, error) {
	var found []fault
	if c.Text == "" {
		for _, path := range paths {
			found = append(found, fault{key: path, shown: path + " must not exist"})
		}
		return found, nil
	}
	pattern := c.Pattern()
	for batch := range slices.Chunk(paths, readBatch) {
		contents, err := tree.Read(batch)
		if err != nil {
			return nil, err
		}
		for i, raw := range contents {
			content, err := text.Decode(raw)
			if err != nil {
				content = string(bytes.ToValidUTF8(raw, nil))
			}
			line, counted := 1, 0
			for _, at := range pattern.FindAllStringIndex(content, -1) {
				line, counted = line+strings.Count(content[counted:at[0]], "\n"), at[0]
				whole, _, _ := strings.Cut(content[strings.LastIndexByte(content[:at[0]], '\n')+1:], "\n")
				whole = text.Line(whole, 200)
				found = append(found, fault{key: whole, shown: fmt.Sprintf("%s must not have: %s", forge.Location(batch[i], line), whole)})
			}
		}
	}
	return slices.Compact(found), nil
}

// expressionSigns tell a regular expression from code such as [TODO], f() or a || b.
var expressionSigns = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\|\.[*+]|^\^|\$$|\[\^|\w-\w\]|[\])][*+?{]|\w\|\w|^\(\?`)
})

// Pattern matches the text as it stands and, if it looks like one, as a regular expression.
func (c Case) Pattern() *regexp.Regexp {
	literal := regexp.QuoteMeta(strings.ToValidUTF8(c.Text, ""))
	if _, err := regexp.Compile(c.Text); err == nil && !c.Literal && expressionSigns().MatchString(c.Text) {
		if either, err := regexp.Compile("(?m)" + literal + "|" + c.Text); err == nil && !either.MatchString("") {
			return either
		}
	}
	return regexp.MustCompile(literal)
}

// script runs the command, and succeeds if its status and output are as expected.
func (c Case) script() string {
	script := fmt.Sprintf("status=0\noutput=$(sh -c %s 2>&1) || status=$?\nprintf '%%s\\n' \"$output\"\n", shellquote.Join(c.Command))
	script += fmt.Sprintf("test $status -eq %d || { echo \"it exited with $status, not %[1]d\"; exit 1; }\n", c.Exit)
	switch quoted := shellquote.Join(c.Text); {
	case c.Text != "" && c.Absent:
		script += fmt.Sprintf("case $output in *%s*) echo its output must not have: %[1]s; exit 1;; esac\n", quoted)
	case c.Text != "":
		script += fmt.Sprintf("case $output in *%s*) ;; *) echo its output lacks: %[1]s; exit 1;; esac\n", quoted)
	}
	return script
}

// matching lists the files that any pattern names, or that lie in a folder that
// one names. The cases and learnings quote what they forbid, so only a pattern
// that begins with their folder reaches them.
func matching(tree Tree, patterns ...string) ([]string, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	paths, err := tree.Paths()
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		top, _, _ := strings.Cut(name, "/")
		quotes := top == item.EvalsFolder || top == item.LearningsFolder || name == item.RulesFile
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			return (!quotes || strings.HasPrefix(pattern, top)) &&
				(pattern == "." || name == pattern || strings.HasPrefix(name, pattern+"/") || doublestar.MatchUnvalidated(pattern, name))
		})
	}), err
}
