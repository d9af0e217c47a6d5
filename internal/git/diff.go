package git

import (
	"context"
	"strings"
)

// Change is one path that differs between two trees. A rename is a removal
// and an addition. A side that has no file, or a submodule, has no blob.
type Change struct {
	Path             string
	OldBlob, NewBlob string
	NewMode          string
}

// Changes lists every path that differs, however many there are.
func (r Repo) Changes(ctx context.Context, from, to string) ([]Change, error) {
	out, err := r.run(ctx, call{args: []string{"diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to}})
	if err != nil {
		return nil, err
	}
	blob := func(mode, id string) string {
		if strings.HasSuffix(mode, "000000") || strings.HasSuffix(mode, "160000") {
			return ""
		}
		return id
	}
	var changes []Change
	for fields := splitNul(out); len(fields) >= 2; fields = fields[2:] {
		meta := strings.Fields(fields[0])
		changes = append(changes, Change{Path: fields[1], OldBlob: blob(meta[0], meta[2]), NewBlob: blob(meta[1], meta[3]), NewMode: meta[1]})
	}
	return changes, nil
}

// Patch is a diff that git apply takes, binary files and all.
func (r Repo) Patch(ctx context.Context, from, to string) ([]byte, error) {
	return r.run(ctx, call{args: []string{"diff-tree", "-p", "-M", "--binary", "--no-ext-diff", "--no-textconv", from, to}})
}

// Diff is the unified diff between two commits.
func (r Repo) Diff(ctx context.Context, from, to string) ([]byte, error) {
	return r.run(ctx, call{args: []string{"diff-tree", "-p", "-M", "--no-ext-diff", "--no-textconv", from, to}})
}
