package stage

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/goccy/go-yaml"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/text"
)

const lensFolder = ".andon/lenses"

// lens is one reviewer's question: a Markdown file with optional front matter.
type lens struct {
	// Paths limit it to changes that touch a matching file.
	Paths []string `yaml:"paths"`
	Model string   `yaml:"model"`
	// Advisory findings never block.
	Advisory bool `yaml:"advisory"`
	// SkipSmallFixes leaves it out of the round after a small fix, unless it has a finding open.
	SkipSmallFixes bool `yaml:"skip_small_fixes"`
	// Reads are files of the base that it judges by. Without any of them it has no work.
	Reads []string `yaml:"reads"`

	name, question string
}

// lenses is those configured and all of the repository's own, which replace a
// built-in one of the same name.
func (r *Runner) lenses(ctx context.Context, rules string) ([]lens, error) {
	files := r.Mirror.FS(ctx, rules)
	own, err := fs.Glob(files, lensFolder+"/*.md")
	if err != nil {
		return nil, err
	}
	names := slices.Clone(r.Config.Review.Lenses)
	for _, file := range own {
		if name := strings.TrimSuffix(path.Base(file), ".md"); !slices.Contains(names, name) && !strings.EqualFold(name, "README") {
			names = append(names, name)
		}
	}
	var lenses []lens
	for _, name := range names {
		file := lensFolder + "/" + name + ".md"
		source, err := readOr(files, file, builtInText("prompts/lenses/"+name+".md"))
		if err != nil {
			return nil, err
		}
		l, err := parseLens(name, source)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		guides, err := readAll(files, l.Reads)
		if err != nil {
			return nil, err
		}
		for _, guide := range guides {
			l.question += "\n\n## " + guide.Path + "\n\n" + text.Fence("guide", guide.Text)
		}
		if len(l.Reads) == 0 || len(guides) > 0 {
			lenses = append(lenses, l)
		}
	}
	return lenses, nil
}

func parseLens(name, source string) (lens, error) {
	matter, question := text.FrontMatter(source)
	var l lens
	if err := yaml.UnmarshalWithOptions([]byte(matter), &l, yaml.Strict()); err != nil {
		return l, fmt.Errorf("its front matter is wrong; the keys are paths (a list), model, advisory, skip_small_fixes and reads (a list):\n%w", err)
	}
	l.name, l.question = name, strings.TrimSpace(question)
	switch {
	case strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "":
		return l, fmt.Errorf("%q cannot name a lens; use letters, digits and hyphens", name)
	case l.question == "":
		return l, fmt.Errorf("it asks nothing; write what the %s reviewer should look for", name)
	}
	for _, pattern := range l.Paths {
		if !doublestar.ValidatePattern(pattern) {
			return l, fmt.Errorf("%q is not a pattern; write one such as db/** or \"*.sql\"", pattern)
		}
	}
	return l, nil
}

func (l lens) applies(paths []string) bool {
	return len(l.Paths) == 0 || slices.ContainsFunc(l.Paths, func(pattern string) bool {
		return slices.ContainsFunc(paths, func(name string) bool { return config.Matches(pattern, name) })
	})
}
