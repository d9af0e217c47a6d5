package server

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

func TestInstallationsComeAndGo(t *testing.T) {
	t.Parallel()
	site := onGitHub(t, "trigger: {on_open: triage}\n")
	app := site.Hub.AddApp("andon", nil)
	app.Install("other/empty")
	m := newMachine(t, rig.StartAgent(t), "", "GITHUB_SERVER_URL="+site.Hub.URL,
		"ANDON_APP_CLIENT_ID="+app.ClientID, "ANDON_APP_PRIVATE_KEY="+app.PrivateKey, "ANDON_WEBHOOK_SECRET="+rig.WebhookSecret)
	s := m.start("--no-sandbox", "--poll=1h")
	tools.Eventually(t, "the first listing", func() bool { return strings.Contains(s.Log(), "other/empty") })

	installation := app.Install()
	rig.Check(t, s.Deliver(http.DefaultClient, "installation", []byte(`{"action": "created"}`)))
	tools.Eventually(t, "the new repository", func() bool { return metric(t, s, "andon_jobs_total", `repo="acme/widgets"`, `kind="sweep"`) > 0 })
	issue := openIssue(t, site)
	rig.Check(t, s.Forward(site))
	awaitState(t, site, issue, "triaged")
	folders := func() int {
		found, _ := filepath.Glob(filepath.Join(m.home, ".cache", "andon", "*", "*", "*"))
		return len(found)
	}
	if folders() != 2 {
		t.Errorf("two repositories have %d folders", folders())
	}

	installation.Suspend()
	rig.Check(t, s.Deliver(http.DefaultClient, "installation", []byte(`{"action": "suspend"}`)))
	tools.Eventually(t, "its folder to be removed", func() bool { return folders() == 1 })
	for _, minted := range site.Hub.Minted() {
		if strings.Contains(s.Log(), minted.Token) {
			t.Error("the log has a token")
		}
	}
}

func TestWhatKeepsAServerFromStarting(t *testing.T) {
	t.Parallel()
	site, err := rig.NewLocal(t.TempDir(), map[string]string{"limits.yml": "budjet: {}\n"})
	rig.Check(t, err)
	const one, other = "http://127.0.0.1:1/acme/api", "http://127.0.0.1:2/acme/web"
	for says, args := range map[string][]string{
		"did you mean budget":          {site.Dir, "--config", filepath.Join(site.Dir, "limits.yml")},
		"--workers must be 1 or more":  {site.Dir, "--workers=0"},
		"acme/api is not a folder":     {"acme/api"},
		"give --listen a free address": {site.Dir, "--listen=nonsense"},
		"sent the same token":          {"--forge=gitea", one, other},
	} {
		if _, err := rig.Serve(tools.Andon(t), tools.Env(t, "GITEA_TOKEN=made-up"), args...); err == nil || !strings.Contains(err.Error(), says) || !strings.Contains(err.Error(), "exit status 2") {
			t.Errorf("serve %v: %v", args, err)
		}
	}
}

func TestAMissingAgentIsToldOfBeforeAnyIssue(t *testing.T) {
	t.Parallel()
	site, err := rig.NewLocal(t.TempDir(), map[string]string{"limits.yml": "agent: {engine: command, command: [/no/such/agent]}\n"})
	rig.Check(t, err)
	s, err := rig.Serve(tools.Andon(t), tools.Env(t), site.Dir, "--no-sandbox", "--config", filepath.Join(site.Dir, "limits.yml"))
	rig.Check(t, err)
	defer s.End(syscall.SIGTERM)
	tools.Eventually(t, "a warning that names the agent", func() bool { return strings.Contains(s.Log(), "/no/such/agent") })
}

func TestTheSampleUnitIsValid(t *testing.T) {
	t.Parallel()
	unit, err := os.ReadFile(filepath.Join(tools.Root(), "deploy", "andon.service"))
	rig.Check(t, err)
	path := filepath.Join(t.TempDir(), "andon.service")
	rig.Check(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(unit), "/usr/local/bin/andon", tools.Andon(t))), 0o644))
	analyze, err := exec.LookPath("systemd-analyze")
	if err != nil {
		t.Skip("this machine has no systemd")
	}
	if out, err := exec.Command(analyze, "verify", path).CombinedOutput(); err != nil || strings.Contains(string(out), "andon.service") {
		t.Errorf("%v: %s", err, out)
	}
}
