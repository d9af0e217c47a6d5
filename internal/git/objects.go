package git

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"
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

// Read gives the content of each object, named by id or as COMMIT:PATH. One
// that is missing, or is a folder, gives nil.
func (r Repo) Read(ctx context.Context, names ...string) ([][]byte, error) {
	contents := make([][]byte, len(names))
	if len(names) == 0 {
		return contents, nil
	}
	var in strings.Builder
	for _, name := range names {
		// A name that spans lines would be taken for two. It is read as missing.
		if !strings.ContainsAny(name, "\r\n") {
			in.WriteString(name)
		}
		in.WriteString("\n")
	}
	out, err := r.run(ctx, call{args: []string{"cat-file", "--batch"}, stdin: []byte(in.String())})
	if err != nil {
		return nil, err
	}
	for i := range names {
		header, rest, _ := bytes.Cut(out, []byte("\n"))
		out = rest
		fields := strings.Fields(string(header))
		if len(fields) != 3 {
			continue
		}
		if size, err := strconv.Atoi(fields[2]); err == nil && size < len(rest) {
			if fields[1] != "tree" {
				contents[i] = rest[:size:size]
			}
			out = rest[size+1:]
		}
	}
	return contents, nil
}

// File is a path and its new content, or a blob and its mode. With neither, the
// path is removed.
type File struct {
	Path       string
	Content    []byte
	Blob, Mode string
}

// CommitFiles makes a commit that differs from parent in the given files. An
// empty parent makes a root commit.
func (r Repo) CommitFiles(ctx context.Context, parent, message string, files ...File) (string, error) {
	// fast-import does in one process what would otherwise take one per object.
	ref := scratchRef()
	name, email := r.author.identity()
	var in bytes.Buffer
	fmt.Fprintf(&in, "commit %s\nmark :1\ncommitter %s <%s> %d +0000\ndata %d\n%s\n", ref, name, email, time.Now().Unix(), len(message), message)
	if parent != "" {
		fmt.Fprintf(&in, "from %s\n", parent)
	}
	for _, file := range files {
		path := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(file.Path) + `"`
		switch {
		case file.Blob != "":
			fmt.Fprintf(&in, "M %s %s %s\n", file.Mode, file.Blob, path)
		case file.Content != nil:
			fmt.Fprintf(&in, "M 100644 inline %s\ndata %d\n%s\n", path, len(file.Content), file.Content)
		default:
			fmt.Fprintf(&in, "D %s\n", path)
		}
	}
	fmt.Fprintf(&in, "\nget-mark :1\nreset %s\n\n", ref)
	out, err := r.run(ctx, call{args: []string{"fast-import", "--quiet"}, stdin: in.Bytes()})
	if err != nil {
		return "", err
	}
	return r.signed(ctx, strings.TrimSpace(string(out)))
}

// TreeWith is a tree, or a commit's tree, with some files changed.
func (r Repo) TreeWith(ctx context.Context, treeish string, files ...File) (string, error) {
	if len(files) > 0 {
		r.author.Key = nil // the carriers are thrown away
		carrier, err := r.Commit(ctx, treeish+"^{tree}", "carrier")
		if err == nil {
			treeish, err = r.CommitFiles(ctx, carrier, "carrier", files...)
		}
		if err != nil {
			return "", err
		}
	}
	return r.line(ctx, "rev-parse", treeish+"^{tree}")
}

func scratchRef() string { return "refs/scratch/" + rand.Text() }

// Commit makes a commit of a tree.
func (r Repo) Commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	out, err := r.run(ctx, call{args: args, stdin: []byte(message)})
	if err != nil {
		return "", err
	}
	return r.signed(ctx, strings.TrimSpace(string(out)))
}

// Trees gives the tree of each commit.
func (r Repo) Trees(ctx context.Context, commits ...string) ([]string, error) {
	args := []string{"rev-parse"}
	for _, commit := range commits {
		args = append(args, commit+"^{tree}")
	}
	out, err := r.line(ctx, args...)
	return strings.Fields(out), err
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
	out, err := r.run(ctx, call{args: []string{"merge-tree", "--stdin", "--allow-unrelated-histories", "--name-only", "--no-messages"}, stdin: []byte(in.String())})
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
	standIn, err := r.Commit(ctx, onto+"^{tree}", "stand-in", parent)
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

// Bundle packs the tips, leaving out all that the bases have.
func (r Repo) Bundle(ctx context.Context, tips, bases []string) ([]byte, error) {
	args := []string{"bundle", "create", "--quiet", "-"}
	var create, remove strings.Builder
	for _, tip := range tips {
		ref := scratchRef()
		args = append(args, ref)
		fmt.Fprintf(&create, "create %s %s\n", ref, tip)
		fmt.Fprintf(&remove, "delete %s\n", ref)
	}
	for _, base := range bases {
		args = append(args, "^"+base)
	}
	if _, err := r.run(ctx, call{args: []string{"update-ref", "--stdin"}, stdin: []byte(create.String())}); err != nil {
		return nil, err
	}
	bundle, err := r.run(ctx, call{args: args})
	if err != nil {
		return nil, err
	}
	_, err = r.run(ctx, call{args: []string{"update-ref", "--stdin"}, stdin: []byte(remove.String())})
	return bundle, err
}

// Unbundle adds a bundle's objects to the repository.
func (r Repo) Unbundle(ctx context.Context, bundle []byte) error {
	_, err := r.run(ctx, call{args: []string{"bundle", "unbundle", "/dev/stdin"}, stdin: bundle})
	return err
}
