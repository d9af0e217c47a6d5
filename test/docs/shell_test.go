package docs

import (
	"bufio"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/andon/andon/test/gitea"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// elsewhere are lines that are no use of Andon: they set up the reader's own
// machine or accounts, or are this project's make targets.
var elsewhere = regexp.MustCompile(`^(#|$|export |cd |sudo |gh |make |go (install|test|run ./test)|git clone |VERSION=|\.ci/)`)

// reader is someone in a clone of a project, whose issue 7 is yet to be started.
type reader struct {
	t    *testing.T
	site rig.Hosted
	dir  string
	env  []string
}

func newReader(t *testing.T, onGitea bool) reader {
	agent := puppet.Start()
	t.Cleanup(agent.Close)
	files := map[string]string{"README.md": "A project.\n", ".andon/config.yml": "verify: {commands: ['true']}\n" + agent.Config(tools.Build(t, "test/puppet/agent"))}
	r := reader{t: t, dir: filepath.Join(t.TempDir(), "project")}
	var err error
	if onGitea {
		r.site, err = rig.NewGitea(gitea.Shared(t), files)
	} else {
		tools.Package(t, "@octokit/openapi")
		r.site, err = rig.NewGitHub(files)
	}
	rig.Check(t, err)
	t.Cleanup(func() { rig.Check(t, r.site.Close()) })
	for n := range 7 {
		_, err := r.site.As(rig.Maintainer).OpenIssue(fmt.Sprint("Add feature ", n+1), "")
		rig.Check(t, err)
	}
	_, err = rig.Git("", "clone", "--quiet", r.site.PushURL(), r.dir)
	rig.Check(t, err)
	r.env = tools.Env(t, slices.Concat(r.site.Env(), []string{
		"PATH=" + filepath.Dir(tools.Andon(t)) + ":/usr/bin:/bin", "TMPDIR=" + t.TempDir(),
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.test", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.test",
	})...)
	return r
}

func (r reader) command(line string) *exec.Cmd {
	// Every address becomes the test's own, so no line can reach a real forge.
	address := regexp.MustCompile(`--repo[= ](\S+)`).FindStringSubmatch(r.site.Flag())[1]
	line = regexp.MustCompile(`( https://\S+)+`).ReplaceAllString(line, " "+address)
	cmd := exec.Command("sh", "-ec", strings.Replace(line, "go run ./cmd/andon", "andon", 1))
	cmd.Dir, cmd.Env = r.dir, r.env
	return cmd
}

func (r reader) run(line string) {
	r.t.Helper()
	if out, err := r.command(line).CombinedOutput(); err != nil {
		r.t.Fatalf("%s: %v\n%s", line, err, out)
	}
}

// serve starts a command that stays, opens the address that it prints, and ends it.
func (r reader) serve(line string) {
	line, _, _ = strings.Cut(line, " #")
	cmd := r.command("exec " + strings.Replace(line, "andon serve", "andon serve --listen 127.0.0.1:0", 1) + " 2>&1")
	out, err := cmd.StdoutPipe()
	rig.Check(r.t, err)
	rig.Check(r.t, cmd.Start())
	var said strings.Builder
	answered := false
	for lines := bufio.NewScanner(out); lines.Scan(); {
		said.WriteString(lines.Text() + "\n")
		if address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/?(\s|"|$)`).FindString(lines.Text()); address != "" && !answered {
			if response, err := http.Get(strings.Trim(address, " \"")); err == nil {
				answered = response.Body.Close() == nil && response.StatusCode == http.StatusOK
			}
			rig.Check(r.t, cmd.Process.Signal(syscall.SIGTERM))
		}
	}
	if err := cmd.Wait(); err != nil || !answered {
		r.t.Fatalf("%s: the board answered: %t, %v\n%s", line, answered, err, &said)
	}
}

// before is what a page takes its reader to have done.
var before = map[string]func(reader){
	"docs/health.md": func(r reader) {
		r.run("andon run 7")
		r.run(`cp -r "$HOME"/.cache/andon/*/*/*/logs runs`)
	},
	"docs/install.md": func(r reader) {
		if site, ok := r.site.(*rig.GitHub); ok {
			site.Hub.AddUser(rig.Maintainer, "admin")
		}
	},
}

func TestShellBlocksRun(t *testing.T) {
	tools.Program(t, "bwrap")
	for _, p := range pages(t) {
		var lines []string
		for _, block := range p.blocks["sh"] {
			// A block that starts with its file's name is no commands.
			if !strings.HasPrefix(block, "# ") {
				lines = append(lines, slices.DeleteFunc(strings.Split(block, "\n"), elsewhere.MatchString)...)
			}
		}
		if len(lines) == 0 {
			continue
		}
		t.Run(filepath.Base(p.path), func(t *testing.T) {
			t.Parallel()
			r := newReader(t, p.path == "docs/gitea.md")
			if prepare := before[p.path]; prepare != nil {
				prepare(r)
			}
			for _, line := range lines {
				switch {
				case regexp.MustCompile(`andon (serve|demo --board)`).MatchString(line):
					r.serve(line)
				case strings.HasPrefix(line, "andon init") && !strings.Contains(line, "--action"):
					// A release knows where its Action is, and this build must be told.
					r.run(strings.Replace(line, "andon init", "andon init --action acme/andon@v1", 1))
				default:
					r.run(line)
				}
			}
		})
	}
}
