package git

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/git-lfs/gitobj/v2"
)

const (
	modeFile      = 0o100644
	modeLink      = 0o120000
	modeFolder    = 0o040000
	modeSubmodule = 0o160000
)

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
	tree, err := r.TreeWith(ctx, parent, files...)
	switch {
	case err != nil:
		return "", err
	case parent == "":
		return r.Commit(ctx, tree, message)
	}
	return r.Commit(ctx, tree, message, parent)
}

// Commit makes a commit of a tree, or of another commit's tree.
func (r Repo) Commit(ctx context.Context, treeish, message string, parents ...string) (string, error) {
	tree, err := r.Trees(ctx, treeish)
	if err == nil {
		parents, err = r.peel(ctx, "commit", parents...)
	}
	if err != nil {
		return "", err
	}
	headers := strings.Join(append([]string{"tree " + tree[0]}, slices.Compact(parents)...), "\nparent ") + "\n"
	name, email := r.author.identity()
	now := time.Now()
	headers += fmt.Sprintf("author %[1]s <%[2]s> %[3]d %[4]s\ncommitter %[1]s <%[2]s> %[3]d %[4]s\n", name, email, now.Unix(), now.Format("-0700"))
	// Git would refuse a commit with a NUL in it.
	body := "\n" + strings.ReplaceAll(message, "\x00", "")
	signature, err := r.signature(headers + body)
	if err != nil {
		return "", err
	}
	id, err := r.store(gitobj.CommitObjectType, []byte(headers+signature+body))
	return hex.EncodeToString(id), err
}

// TreeWith is a tree, or a commit's tree, with some files changed. "" is the empty tree.
func (r Repo) TreeWith(ctx context.Context, treeish string, files ...File) (string, error) {
	entries, err := r.edited(ctx, treeish, files)
	if err != nil {
		return "", err
	}
	id, err := r.storeTree(entries)
	return hex.EncodeToString(id), err
}

// edited is the entries of a folder once the files, whose paths start there, are changed.
func (r Repo) edited(ctx context.Context, treeish string, files []File) ([]*gitobj.TreeEntry, error) {
	before, err := r.entries(ctx, treeish)
	if err != nil {
		return nil, err
	}
	entries, below := map[string]*gitobj.TreeEntry{}, map[string][]File{}
	for _, entry := range before {
		entries[entry.Name] = entry
	}
	for _, file := range files {
		name, rest, nested := strings.Cut(file.Path, "/")
		switch {
		case name == "", name == ".", name == "..", strings.EqualFold(name, ".git"), strings.Contains(name, "\x00"):
			return nil, fmt.Errorf("git cannot hold a file or folder named %q", name)
		case nested:
			file.Path = rest
			below[name] = append(below[name], file)
		case file.Blob == "" && file.Content == nil:
			delete(entries, name)
		default:
			if entries[name], err = r.storeFile(file); err != nil {
				return nil, err
			}
		}
	}
	for name, files := range below {
		var folder string
		if entry := entries[name]; entry != nil && entry.Filemode == modeFolder {
			folder = hex.EncodeToString(entry.Oid)
			delete(entries, name)
		}
		inside, err := r.edited(ctx, folder, files)
		if err == nil && len(inside) > 0 {
			entries[name] = &gitobj.TreeEntry{Name: name, Filemode: modeFolder}
			entries[name].Oid, err = r.storeTree(inside)
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.Collect(maps.Values(entries)), nil
}

// entries lists a tree, or a commit's tree. "" has none.
func (r Repo) entries(ctx context.Context, treeish string) ([]*gitobj.TreeEntry, error) {
	if treeish == "" {
		return nil, nil
	}
	found, err := r.ask(ctx, askContents, treeish+"^{tree}")
	if err != nil {
		return nil, err
	} else if found[0].id == "" {
		return nil, absent("tree", treeish)
	}
	var tree gitobj.Tree
	_, err = tree.Decode(r.hash(), bytes.NewReader(found[0].content), int64(found[0].size))
	return tree.Entries, err
}

func (r Repo) storeFile(file File) (entry *gitobj.TreeEntry, err error) {
	entry = &gitobj.TreeEntry{Name: file.Path, Filemode: modeFile}
	if file.Blob == "" {
		entry.Oid, err = r.store(gitobj.BlobObjectType, file.Content)
		return entry, err
	}
	mode, badMode := strconv.ParseInt(file.Mode, 8, 32)
	entry.Filemode = int32(mode)
	entry.Oid, err = hex.DecodeString(file.Blob)
	return entry, errors.Join(badMode, err)
}

func (r Repo) storeTree(entries []*gitobj.TreeEntry) ([]byte, error) {
	sort.Sort(gitobj.SubtreeOrder(entries))
	var content bytes.Buffer
	if _, err := (&gitobj.Tree{Entries: entries}).Encode(&content); err != nil {
		return nil, err
	}
	return r.store(gitobj.TreeObjectType, content.Bytes())
}

// compressors are kept, since making one costs more than most objects do.
var compressors = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}

// store writes a loose object. Every push has several, and git would take a process for each.
func (r Repo) store(kind gitobj.ObjectType, content []byte) ([]byte, error) {
	file, err := os.CreateTemp(r.Objects(), "tmp_obj_")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	sum, compressed := r.hash(), compressors.Get().(*zlib.Writer)
	defer compressors.Put(compressed)
	compressed.Reset(file)
	_, err = fmt.Fprintf(io.MultiWriter(sum, compressed), "%s %d\x00%s", kind, len(content), content)
	if err := errors.Join(err, compressed.Close(), file.Chmod(0o444), file.Close()); err != nil {
		return nil, err
	}
	id := sum.Sum(nil)
	folder := filepath.Join(r.Objects(), hex.EncodeToString(id[:1]))
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	return id, os.Rename(file.Name(), filepath.Join(folder, hex.EncodeToString(id[1:])))
}

// Objects is the folder of the objects, which a worktree's .git borrows.
func (r Repo) Objects() string { return filepath.Join(r.Dir, "objects") }

func (r Repo) hash() hash.Hash {
	if r.ObjectFormat == "sha256" {
		return sha256.New()
	}
	return sha1.New()
}
