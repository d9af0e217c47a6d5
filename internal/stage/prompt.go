package stage

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
	"github.com/andon/andon/internal/text"
)

//go:embed prompts templates
var builtIn embed.FS

// maxPromptFile bounds what one of the repository's files adds to every call.
const maxPromptFile = 64 << 10

var briefs = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"fence":   text.Fence,
		"visible": text.Visible,
		"join":    strings.Join,
		"lines":   func(lines []string) string { return text.Cut(strings.Join(lines, "\n"), maxPromptFile) },
		"similar": func(matches []forge.Match) string {
			var lines []string
			for _, match := range matches {
				lines = append(lines, fmt.Sprintf("#%d (%s) %s", match.Number, map[bool]string{true: "open", false: "closed"}[match.Open], text.Visible(match.Title)))
			}
			return strings.Join(lines, "\n")
		},
		"concerns": func(concerns []item.Concern) string {
			var lines []string
			for _, concern := range concerns {
				lines = append(lines, fmt.Sprintf("%s in %s %s", concern.Kind, concern.Path, concern.Detail))
			}
			return strings.Join(lines, "\n")
		},
		"titles": func(findings []review.Finding) string {
			var lines []string
			for _, finding := range findings {
				lines = append(lines, finding.Path+": "+finding.Title)
			}
			return strings.Join(lines, "\n")
		},
		"patterns": func(patterns []item.Pattern) string {
			var lines []string
			for _, pattern := range patterns {
				lines = append(lines, pattern.Key+": "+text.Line(pattern.Summary, 200))
			}
			return text.Cut(strings.Join(lines, "\n"), maxPromptFile)
		},
		"proposal": func(f review.Finding) string { return review.WithSuggestion(f.Finding) },
		"triage": func(t item.Triage) string {
			if t.Cause == nil {
				return t.Summary
			}
			return fmt.Sprintf("%s\n\nSuspected cause, at %s:%d: %s", t.Summary, t.Cause.Path, t.Cause.Line, t.Cause.Explanation)
		},
	}).ParseFS(builtIn, "prompts/brief.tmpl"))
})

// briefing is what prompts/brief.tmpl is filled from.
type briefing struct {
	flow.Brief
	Stage              config.Stage
	Head, Parent, Base string
	Agreed             []repoFile
	Checks             []string
	// Current is the document being revised, and Template the form of a new one.
	Current, Template string
	// Partial means that Diff is only what changed since the last review.
	Diff           review.Shown
	Partial        bool
	Lens, Question string

	system string
}

type repoFile struct {
	Path, Text string
}

// brief gathers all that a step's calls share. Whatever instructs an agent is
// read from the base branch, so that a change cannot write its own review.
func (r *Runner) brief(ctx context.Context, work flow.Work, rules string) (briefing, error) {
	b := briefing{Brief: work.Brief, Stage: work.Stage, Head: work.Head, Parent: work.Parent, Base: work.Base}
	// People paste logs into issues, credentials and all.
	b.Conversation.Body, b.Conversation.Remarks = r.Scanner.Redact(b.Conversation.Body), slices.Clone(b.Conversation.Remarks)
	for i, remark := range b.Conversation.Remarks {
		b.Conversation.Remarks[i].Text = r.Scanner.Redact(remark.Text)
	}
	files := r.Mirror.FS(ctx, rules)
	instructions, err := readAll(files, slices.Concat(r.Config.Context, []string{".andon/prompts/" + string(work.Stage) + ".md"}))
	if err != nil {
		return b, err
	}
	b.system = builtInText("prompts/common.md") + "\n" + builtInText("prompts/"+string(work.Stage)+".md")
	for _, file := range instructions {
		b.system += fmt.Sprintf("\n# The project's instructions, from %s\n\n%s\n", file.Path, file.Text)
	}
	if b.Agreed, err = readAll(files, work.Brief.Documents); err != nil {
		return b, err
	}
	if work.Stage != config.StageTriage && work.Stage != config.StageLearn {
		rules, err := r.rulesFor(ctx, files, work, b)
		if err != nil {
			return b, err
		}
		if len(rules) > 0 {
			b.system += "\n# Rules from earlier mistakes, which bear on this work\n\n- " + strings.Join(rules, "\n- ") + "\n"
		}
		skills, err := listSkills(files, r.Mirror.FS(ctx, work.Checkout), r.Config.Skills)
		if err != nil {
			return b, err
		}
		if len(skills) > 0 {
			b.system += "\n" + builtInText("prompts/skills.md") + "\n- " + strings.Join(skills, "\n- ") + "\n"
		}
	}
	switch {
	case work.Brief.Document != "":
		b.Template = builtInText("templates/" + string(work.Stage) + ".md")
		if b.Template, err = readOr(files, ".andon/templates/"+string(work.Stage)+".md", b.Template); err != nil {
			return b, err
		}
		b.Current, err = readOr(r.Mirror.FS(ctx, work.Checkout), work.Brief.Document, "")
	case work.Stage == config.StageReview:
		from, err := r.lastReviewed(ctx, work.Brief.Since, work.Base)
		if err != nil {
			return b, err
		}
		diff, err := r.diff(ctx, from, work.Checkout)
		if err != nil {
			return b, err
		}
		b.Diff, b.Partial = diff.Show(), from != work.Base
		// The lenses differ only after the system prompt, so that the provider
		// can cache the diff for all of them.
		change, err := b.fill("change")
		b.system += "\n# The change\n\n" + change
		return b, err
	}
	return b, err
}

// prompt is the part that belongs to one call.
func (b briefing) prompt(l lens) (string, error) {
	switch b.Stage {
	case config.StageTriage, config.StageLearn:
		return b.fill(string(b.Stage))
	case config.StageReview:
		b.Lens, b.Question = l.name, l.question
		return b.fill("review")
	default:
		return b.fill("author")
	}
}

func (b briefing) fill(name string) (string, error) {
	var out strings.Builder
	err := briefs().ExecuteTemplate(&out, name, b)
	return out.String(), err
}

func builtInText(path string) string {
	content, _ := builtIn.ReadFile(path)
	return string(content)
}

// readAll reads the files that exist, and each text once.
func readAll(files fs.FS, paths []string) ([]repoFile, error) {
	var found []repoFile
	for _, path := range paths {
		content, err := readOr(files, strings.TrimPrefix(path, "./"), "")
		if err != nil {
			return nil, err
		}
		if content != "" && !slices.ContainsFunc(found, func(f repoFile) bool { return f.Text == content }) {
			found = append(found, repoFile{Path: path, Text: content})
		}
	}
	return found, nil
}

func readOr(files fs.FS, path, fallback string) (string, error) {
	raw, err := fs.ReadFile(files, path)
	if errors.Is(err, fs.ErrNotExist) {
		return fallback, nil
	} else if err != nil {
		return "", err
	}
	content, err := text.Decode(raw)
	if err != nil {
		return "", fmt.Errorf("read %s: %w", path, err)
	}
	return text.Cut(strings.TrimSpace(content), maxPromptFile), nil
}
