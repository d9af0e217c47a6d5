package stage

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/text"
)

const (
	skillFile = "SKILL.md"
	// operatorSkill is the one that init writes. It is for a person's assistant.
	operatorSkill = "andon"
	// Every call pays for the list.
	maxSkills, maxSkillDescription = 100, 1024
)

// These read front matter by line, since descriptions with a bare colon are common, and are not YAML.
var (
	skillDescription = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^description:[ \t]*(?:[>|][+-]?)?(.*(?:\n+[ \t].*)*)`)
	})
	skillForPeople = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?mi)^disable-model-invocation:\s*["']?true`)
	})
)

// listSkills gives each skill's file and what it is for. An agent reads a skill in its
// checkout, so one that is not there as the base has it is left out.
func listSkills(base, checkout fs.FS, folders []string) ([]string, error) {
	found, err := skillFolders(base, folders)
	if err != nil {
		return nil, err
	}
	names := []string{operatorSkill}
	var listed []string
	for _, folder := range found {
		file := path.Join(folder, skillFile)
		if len(listed) == maxSkills || slices.Contains(names, path.Base(folder)) || !git.Same(base, checkout, folder) || !git.Same(base, checkout, file) {
			continue
		}
		raw, err := fs.ReadFile(base, file)
		if err != nil {
			return nil, err
		}
		// One that is not text has no purpose to show. Nobody named it, so it must not stop the work.
		source, _ := text.Decode(raw)
		if purpose := skillPurpose(source); purpose != "" {
			names, listed = append(names, path.Base(folder)), append(listed, "`"+file+"`: "+purpose)
		}
	}
	return listed, nil
}

// skillFolders are the places where a skill could be: each folder, and all that is in it.
func skillFolders(files fs.FS, folders []string) ([]string, error) {
	var found []string
	for _, folder := range folders {
		folder = strings.TrimSuffix(path.Clean(folder), "/"+skillFile)
		entries, err := fs.ReadDir(files, folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		found = append(found, folder)
		for _, entry := range entries {
			found = append(found, path.Join(folder, entry.Name()))
		}
	}
	return found, nil
}

// skillPurpose is "" for a skill that only a person may start.
func skillPurpose(source string) string {
	matter, body := text.FrontMatter(source)
	if skillForPeople().MatchString(matter) {
		return ""
	}
	var description string
	if match := skillDescription().FindStringSubmatch(matter); match != nil {
		description = strings.Trim(strings.TrimSpace(match[1]), `"'`)
	}
	heading, _, _ := strings.Cut(strings.TrimLeft(body, "# \n"), "\n")
	return text.Line(cmp.Or(description, heading), maxSkillDescription)
}
