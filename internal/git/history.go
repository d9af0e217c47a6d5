package git

import (
	"context"
	"fmt"
	"strings"
)

// Refs maps each ref under the prefixes to its commit.
func (r Repo) Refs(ctx context.Context, prefixes ...string) (map[string]string, error) {
	out, err := r.line(ctx, append([]string{"for-each-ref", "--format=%(refname) %(objectname)"}, prefixes...)...)
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		name, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs[name] = commit
	}
	return refs, err
}

// Messages is the messages of the commits that to has and from lacks, oldest first.
func (r Repo) Messages(ctx context.Context, from, to string) (string, error) {
	return r.line(ctx, "log", "--reverse", "--no-merges", "--max-count=100", "--format=%B", from+".."+to)
}

// Touching lists the first few commits after from, on the way to to, that change a path.
func (r Repo) Touching(ctx context.Context, from, to, path string) ([]string, error) {
	out, err := r.line(ctx, "rev-list", "--first-parent", "--reverse", from+".."+to, "--", path)
	commits := strings.Fields(out)
	return commits[:min(len(commits), 20)], err
}

// IsAncestor reports whether ancestor is commit or is in its history.
func (r Repo) IsAncestor(ctx context.Context, ancestor, commit string) (bool, error) {
	_, err := r.line(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	if exitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// MergeBase is the latest commit that both have, or "" if they share none.
func (r Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	base, err := r.line(ctx, "merge-base", a, b)
	if exitCode(err) == 1 {
		return "", nil
	}
	return base, err
}

// MergeTree merges two commits without a checkout. If files conflict it lists
// them, and the tree has conflict markers.
func (r Repo) MergeTree(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	out, err := r.run(ctx, call{args: []string{"merge-tree", "--write-tree", "--allow-unrelated-histories", "--name-only", "--no-messages", "-z", ours, theirs}})
	fields := splitNul(out)
	switch {
	case len(fields) > 0 && (err == nil || exitCode(err) == 1):
		return fields[0], fields[1:], nil
	case exitCode(err) == 129:
		return "", nil, fmt.Errorf("merging needs git 2.39 or later; upgrade git (%w)", err)
	}
	return "", nil, err
}

// Conflicting says of each pair of commits whether merging them would conflict.
func (r Repo) Conflicting(ctx context.Context, pairs [][2]string) ([]bool, error) {
	conflicting := make([]bool, len(pairs))
	if len(pairs) == 0 {
		return conflicting, nil
	}
	var in strings.Builder
	for _, pair := range pairs {
		in.WriteString(pair[0] + " " + pair[1] + "\n")
	}
	out, err := r.run(ctx, call{args: []string{"merge-tree", "--stdin", "--allow-unrelated-histories", "--name-only", "--no-messages"}, stdin: strings.NewReader(in.String())})
	for i, merge := range strings.Split(string(out), "\x00\x00") {
		if i < len(pairs) {
			conflicting[i] = strings.HasPrefix(merge, "0\x00")
		}
	}
	return conflicting, err
}

// Rebase applies the change from parent to commit onto another commit. It
// gives "" if the change does not apply cleanly.
func (r Repo) Rebase(ctx context.Context, parent, commit, onto string) (string, error) {
	// A stand-in child of parent makes parent the merge base, whatever onto's history.
	standIn, err := r.Commit(ctx, onto, "stand-in", parent)
	if err != nil {
		return "", err
	}
	tree, conflicts, err := r.MergeTree(ctx, standIn, commit)
	if err != nil || len(conflicts) > 0 {
		return "", err
	}
	message, err := r.line(ctx, "log", "-1", "--format=%B", commit)
	if err != nil {
		return "", err
	}
	return r.Commit(ctx, tree, message+"\n", onto)
}
