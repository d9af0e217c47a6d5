package git

import (
	"bytes"
	"context"
	"encoding/hex"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/git-lfs/gitobj/v2"
)

// FS is a read-only view of a commit's files. Folders are listed when first needed.
func (r Repo) FS(ctx context.Context, commit string) fs.FS {
	return &treeFS{ctx: ctx, repo: r, root: entry{name: ".", mode: fs.ModeDir, id: commit}}
}

type treeFS struct {
	ctx  context.Context
	repo Repo
	root entry
}

// Same reports whether two of FS's file systems have the same file or folder at name.
func Same(a, b fs.FS, name string) bool {
	one, _ := fs.Stat(a, name)
	other, _ := fs.Stat(b, name)
	return one != nil && other != nil && one.(entry).id == other.(entry).id
}

// Paths lists every file of a commit.
func (r Repo) Paths(ctx context.Context, commit string) ([]string, error) {
	out, err := r.run(ctx, call{args: []string{"ls-tree", "-r", "-z", "--name-only", commit}})
	return splitNul(out), err
}

// LinkTargets lists what the symbolic links at or under some paths lead to.
func (r Repo) LinkTargets(ctx context.Context, commit string, paths ...string) ([]string, error) {
	var targets []string
	for range maxLinks {
		if len(paths) == 0 {
			break
		}
		out, err := r.run(ctx, call{args: append([]string{"ls-tree", "-r", "-z", commit, "--"}, paths...)})
		if err != nil {
			return nil, err
		}
		paths = nil
		for _, line := range splitNul(out) {
			meta, name, _ := strings.Cut(line, "\t")
			if !strings.HasPrefix(meta, "120000 ") {
				continue
			}
			target, err := r.Read(ctx, strings.Fields(meta)[2])
			if err != nil {
				return nil, err
			}
			if to := path.Join(path.Dir(name), string(target[0])); fs.ValidPath(to) && to != "." && !path.IsAbs(string(target[0])) {
				paths, targets = append(paths, to), append(targets, to)
			}
		}
	}
	return targets, nil
}

// maxLinks bounds a chain of symbolic links, such as CLAUDE.md to AGENTS.md.
const maxLinks = 8

func (t *treeFS) Open(name string) (fs.File, error) {
	found, err := t.find(name, maxLinks)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &treeFile{fs: t, entry: found}, nil
}

func (t *treeFS) find(name string, links int) (entry, error) {
	if name == "." {
		return t.root, nil
	}
	if !fs.ValidPath(name) || links == 0 {
		return entry{}, fs.ErrNotExist
	}
	parent, err := t.find(path.Dir(name), links)
	if err != nil {
		return entry{}, err
	}
	entries, err := t.list(parent)
	if err != nil {
		return entry{}, err
	}
	at := slices.IndexFunc(entries, func(e entry) bool { return e.name == path.Base(name) })
	if at < 0 {
		return entry{}, fs.ErrNotExist
	}
	if entries[at].mode != fs.ModeSymlink {
		return entries[at], nil
	}
	target, err := t.repo.Read(t.ctx, entries[at].id)
	if err != nil {
		return entry{}, err
	}
	return t.find(path.Join(path.Dir(name), string(target[0])), links-1)
}

func (t *treeFS) list(dir entry) ([]entry, error) {
	if entries, ok := t.repo.listings.get(dir.id); ok || !dir.IsDir() {
		return entries, nil
	}
	stored, err := t.repo.entries(t.ctx, dir.id)
	if err != nil {
		return nil, err
	}
	stored = slices.DeleteFunc(stored, func(e *gitobj.TreeEntry) bool { return e.Filemode == modeSubmodule })
	ids := make([]string, len(stored))
	for i, e := range stored {
		ids[i] = hex.EncodeToString(e.Oid)
	}
	objects, err := t.repo.ask(t.ctx, askInfo, ids...)
	if err != nil {
		return nil, err
	}
	entries := make([]entry, len(stored))
	for i, e := range stored {
		mode := map[int32]fs.FileMode{modeFolder: fs.ModeDir, modeLink: fs.ModeSymlink}[e.Filemode]
		entries[i] = entry{name: e.Name, mode: mode, id: ids[i], size: int64(objects[i].size)}
	}
	t.repo.listings.put(dir.id, entries)
	return entries, nil
}

// listings remembers folders by their ids, since every stage reads the same few.
type listings struct {
	mu   sync.Mutex
	byID map[string][]entry
}

const maxListings = 64

func (l *listings) get(id string) (entries []entry, ok bool) {
	if l != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		entries, ok = l.byID[id]
	}
	return entries, ok
}

func (l *listings) put(id string, entries []entry) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byID == nil || len(l.byID) == maxListings {
		l.byID = map[string][]entry{}
	}
	l.byID[id] = entries
}

type entry struct {
	name, id string
	mode     fs.FileMode
	size     int64
}

func (e entry) Name() string       { return e.name }
func (e entry) Size() int64        { return e.size }
func (e entry) Mode() fs.FileMode  { return e.mode }
func (e entry) ModTime() time.Time { return time.Time{} }
func (e entry) IsDir() bool        { return e.mode.IsDir() }
func (e entry) Sys() any           { return nil }

type treeFile struct {
	fs      *treeFS
	entry   entry
	content io.Reader
	listed  int
}

func (f *treeFile) Stat() (fs.FileInfo, error) { return f.entry, nil }
func (f *treeFile) Close() error               { return nil }

func (f *treeFile) Read(p []byte) (int, error) {
	if f.content == nil {
		contents, err := f.fs.repo.Read(f.fs.ctx, f.entry.id)
		if err != nil {
			return 0, err
		}
		f.content = bytes.NewReader(contents[0])
	}
	return f.content.Read(p)
}

func (f *treeFile) ReadDir(n int) ([]fs.DirEntry, error) {
	entries, err := f.fs.list(f.entry)
	entries = entries[min(f.listed, len(entries)):]
	if n > 0 && len(entries) == 0 && err == nil {
		return nil, io.EOF
	}
	if n > 0 {
		entries = entries[:min(n, len(entries))]
	}
	f.listed += len(entries)
	listing := make([]fs.DirEntry, len(entries))
	for i, e := range entries {
		listing[i] = fs.FileInfoToDirEntry(e)
	}
	return listing, err
}
