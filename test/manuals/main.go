// Manuals writes a release's man pages and shell completions into a folder. It is
// a program of its own so that Andon does not carry a Markdown-to-roff converter.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra/doc"

	"github.com/andon/andon/internal/cli"
)

func main() {
	date, err := time.Parse(time.RFC3339, os.Getenv("SOURCE_DATE"))
	if err != nil || len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: SOURCE_DATE=2027-01-02T15:04:05Z manuals FOLDER VERSION")
		os.Exit(2)
	}
	if err := write(os.Args[1], os.Args[2], date); err != nil {
		fmt.Fprintln(os.Stderr, "manuals:", err)
		os.Exit(1)
	}
}

func write(dir, version string, date time.Time) error {
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	if err := errors.Join(os.RemoveAll(man), os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		return err
	}
	root := cli.Commands()
	root.DisableAutoGenTag = true
	return errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Date: &date, Source: "Andon " + version, Manual: "Andon Manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "andon.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_andon")),
		root.GenFishCompletionFile(filepath.Join(completions, "andon.fish"), true),
	)
}
