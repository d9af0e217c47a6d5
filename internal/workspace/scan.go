package workspace

import (
	"bytes"
	"context"
	"slices"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/secret"
)

// scanBatch bounds how many files are in memory at once.
const scanBatch = 256

// leaking finds the paths to which the tree adds a secret.
func (c *Checkout) leaking(ctx context.Context, scanner *secret.Scanner, tree string) (map[string]bool, error) {
	changes, err := c.mirror.Changes(ctx, c.commit, tree)
	if err != nil {
		return nil, err
	}
	// A file that was only moved or copied adds nothing that was not there.
	known := map[string]bool{"": true}
	for _, change := range changes {
		known[change.OldBlob] = true
	}
	leaking := map[string]bool{}
	var removed []string
	for _, change := range changes {
		if change.NewBlob == "" {
			removed = append(removed, change.OldBlob)
		}
		if change.OldBlob == "" && scanner.Redact(change.Path) != change.Path {
			leaking[change.Path] = true
		}
	}
	changes = slices.DeleteFunc(changes, func(change git.Change) bool { return known[change.NewBlob] })
	for batch := range slices.Chunk(changes, scanBatch) {
		var blobs []string
		for _, change := range batch {
			blobs = append(blobs, change.OldBlob, change.NewBlob)
		}
		contents, err := c.mirror.Read(ctx, blobs...)
		if err != nil {
			return nil, err
		}
		for i, change := range batch {
			added := addedLines(contents[2*i], contents[2*i+1])
			if len(scanner.Find(change.Path, added)) == 0 {
				continue
			}
			// It may have moved here from a file that the change removes.
			sources, err := c.mirror.Read(ctx, removed...)
			if err != nil {
				return nil, err
			}
			if len(scanner.Find(change.Path, addedLines(bytes.Join(sources, []byte("\n")), added))) > 0 {
				leaking[change.Path] = true
			}
		}
	}
	return leaking, nil
}

// addedLines is the lines of after that before does not have.
func addedLines(before, after []byte) []byte {
	old := map[string]bool{}
	for line := range bytes.Lines(before) {
		old[string(bytes.TrimSpace(line))] = true
	}
	var added []byte
	for line := range bytes.Lines(after) {
		if !old[string(bytes.TrimSpace(line))] {
			added = append(added, line...)
		}
	}
	return added
}
