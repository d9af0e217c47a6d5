// Package docs holds the manual to the program: its commands are run, its
// configuration is parsed, and its links are followed.
package docs

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/evals"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

type page struct {
	path, prose string
	// blocks are the code blocks, by language.
	blocks map[string][]string
}

func read(t *testing.T, path string) page {
	source, err := os.ReadFile(filepath.Join(tools.Root(), path))
	rig.Check(t, err)
	p := page{path: path, blocks: map[string][]string{}}
	var block strings.Builder
	for line, prose := range text.Prose(string(source)) {
		if prose {
			p.prose += line
			continue
		}
		if block.WriteString(line); strings.TrimSpace(line) == "```" && block.Len() > len(line) {
			fence, body, _ := strings.Cut(strings.TrimSuffix(block.String(), line), "\n")
			language := strings.Trim(fence, "` ")
			p.blocks[language] = append(p.blocks[language], body)
			block.Reset()
		}
	}
	return p
}

func pages(t *testing.T) []page {
	var all []page
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, err := filepath.Glob(filepath.Join(tools.Root(), pattern))
		rig.Check(t, err)
		for _, path := range paths {
			relative, err := filepath.Rel(tools.Root(), path)
			rig.Check(t, err)
			all = append(all, read(t, relative))
		}
	}
	return all
}

func (p page) matches(pattern string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(p.prose, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestLinksLead(t *testing.T) {
	listed := read(t, "README.md").matches(`\]\((docs/[^)#]+)`)
	for _, p := range pages(t) {
		if strings.HasPrefix(p.path, "docs/") && !slices.Contains(listed, p.path) {
			t.Errorf("the README does not link to %s", p.path)
		}
		for _, link := range p.matches(`\]\(([^):\s]+)\)`) {
			file, anchor, _ := strings.Cut(link, "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			if _, err := os.Stat(filepath.Join(tools.Root(), target)); err != nil {
				t.Errorf("%s: %v", p.path, err)
			} else if anchor != "" && !slices.ContainsFunc(read(t, target).matches(`(?m)^#+ (.*)`), func(heading string) bool {
				return anchor == strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
			}) {
				t.Errorf("%s: %s has no heading #%s", p.path, target, anchor)
			}
		}
	}
}

func TestConfigurationParses(t *testing.T) {
	for _, p := range pages(t) {
		for _, block := range p.blocks["yaml"] {
			// Parts of workflows are linted in test/setup.
			if regexp.MustCompile(`(?m)^[ -]*(uses|with|jobs|permissions):`).MatchString(block) {
				continue
			}
			if _, err := config.Parse(config.Source{Name: p.path, Data: []byte(block)}); err != nil {
				t.Error(err)
			}
		}
		for _, key := range p.matches("`([a-z_]+(?:\\.[a-z_]+)+)[`:]") {
			if section, _, _ := strings.Cut(key, "."); isKey(section) && !isKey(key) && !regexp.MustCompile(`\.(md|yml|json|sh|go)$`).MatchString(key) {
				t.Errorf("%s: there is no key %s", p.path, key)
			}
		}
	}
	if c := evals.Parse("", []byte(read(t, "docs/learning.md").blocks["markdown"][0])); c.Fault != "" || !c.Absent || !c.Pattern().MatchString("console.log(1)") {
		t.Errorf("the sample eval reads as %+v", c)
	}
}

func isKey(path string) bool {
	section := reflect.TypeFor[config.Config]()
	for name := range strings.SplitSeq(path, ".") {
		if section.Kind() != reflect.Struct {
			return false
		}
		keys := config.Keys(section)
		at := slices.IndexFunc(keys, func(k config.Key) bool { return k.Name == name })
		if at < 0 {
			return false
		}
		section = keys[at].Type
	}
	return true
}

func TestCommandsInProseExist(t *testing.T) {
	helps := map[string]string{}
	help := func(command string) string {
		if _, known := helps[command]; !known {
			cmd := exec.Command(tools.Andon(t), command, "--help")
			cmd.Env = tools.Env(t)
			out, _ := cmd.Output()
			helps[command] = string(out)
		}
		return helps[command]
	}
	for _, p := range pages(t) {
		for _, span := range p.matches("`andon ([a-z][^`]*)`") {
			command := regexp.MustCompile(`^[a-z]+`).FindString(span)
			if help(command) == "" {
				t.Errorf("%s: there is no command %s", p.path, command)
			}
			for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(regexp.MustCompile(`"[^"]*"`).ReplaceAllString(span, ""), -1) {
				if !strings.Contains(help(command), flag+" ") {
					t.Errorf("%s: andon %s has no flag %s", p.path, command, flag)
				}
			}
		}
		for _, verb := range p.matches("`/andon ([a-z]+)") {
			if !slices.Contains(append(flow.Verbs(), "fix", "retry"), item.Verb(verb)) {
				t.Errorf("%s: there is no command /andon %s", p.path, verb)
			}
		}
	}
}
