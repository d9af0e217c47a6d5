package install

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/verify"
)

// InitOptions say what init is asked for.
type InitOptions struct {
	Checkout app.Checkout
	// Action is the Action's location as the user gave it, and Stamped that of this release.
	Action, Stamped string
	// App has Andon act as a GitHub App.
	App bool
	// Accept decides on a file that is only offered. First is false where Andon is installed already.
	Accept func(question string, first bool) bool
}

// Write is what init does with one file.
type Write struct {
	Path    string `json:"path"`
	Outcome string `json:"outcome"`
	// Content is empty where the file is left as it is.
	Content string `json:"content,omitempty"`
}

// The outcomes of a Write. Kept means that the file is a person's.
const (
	Created   = "created"
	Updated   = "updated"
	Unchanged = "unchanged"
	Kept      = "kept"
)

// Setup is what init finds and would do. Nothing is written until Apply.
type Setup struct {
	Forge      string       `json:"forge"`
	Files      []Write      `json:"files"`
	Toolchains []string     `json:"toolchains,omitempty"`
	Checks     []string     `json:"checks,omitempty"`
	CI         []string     `json:"ci,omitempty"`
	Sweeps     int          `json:"sweeps_a_month,omitempty"`
	Secrets    []string     `json:"secrets,omitempty"`
	Translated *Translation `json:"translated,omitempty"`
	// Drift is that of a workflow which init leaves to its editor.
	Drift []Difference `json:"drift,omitempty"`
	Notes []string     `json:"notes,omitempty"`
	App   *CreatedApp  `json:"app,omitempty"`

	*project
	options InitOptions
	chosen  choices
	// known are the secrets that the repository has already, by its workflows.
	known []string
}

// Prepare reads the repository. It needs no token, and makes no request.
func Prepare(root *os.Root, o InitOptions) (*Setup, error) {
	p, err := readProject(root.FS(), o.Checkout.Forge == app.Gitea)
	if err != nil {
		return nil, err
	}
	s := &Setup{Forge: o.Checkout.Forge, project: p, options: o}
	_, installed := p.installed()
	first := !installed && p.source.Name == ""
	if !installed {
		if s.Translated, err = p.translate(); err != nil {
			return nil, err
		}
	}
	if err := s.planConfig(); err != nil {
		return nil, err
	}
	if s.Forge != app.Local {
		if err := s.planWorkflow(); err != nil {
			return nil, err
		}
	}
	return s, s.planOffers(first)
}

// plan never replaces a file that a person wrote or changed.
func (s *Setup) plan(name, content string) {
	w := Write{Path: name, Outcome: Updated, Content: seal(name, content)}
	switch old, _ := readText(s.files, name); {
	case !s.exists(name):
		w.Outcome = Created
	case !isUnedited(old):
		w = Write{Path: name, Outcome: Kept}
	case old == w.Content:
		w = Write{Path: name, Outcome: Unchanged}
	}
	s.Files = append(s.Files, w)
}

func (p *project) exists(name string) bool {
	_, err := fs.Lstat(p.files, name)
	return err == nil
}

// planConfig writes the configuration once. From then on it is the user's.
func (s *Setup) planConfig() error {
	if s.exists(config.Path) {
		s.Files = append(s.Files, Write{Path: config.Path, Outcome: Kept})
		if s.Translated != nil {
			s.Translated.withhold()
		}
	} else {
		var settings pairs
		if s.Translated != nil {
			settings = s.Translated.settings
			if s.Translated.specTemplate != "" {
				s.plan(specTemplatePath, s.Translated.specTemplate)
			}
		}
		content := "# Andon reads this file from the default branch. Every key is optional.\n" + s.withChecks(settings).nested()
		if err := s.configure(content); err != nil {
			return err
		}
		s.plan(config.Path, content)
	}
	if s.Checks = verify.Discover(s.files, s.config).Checks; len(s.Checks) == 0 {
		s.Notes = append(s.Notes, "No tests were found, so changes would be reviewed but not checked. Name your checks under verify.commands in "+config.Path+".")
	}
	return nil
}

// withChecks writes the discovered checks out, where that changes nothing else.
func (s *Setup) withChecks(settings pairs) pairs {
	found, pinned := verify.Discover(s.files, config.Default()), config.Default()
	if settings.get("verify.commands") != "" || len(found.Checks) == 0 {
		return settings
	}
	// Named checks have everything installed, also tooling that discovery leaves out.
	pinned.Verify.Commands = found.Checks
	if !slices.Equal(verify.Discover(s.files, pinned).Setup, found.Setup) {
		if len(found.Setup) == 0 {
			return settings
		}
		settings.add("setup.commands", blockList(found.Setup))
	}
	settings.add("verify.commands", blockList(found.Checks))
	return settings
}

func (s *Setup) planOffers(first bool) error {
	if !slices.ContainsFunc(append([]string{agentsPath}, s.config.Context...), s.exists) && s.options.Accept("Add a starter AGENTS.md, which every agent is given?", first) {
		content, err := fill("agents.md", verify.Discover(s.files, s.config))
		if err != nil {
			return err
		}
		s.plan(agentsPath, content)
	}
	if s.exists(skillPath) || s.options.Accept("Add a skill that teaches your coding assistant to operate Andon?", first) {
		content, err := fill("skill.md", struct {
			Flag, Trigger, Prefix string
			Hosted                bool
		}{s.flag(), s.config.Trigger.Label, s.config.Labels.Prefix, s.Forge != app.Local})
		if err != nil {
			return err
		}
		s.plan(skillPath, content)
	}
	return nil
}

// Apply writes the files, each whole or not at all, and none outside the repository.
func (s *Setup) Apply(root *os.Root) error {
	for _, w := range s.Files {
		if w.Content == "" {
			continue
		}
		err := root.MkdirAll(path.Dir(w.Path), 0o755)
		if err == nil {
			err = renameio.WriteFile(w.Path, []byte(w.Content), 0o644, renameio.WithRoot(root))
		}
		if err != nil {
			return fmt.Errorf("write %s: %w; mend that, and run andon init again", w.Path, err)
		}
	}
	return nil
}
