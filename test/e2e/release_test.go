//go:build release

// These tests are `make release-check`. They read what `make release` left in dist/.

package e2e

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

var dist = filepath.Join(tools.Root(), "dist")

// recorded reads where the release will be published.
func recorded(t *testing.T) (url, repository, version string) {
	match := regexp.MustCompile(`^(\S+?/([^/]+/[^/]+)/releases/download/(\S+))  url\n`).FindStringSubmatch(read(t, dist, "release.txt"))
	if match == nil {
		t.Fatal("dist/release.txt names no release")
	}
	return match[1], match[2], match[3]
}

func unpack(t *testing.T, archive string) string {
	dir := t.TempDir()
	must(t, exec.Command("tar", "-xzf", filepath.Join(dist, archive), "-C", dir).Run())
	return dir
}

// Another machine's archive would differ by any other owner or time.
func expectNoTraceOfTheMachine(t *testing.T, archive string) {
	unzipped, err := gzip.NewReader(strings.NewReader(read(t, dist, archive)))
	must(t, err)
	var date time.Time
	for entries := tar.NewReader(unzipped); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		must(t, err)
		if date = cmp.Or(date, entry.ModTime); !entry.ModTime.Equal(date) || entry.Uname != "root" || entry.Uid != 0 {
			t.Errorf("%s has %s by %s (%d) at %s, want root at %s", archive, entry.Name, entry.Uname, entry.Uid, entry.ModTime, date)
		}
	}
}

func TestReleaseArchives(t *testing.T) {
	t.Parallel()
	_, repository, version := recorded(t)
	for _, platform := range []string{"darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64"} {
		name := "andon_" + platform + ".tar.gz"
		sum := fmt.Sprintf("^%x  %s$", sha256.Sum256([]byte(read(t, dist, name))), name)
		shows(t, read(t, dist, "checksums.txt"), sum)
		shows(t, read(t, dist, "release.txt"), sum)

		expectNoTraceOfTheMachine(t, name)
		dir := unpack(t, name)
		shows(t, read(t, dir, "man", "andon-new.1"), `^\.TH "ANDON-NEW" "1" .*"Andon `+version+`"`, `--local`)
		for _, file := range []string{"LICENSE", "README.md", "man/andon.1", "completions/andon.bash", "completions/_andon", "completions/andon.fish"} {
			shows(t, read(t, dir, file), `(?i)andon`)
		}
		info, err := buildinfo.ReadFile(filepath.Join(dir, "andon"))
		must(t, err)
		goos, goarch, _ := strings.Cut(platform, "_")
		shows(t, info.String(), `\tGOOS=`+goos+`$`, `\tGOARCH=`+goarch+`$`, `\tCGO_ENABLED=0$`, `\t-trimpath=true$`)
		if slices.ContainsFunc([]string{"\tvcs", "go-md2man"}, func(s string) bool { return strings.Contains(info.String(), s) }) {
			t.Errorf("%s depends on its commit, or carries the man page generator:\n%s", name, info)
		}
		if !strings.Contains(read(t, dir, "andon"), repository+"@"+version) {
			t.Errorf("%s is not stamped with its Action", name)
		}
	}
}

func TestReleaseWorksOutsideTheCheckout(t *testing.T) {
	c := newCheckout(t, configured(oneLens), implementing(greet))
	_, _, version := recorded(t)
	c.expectToWork(filepath.Join(unpack(t, archiveName), "andon"))
	shows(t, c.andon(0, "--version"), `^andon version `+version+`$`)
}

func TestReleaseIsWhatTheActionInstalls(t *testing.T) {
	t.Parallel()
	url, _, version := recorded(t)
	server := httptest.NewServer(http.FileServer(http.Dir(dist)))
	defer server.Close()
	// A clone has only what the tag will have.
	p := &published{t: t, dir: t.TempDir()}
	_, err := rig.Git(p.dir, "clone", "--depth=1", "file://"+tools.Root(), ".")
	must(t, err)
	record := strings.Replace(read(t, dist, "release.txt"), url, server.URL, 1)
	must(t, os.WriteFile(filepath.Join(p.dir, "action", "release.txt"), []byte(record), 0o644))
	log, says, err := p.install()
	if shows(t, log, `^Installed `); err != nil || !strings.Contains(says, "Andon turns an issue") {
		t.Errorf("%s says %q (%v)", version, says, err)
	}
}
