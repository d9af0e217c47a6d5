// Package e2e runs the built program with the real Claude Code, against a
// scripted model. That proves the plumbing, and nothing about answers' quality.
package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// world is a machine with Andon and the pinned Claude Code, and a model.
type world struct {
	t       *testing.T
	program string
	model   *model.Server
	// env inherits nothing, and has no credential.
	env []string
}

func newWorld(t *testing.T, script model.Script) *world {
	t.Parallel()
	tools.Program(t, "bwrap")
	claude := tools.Claude(t)
	w := &world{t: t, program: tools.Andon(t), model: model.New(script)}
	t.Cleanup(w.model.Close)
	w.env = offline(t, "PATH="+filepath.Dir(claude)+":/usr/bin:/bin", "ANTHROPIC_BASE_URL="+w.model.URL)
	return w
}

// offline is an environment in which a request that would leave the machine fails the test.
func offline(t *testing.T, extra ...string) []string {
	outside := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		t.Errorf("a request tried to leave for %s", r.Host)
		reply.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(outside.Close)
	return append(tools.Env(t, "HTTP_PROXY="+outside.URL, "HTTPS_PROXY="+outside.URL, "NO_PROXY=127.0.0.1,localhost", "GIT_CONFIG_NOSYSTEM=1"), extra...)
}

func (w *world) setenv(variables ...string) { w.env = append(w.env, variables...) }

func (w *world) getenv(name string) (value string) {
	for _, variable := range w.env {
		if match := regexp.MustCompile(`^` + name + `=(.*)`).FindStringSubmatch(variable); match != nil {
			value = match[1]
		}
	}
	return value
}

// addToPath keeps the pinned Claude Code first.
func (w *world) addToPath(program string) {
	w.setenv("PATH=" + filepath.Dir(tools.Claude(w.t)) + ":" + filepath.Dir(program) + ":" + w.getenv("PATH"))
}

// requests lists those that one stage made.
func (w *world) requests(stage string) []model.Request {
	return slices.DeleteFunc(w.model.Requests(), func(r model.Request) bool { return r.Stage != stage })
}

func (w *world) github(files map[string]string) *rig.GitHub {
	tools.Package(w.t, "@octokit/openapi")
	site, err := rig.NewGitHub(files)
	must(w.t, err)
	w.t.Cleanup(func() { must(w.t, site.Close()) })
	return site
}

// checkout is a repository on the local forge, and a person with an API key.
type checkout struct {
	*world
	*rig.Local
}

func newCheckout(t *testing.T, files map[string]string, script model.Script) checkout {
	w := newWorld(t, script)
	w.setenv("ANTHROPIC_API_KEY=" + model.Key)
	site, err := rig.NewLocal(t.TempDir(), files)
	must(t, err)
	return checkout{w, site}
}

func (c checkout) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(c.t.Context(), c.program, append(args, "--local")...)
	cmd.Dir, cmd.Env = c.Dir, c.env
	return cmd
}

// andon runs a command that must exit with code, and returns all that it printed.
func (c checkout) andon(code int, args ...string) string {
	c.t.Helper()
	cmd := c.command(args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		c.t.Fatalf("andon %v: %v, want exit code %d\n%s", args, err, code, out)
	}
	return string(out)
}

type status struct {
	State   string  `json:"state"`
	Running bool    `json:"running"`
	Branch  string  `json:"branch"`
	CostUSD float64 `json:"cost_usd"`
}

// expect checks the state of the first issue.
func (c checkout) expect(state string) (s status) {
	c.t.Helper()
	out := c.andon(0, "status", "1", "--json")
	must(c.t, json.Unmarshal([]byte(out), &s))
	if s.State != state || s.Running {
		c.t.Fatalf("want %s and no run at work, got\n%s", state, out)
	}
	return s
}

func (c checkout) git(args ...string) string {
	c.t.Helper()
	out, err := rig.Git(c.Dir, args...)
	must(c.t, err)
	return out
}

// oneLens keeps a test quick where the review is not its subject.
const oneLens = "review: {lenses: [bugs]}\n"

func configured(config string) map[string]string {
	return map[string]string{".andon/config.yml": config}
}

var (
	ready    = model.Answer(puppet.Triage("quick"))
	authored = model.Answer(`{"title": "feat: add a greeting", "summary": "It says hello."}`)
	approved = model.Answer(`{"summary": "Looks right.", "findings": [], "resolved": []}`)
	greet    = model.Steps(model.Write("greeting.txt", "hello\n"), authored)
)

// implementing is a model whose triage and review have nothing to object to.
func implementing(implement model.Script) model.Script {
	return model.Stages(map[string]model.Script{"triage": model.Steps(ready), "implement": implement, "review": model.Steps(approved)})
}

// inTurn gives each new conversation the next script, and then repeats the last.
func inTurn(scripts ...model.Script) model.Script {
	var mu sync.Mutex
	at := -1
	return func(r model.Request) model.Reply {
		mu.Lock()
		defer mu.Unlock()
		if r.Turn == 0 {
			at = min(at+1, len(scripts)-1)
		}
		return scripts[at](r)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shows checks that a text matches each pattern, in which ^ and $ are of lines.
func shows(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			t.Fatalf("no match for %s in\n%s", pattern, text)
		}
	}
}
