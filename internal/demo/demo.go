// Package demo is a sample project and a scripted agent, with which the real
// line can run where there is no account, key or network.
package demo

import (
	"context"
	"embed"
	"io/fs"
	"strings"

	"github.com/andon/andon/internal/git"
)

// The demo's issue.
const (
	Title = "Add a --json flag"
	Body  = "`count.sh --json FILE` should print one JSON object, so that other programs can read the counts."
)

//go:embed all:sample
var sample embed.FS

// Create makes the sample project's repository in dir.
func Create(ctx context.Context, dir string, environ []string) error {
	var files []git.File
	err := fs.WalkDir(sample, "sample", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := sample.ReadFile(path)
		files = append(files, git.File{Path: strings.TrimPrefix(path, "sample/"), Content: content})
		return err
	})
	if err != nil {
		return err
	}
	return git.Create(ctx, dir, "main", "feat: count lines and words\n", files, environ)
}
