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
	// Paths limit it to changes that touch a matching file. One that starts with ! takes files out.
	Paths []string `yaml:"paths"`
	// Asked is the model and effort that its file names.
	Asked config.Lens `yaml:",inline"`
	// Advisory findings never block.
	Advisory bool `yaml:"advisory"`
	// SkipSmallFixes leaves it out of the round after a small fix, unless it has a finding open.
	SkipSmallFixes bool `yaml:"skip_small_fixes"`
	// Reads are files of the base that it judges by. Without any of them it has no work.
	Reads []string `yaml:"reads"`

	// Model and Effort are those that it gets.
	Model, Effort string `yaml:"-"`

	name, question string
}

// lenses is those configured and all of the repository's own, which replace a
// built-in one of the same name.
func (r *Runner) lenses(ctx context.Context, rules string) ([]lens, error) {
	return readLenses(r.Mirror.FS(ctx, rules), r.Config)
}

// OverruledLenses names the files that ask for a model or effort which a server's operator has settled otherwise.
func OverruledLenses(files fs.FS, cfg config.Config) (names []string) {
	if cfg.Pinned == (config.Lens{}) {
		return nil
	}
	lenses, _ := readLenses(files, cfg) // one that cannot be read fails the review, which says why
	for _, l := range lenses {
		if !cfg.LensFor(l.name, l.Asked).Grants(l.Asked) {
			names = append(names, lensFile(l.name))
		}
	}
	return names
}

func lensFile(name string) string { return lensFolder + "/" + name + ".md" }

func readLenses(files fs.FS, cfg config.Config) ([]lens, error) {
	own, err := fs.Glob(files, lensFolder+"/*.md")
	if err != nil {
		return nil, err
	}
	names := slices.Clone(cfg.Review.Lenses)
	for _, file := range own {
		if name := strings.TrimSuffix(path.Base(file), ".md"); !slices.Contains(names, name) && !strings.EqualFold(name, "README") {
			names = append(names, name)
		}
	}
	var lenses []lens
	for _, name := range names {
		file := lensFile(name)
		source, err := readOr(files, file, builtInText("prompts/lenses/"+name+".md"))
		if err != nil {
			return nil, err
		}
		l, err := parseLens(name, source)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		given := cfg.LensFor(name, l.Asked)
		l.Model, l.Effort = given.Model, given.Effort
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
		return l, fmt.Errorf("its front matter is wrong; the keys are paths (a list), model, effort, advisory, skip_small_fixes and reads (a list):\n%w", err)
	}
	l.name, l.question = name, strings.TrimSpace(question)
	switch {
	case strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "":
		return l, fmt.Errorf("%q cannot name a lens; use letters, digits and hyphens", name)
	case l.question == "":
		return l, fmt.Errorf("it asks nothing; write what the %s reviewer should look for, or for a built-in lens's model and effort use review.per_lens", name)
	case l.Asked.Effort != "" && !slices.Contains(config.Efforts(), l.Asked.Effort):
		return l, fmt.Errorf("%q is not an effort; use one of %s", l.Asked.Effort, strings.Join(config.Efforts(), ", "))
	}
	for _, pattern := range l.Paths {
		if !doublestar.ValidatePattern(pattern) {
			return l, fmt.Errorf("%q is not a pattern; write one such as db/** or \"*.sql\"", pattern)
		}
	}
	return l, nil
}

func (l lens) applies(paths []string) bool {
	return len(l.Paths) == 0 || slices.ContainsFunc(paths, l.covers)
}

// covers goes by the last pattern that matches. A list that begins by taking files out starts from all.
func (l lens) covers(name string) bool {
	for _, pattern := range slices.Backward(l.Paths) {
		if pattern, out := strings.CutPrefix(pattern, "!"); config.Matches(pattern, name) {
			return !out
		}
	}
	return strings.HasPrefix(l.Paths[0], "!")
}
