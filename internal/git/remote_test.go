package git_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// many files make a pack that is kept whole, and that takes several packets.
func many(version string) map[string]string {
	files := map[string]string{}
	for i := range 150 {
		var content strings.Builder
		for line := range 100 {
			fmt.Fprintln(&content, (i*100+line)*2654435761%1000003)
		}
		files[fmt.Sprint("many/", i)] = content.String() + version
	}
	return files
}

func TestFetchFollowsTheRemote(t *testing.T) {
	eachWay(t, func(t *testing.T, o *origin, remote forge.Remote) {
		m := newMirror(t, remote)
		// The second is sent as differences from the first.
		for _, files := range []map[string]string{many("1"), many("2"), {"few.txt": "few"}} {
			want := o.commit(files)
			equal(t, "the tip", m.tip(), want)
		}
		o.git("commit", "--quiet", "--amend", "--message", "Rewritten")
		equal(t, "the tip once rewritten", m.tip(), o.git("rev-parse", "HEAD"))

		o.git("branch", "work/a")
		must(m.Fetch(t.Context(), "refs/heads/work/*"))
		o.git("branch", "--move", "work/a", "work/a/b")
		refs := must(m.Fetch(t.Context(), "refs/heads/work/*", "refs/heads/missing"))
		equal(t, "the refs", fmt.Sprint(slices.Sorted(maps.Keys(refs))), "[HEAD refs/heads/work/a/b]")
		o.git("branch", "--move", "work/a/b", "work")
		equal(t, "a ref in its folder's place", len(must(m.Fetch(t.Context(), "refs/heads/work"))), 2)
		m.git("fsck", "--strict")
	})
}

// Agents can read every object in the mirror.
func TestFetchBringsNoBranchThatWasNotNamed(t *testing.T) {
	eachWay(t, func(t *testing.T, o *origin, remote forge.Remote) {
		o.git("branch", "release")
		o.git("switch", "--quiet", "--create", "release-embargoed")
		hidden := o.commit(map[string]string{"fix.txt": "not yet public"})
		o.git("switch", "--quiet", rig.DefaultBranch)
		m := newMirror(t, remote)
		equal(t, "refs", len(must(m.Fetch(t.Context(), "refs/heads/release"))), 2)
		equal(t, "the other branch", len(must(m.Read(t.Context(), hidden))[0]), 0)
	})
}

func TestShallowHistoryIsCompleted(t *testing.T) {
	eachWay(t, func(t *testing.T, o *origin, remote forge.Remote) {
		writer := newMirror(t, remote)
		tip := writer.tip()
		for i := range 60 {
			tip = writer.change(tip, fmt.Sprint(i))
		}
		check(writer.Push(t.Context(), []git.RefMove{{Ref: "refs/heads/long", New: tip}}))
		o.git("merge", "--quiet", "long")

		m := newMirror(t, remote)
		m.StartShallow()
		equal(t, "commits at first", m.git("rev-list", "--count", m.tip()), "50")
		check(m.Push(t.Context(), []git.RefMove{{Ref: "refs/heads/work", New: m.change(tip, "work")}}))
		o.commit(map[string]string{"later.txt": "later"})
		equal(t, "commits after one more", m.git("rev-list", "--count", m.tip()), "51")
		check(m.Deepen(t.Context()))
		equal(t, "commits in the end", m.git("rev-list", "--count", m.tip()), "62")
		equal(t, "shallow", m.Shallow(), false)
		m.git("fsck", "--strict")
		o.git("fsck", "--strict")
	})
}

func TestAShallowCloneCanBeTheRemote(t *testing.T) {
	t.Parallel()
	whole := newOrigin(t, "sha1")
	whole.commit(map[string]string{"second.txt": "second"})
	clone := &origin{t: t, dir: t.TempDir(), format: "sha1"}
	clone.git("clone", "--quiet", "--depth=1", "file://"+whole.dir, ".")
	m := newMirror(t, clone.onDisk())
	check(m.Push(t.Context(), []git.RefMove{{Ref: "refs/heads/work", New: m.change(m.tip(), "work")}}))
	equal(t, "commits", clone.git("rev-list", "--count", "work"), "2")
	m.git("fsck", "--strict")
}

func TestPushMovesAllOrNone(t *testing.T) {
	eachWay(t, func(t *testing.T, o *origin, remote forge.Remote) {
		m := newMirror(t, remote)
		base := m.tip()
		first, second := m.change(base, "first"), m.change(base, "second")
		check(m.Push(t.Context(), []git.RefMove{{Ref: "refs/own/a", New: first}, {Ref: "refs/own/b", New: first}}))
		before := o.git("for-each-ref")
		for _, stale := range []git.RefMove{
			{Ref: "refs/own/b", New: second}, {Ref: "refs/own/b", Old: base, New: second}, {Ref: "refs/own/b", Old: base},
			{Ref: "refs/own/gone", Old: first, New: second}, {Ref: "refs/own/gone", Old: first},
			{Ref: "refs/own/b"}, {Ref: "refs/own/b", Old: m.change(base, "a commit that the remote lacks")},
		} {
			failsWith(t, m.Push(t.Context(), []git.RefMove{{Ref: "refs/own/a", Old: first, New: second}, stale}), stale.Ref)
			equal(t, fmt.Sprint("the refs after ", stale), o.git("for-each-ref"), before)
		}
		check(m.Push(t.Context(), []git.RefMove{{Ref: "refs/own/a", Old: first, New: second}, {Ref: "refs/own/b", Old: first}}))
		equal(t, "the refs", o.git("for-each-ref", "--format=%(objectname)", "refs/own/a", "refs/own/b"), second)
		o.git("fsck", "--strict")
	})
}

func TestAStalePushLeavesACheckoutAlone(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "sha1")
	m := newMirror(t, o.onDisk())
	base := m.tip()
	moves := []git.RefMove{{Ref: trunk, Old: base, New: m.change(base, "new.txt")}, {Ref: "refs/own/a", Old: base, New: m.change(base, "other")}}
	failsWith(t, m.Push(t.Context(), moves), "refs/own/a is not where")
	equal(t, "the checkout's changes", o.git("status", "--short"), "")
	failsWith(t, m.Push(t.Context(), []git.RefMove{{Ref: trunk, New: moves[0].New}}), trunk)
	equal(t, "the checkout's changes after a creation", o.git("status", "--short"), "")
	check(m.Push(t.Context(), moves[:1]))
	equal(t, "the new file", string(must(os.ReadFile(filepath.Join(o.dir, "new.txt")))), "new.txt")
}

func TestPushBringsWhatTheRemoteHasSinceDropped(t *testing.T) {
	eachWay(t, func(t *testing.T, o *origin, remote forge.Remote) {
		m := newMirror(t, remote)
		dropped := m.change(m.tip(), "dropped")
		check(m.Push(t.Context(), []git.RefMove{{Ref: "refs/own/a", New: dropped}}))
		o.git("update-ref", "-d", "refs/own/a")
		o.git("prune")
		check(m.Push(t.Context(), []git.RefMove{{Ref: "refs/own/b", New: m.change(dropped, "later")}}))
		o.git("fsck", "--strict")
	})
}

func TestAPackThatLeavesSomethingOutIsAskedForAgain(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "sha1")
	commit := o.git("rev-parse", "HEAD")
	packing := exec.Command("git", "-C", o.dir, "pack-objects", "--stdout")
	packing.Stdin, packing.Env = strings.NewReader(commit+"\n"), tools.Env(t)
	pack := must(packing.Output())
	o.interpose(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		if o.requests.Load() != 2 {
			backend.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
		fmt.Fprintf(w, "000dpackfile\n%04x\x01%s0000", len(pack)+5, pack)
	})
	m := newMirror(t, o.overHTTP())
	_, err := m.Fetch(t.Context())
	failsWith(t, err, "bad tree object")
	equal(t, "a file", string(must(m.Read(t.Context(), m.tip()+":code.txt"))[0]), "code\n")
}

func TestALookOrAPushIsOneRequest(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "sha1")
	m := newMirror(t, o.overHTTP())
	base := m.tip()
	check(m.Greet(t.Context()))
	o.requests.Store(0)
	check(m.Push(t.Context(), []git.RefMove{{Ref: "refs/own/a", New: m.change(base, "a")}}))
	must(m.Fetch(t.Context(), "refs/own/a"))
	equal(t, "requests", o.requests.Load(), 2)
}

func TestAForgeWithoutAtomicPushesGetsNone(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "sha1")
	o.git("config", "receive.advertiseAtomic", "false")
	m := newMirror(t, o.overHTTP())
	failsWith(t, m.Push(t.Context(), []git.RefMove{{Ref: "refs/own/a", New: m.tip()}}), "receive.advertiseAtomic")
	equal(t, "the ref", o.git("for-each-ref", "refs/own/a"), "")
}

func TestAHooksRefusalIsRepeated(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "sha1")
	check(rig.WriteFiles(o.dir, map[string]string{".git/hooks/pre-receive": "#!/bin/sh\necho Commits must be signed.\nexit 1\n"}))
	m := newMirror(t, o.overHTTP())
	err := m.Push(t.Context(), []git.RefMove{{Ref: "refs/own/a", New: m.tip()}})
	failsWith(t, err, "remote: Commits must be signed.\n[remote rejected] refs/own/a (pre-receive hook declined)")

	o.interpose(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
		fmt.Fprint(w, "0010\x02Too large.\n")
	})
	failsWith(t, m.Push(t.Context(), []git.RefMove{{Ref: "refs/own/a", New: must(m.CommitFiles(t.Context(), "", "Root\n"))}}), "remote: Too large.")
}

func TestARenamedRepositoryIsFollowed(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "sha1")
	o.interpose(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		if rest, old := strings.CutPrefix(r.URL.RequestURI(), "/old.git"); old {
			http.Redirect(w, r, rest, http.StatusMovedPermanently)
		} else if _, password, _ := r.BasicAuth(); password == token {
			backend.ServeHTTP(w, r)
		}
	})
	remote := o.overHTTP()
	remote.URL += "/old.git"
	m := newMirror(t, remote)
	commit := m.change(m.tip(), "a")
	check(m.Push(t.Context(), []git.RefMove{{Ref: "refs/own/a", New: commit}}))
	equal(t, "the ref", o.git("rev-parse", "refs/own/a"), commit)
}

func TestAnswersThatAreNotGits(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request went to another origin") }))
	defer elsewhere.Close()
	o := newOrigin(t, "sha1")
	for want, f := range map[string]front{
		"use its new URL": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		},
		"perhaps for a login page": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
		},
		"answered 302": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, r.URL.Path, http.StatusFound)
		},
		"not as git does": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, "<html>Sign in</html>") },
		"Git-Protocol": func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
			r.Header.Del("Git-Protocol")
			backend.ServeHTTP(w, r)
		},
	} {
		o.interpose(f)
		_, err := newMirror(t, o.overHTTP()).Fetch(t.Context())
		failsWith(t, err, want)
	}
}

// Wherever an answer ends early, that is a failure, and the next try makes it good.
func TestAnswersCutShort(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "sha1")
	o.commit(many("1"))
	cut := func(nth int32, keep func(size int) int) {
		o.requests.Store(0)
		o.interpose(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
			whole := httptest.NewRecorder()
			if backend.ServeHTTP(whole, r); o.requests.Load() == nth {
				whole.Body.Truncate(keep(whole.Body.Len()))
			}
			maps.Copy(w.Header(), whole.Header())
			_, _ = whole.Body.WriteTo(w)
		})
	}
	for i, keep := range []func(int) int{
		func(int) int { return 0 }, func(int) int { return 13 }, func(n int) int { return n / 2 }, func(n int) int { return n - 10 },
	} {
		m := newMirror(t, o.overHTTP())
		for nth := range int32(2) {
			cut(nth+1, keep)
			_, err := m.Fetch(t.Context())
			failsWith(t, err, "git fetch: ")
		}
		cut(0, nil)
		equal(t, "a file", string(must(m.Read(t.Context(), m.tip()+":code.txt"))[0]), "code\n")
		m.git("fsck", "--strict")

		check(m.Greet(t.Context()))
		move := git.RefMove{Ref: fmt.Sprint("refs/cut/", i), New: m.tip()}
		cut(1, keep)
		failsWith(t, m.Push(t.Context(), []git.RefMove{move}), "git push: ")
	}
}
