package git_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/test/rig"
)

// The names are those whose order in a tree depends on which is a folder.
func TestTreesAreAsGitMakesThem(t *testing.T) {
	t.Parallel()
	names := []string{"a", "a.b", "a0", "a-", "é \"x\"\n"}
	for _, format := range []string{"sha1", "sha256"} {
		o, random := newOrigin(t, format), rand.New(rand.NewPCG(1, 2))
		m := newMirror(t, o.onDisk())
		commit, blob := m.tip(), o.git("rev-parse", "HEAD:code.txt")
		for range 60 {
			file := git.File{Path: names[random.IntN(len(names))]}
			for range random.IntN(3) {
				file.Path = filepath.Join(file.Path, names[random.IntN(2)])
			}
			if mode := []string{"", "100644", "100755", "120000"}[random.IntN(4)]; mode == "" {
				o.git("rm", "-r", "--force", "--quiet", "--cached", "--ignore-unmatch", "--", file.Path)
			} else {
				file.Blob, file.Mode = blob, mode
				o.git("update-index", "--add", "--replace", "--cacheinfo", mode, blob, file.Path)
			}
			commit = must(m.CommitFiles(t.Context(), commit, "A change\n", file))
			if got, want := must(m.Trees(t.Context(), commit))[0], o.git("write-tree"); got != want {
				t.Fatalf("after %+v the tree is\n%s\nwant\n%s", file, m.git("ls-tree", "-r", got), o.git("ls-tree", "-r", want))
			}
		}
		m.git("fsck", "--strict", commit)
	}
}

func TestWhatGitCannotHoldIsRefused(t *testing.T) {
	t.Parallel()
	m := newMirror(t, newOrigin(t, "sha1").onDisk())
	base := m.tip()
	for _, path := range []string{"", "/a", "a//b", "a/", "../a", "a/./b", ".git/config", "a/.GIT/hooks/x", "a\x00b"} {
		_, err := m.CommitFiles(t.Context(), base, "A change\n", git.File{Path: path, Content: []byte("x")})
		failsWith(t, err, "git cannot hold")
	}
	_, err := m.Commit(t.Context(), base, "A change\n", strings.Repeat("1", 40))
	failsWith(t, err, "there is no commit")
	m.git("fsck", "--strict", must(m.Commit(t.Context(), base, "A\x00 change\n", base, base)))
}

func TestReadsKeepToTheirOwnAnswers(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "sha1")
	files := map[string]string{"empty": "", "a b": "spaced", "dir/file": "nested", "large": strings.Repeat("0123456789", 100_000)}
	o.commit(files)
	m := newMirror(t, o.onDisk())
	tip := m.tip()
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			names, want := []string{"", tip + ":dir", tip + ":no 5", tip + ":two\nlines"}, make([]string, 4)
			for path, content := range files {
				names, want = append(names, tip+":"+path), append(want, content)
			}
			for i, content := range must(m.Read(t.Context(), names...)) {
				equal(t, fmt.Sprintf("%q is as written", names[i]), string(content) == want[i] && (content == nil) == (i < 4), true)
			}
			// Neither a reader that gives up nor a name that git dies of troubles the others.
			ctx, giveUp := context.WithCancel(t.Context())
			go giveUp()
			_, _ = m.Read(ctx, tip+":large", tip+":large")
			_, err := m.Read(t.Context(), tip+":../outside")
			failsWith(t, err, "git cat-file: fatal")
		})
	}
	readers.Wait()

	later := o.commit(map[string]string{"later": "later"})
	equal(t, "a commit before it is fetched", must(m.Read(t.Context(), later))[0] == nil, true)
	m.tip()
	must(rig.Git(m.Dir, "gc", "--quiet"))
	equal(t, "its file once packed", string(must(m.Read(t.Context(), later+":later"))[0]), "later")
}
