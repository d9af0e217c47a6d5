package setup

import (
	"bufio"
	"html"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/internal/install"
	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/tools"
)

func browse(t *testing.T, address string, status int) string {
	t.Helper()
	reply, err := http.Get(address)
	must(t, err)
	defer reply.Body.Close()
	page, err := io.ReadAll(reply.Body)
	must(t, err)
	if reply.StatusCode != status {
		t.Fatalf("%s answered %s, want %d\n%s", address, reply.Status, status, page)
	}
	return string(page)
}

func find(t *testing.T, text, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in:\n%s", pattern, text)
	}
	return html.UnescapeString(match[1])
}

// registering is andon init --app, once GitHub has made the App and before the browser is back.
type registering struct {
	app  *hub.App
	back string
	end  func() (stdout, stderr string, err error)
}

func register(t *testing.T, r repo, h *hub.Hub) registering {
	var stdout strings.Builder
	cmd := r.command(action, "--app", "--json", "--forge=github")
	cmd.Stdout = &stdout
	pipe, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	stderr, said := bufio.NewReader(pipe), ""
	for !strings.Contains(said, "http://") && err == nil {
		var line string
		line, err = stderr.ReadString('\n')
		said += line
	}
	address := find(t, said, `(http://127\.0\.0\.1:\S+)`)
	browse(t, find(t, address, `(.*/)`), http.StatusNotFound)
	page := browse(t, address, http.StatusOK)
	app, back, err := h.SubmitManifest(find(t, page, `formaction="([^"]+)"`), find(t, page, `name="manifest" value="([^"]+)"`))
	must(t, err)
	return registering{app, back, func() (string, string, error) {
		rest, _ := io.ReadAll(stderr)
		err := cmd.Wait()
		return stdout.String(), string(rest), err
	}}
}

func TestAppIsMadeFromAManifest(t *testing.T) {
	t.Parallel()
	h := hub.Start(t, hub.Options{})
	r := newRepoAt(t, h.CloneURL(), nil)
	r.untouched(0, action, "--app", "--forge=github", "--dry-run")

	late := register(t, r, h)
	h.Advance(61 * time.Minute)
	browse(t, late.back, http.StatusBadGateway)
	_, stderr, err := late.end()
	if shows(t, stderr, "GitHub answered 404.*--app again"); err == nil || len(install.Installed(os.DirFS(r.dir))) > 0 {
		t.Errorf("with an expired code, init ended with %v or wrote files", err)
	}
	h.Advance(-61 * time.Minute)

	flow := register(t, r, h)
	browse(t, flow.back+"x", http.StatusForbidden)
	shows(t, browse(t, flow.back, http.StatusOK), `href="`+h.URL+`/apps/andon-acme-widgets/installations/new"`, "!PRIVATE KEY")
	stdout, stderr, err := flow.end()
	must(t, err)
	made := decode[struct{ App install.CreatedApp }](t, stdout).App
	shows(t, stdout+stderr, "gh secret set ANDON_APP_PRIVATE_KEY < "+made.KeyFile, "ANDON_APP_CLIENT_ID --body "+flow.app.ClientID, "!PRIVATE KEY", "!Allow GitHub Actions")
	key, err := os.ReadFile(made.KeyFile)
	must(t, err)
	if info, _ := os.Stat(made.KeyFile); info.Mode() != 0o600 || strings.HasPrefix(made.KeyFile, r.dir) {
		t.Errorf("the key is in %s, with mode %v", made.KeyFile, info.Mode())
	}
	equal(t, "ignored beside the key", repo{t: t, dir: filepath.Dir(made.KeyFile)}.read(".gitignore"), "*\n")
	shows(t, r.read(workflowPath), `github_app_private_key: \$\{\{ secrets\.ANDON_APP_PRIVATE_KEY }}`, "!: write")
	r.lint()
	r.untouched(0, "--forge=github")

	// Andon can act with what was saved.
	flow.app.Install()
	_, err = h.As(hub.Admin).OpenIssue("Add a greeting", "")
	must(t, err)
	status := exec.Command(tools.Andon(t), "status", "1", "--repo="+h.CloneURL())
	status.Env = tools.Env(t, "GH_HOST="+strings.TrimPrefix(h.URL, "http://"), "ANDON_APP_CLIENT_ID="+made.ClientID, "ANDON_APP_PRIVATE_KEY="+string(key))
	if out, err := status.CombinedOutput(); err != nil || !strings.Contains(string(out), "Add a greeting") {
		t.Errorf("andon status as the App: %v\n%s", err, out)
	}
}
