// Package install puts Andon into a repository, checks that it will work there,
// and takes it out again.
package install

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/text"
)

// The files that init writes only on request, or when it translates.
const (
	agentsPath       = "AGENTS.md"
	skillPath        = ".claude/skills/andon/SKILL.md"
	specTemplatePath = ".andon/templates/spec.md"
)

// File is one of Andon's files in a repository.
type File struct {
	Path string
	// Edited means that a person wrote it, or has changed what init wrote.
	Edited bool
}

// Installed lists the workflows that run Andon, its configuration, and the
// other files that init wrote.
func Installed(files fs.FS) []File {
	var found []File
	add := func(path string, onlyIfSealed bool) {
		content, err := readText(files, path)
		if err == nil && (!onlyIfSealed || sealLine().MatchString(content)) {
			found = append(found, File{Path: path, Edited: !isUnedited(content)})
		}
	}
	for _, path := range append(andonPaths(files), config.Path) {
		add(path, false)
	}
	for _, path := range []string{agentsPath, skillPath, specTemplatePath} {
		add(path, true)
	}
	return found
}

func sealLine() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:#|<!--) Written by andon init \(([0-9a-f]{8})\).*\n?`)
}

func sealOf(content string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(content)))
	return fmt.Sprintf("%x", sum[:4])
}

// seal ends a file with a digest of itself, by which an edit shows.
func seal(path, content string) string {
	line := "Written by andon init (" + sealOf(content) + "), which never overwrites your edits."
	if content = strings.TrimSpace(content); strings.HasSuffix(path, ".md") {
		return content + "\n\n<!-- " + line + " -->\n"
	}
	return content + "\n\n# " + line + "\n"
}

func isUnedited(content string) bool {
	line := sealLine()
	match := line.FindStringSubmatch(content)
	return match != nil && match[1] == sealOf(line.ReplaceAllString(content, ""))
}

// maxRepositoryFile is far above any workflow or manifest.
const maxRepositoryFile = 4 << 20

// readText reads a file of the repository, however it was saved.
func readText(files fs.FS, path string) (string, error) {
	info, err := fs.Stat(files, path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxRepositoryFile {
		return "", &config.Error{File: path, Problem: fmt.Sprintf("is not a plain file of at most %d MB; check that it is the right file", maxRepositoryFile>>20)}
	}
	data, err := fs.ReadFile(files, path)
	if err != nil {
		return "", err
	}
	content, err := text.Decode(data)
	if err != nil {
		return "", &config.Error{File: path, Problem: err.Error()}
	}
	return content, nil
}
