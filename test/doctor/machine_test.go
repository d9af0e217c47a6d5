package doctor

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

func TestAHealthyRepositoryLocally(t *testing.T)  { isHealthy(locally(t, nil)) }
func TestAHealthyRepositoryOnGitHub(t *testing.T) { isHealthy(onGitHub(t, nil)) }

func isHealthy(w *world) {
	w.shows(w.andon(0, "doctor"),
		`^  ok         configuration  .andon/config.yml on trunk is valid$`, `^  ok +push +a ledger ref and a branch were pushed`,
		`^  ok +sandbox`, `^  ok +model .*answered, for \$0.0100$`, "^  ok +checks +`true` passed on trunk",
		`^Nothing failed.* This cost \$0.0100.$`, `!^  unchecked`)
	if refs, calls := w.refs(), len(w.agent.Calls("")); refs != "" || calls != 1 {
		w.t.Errorf("%d calls were made, and these refs are left: %q", calls, refs)
	}
}

func TestADryRunWritesAndSpendsNothing(t *testing.T) {
	w := onGitHub(t, files{workflowPath: workflow})
	w.shows(w.doctor(0, "--dry-run", "--smoke"), `^machine/push unchecked: .*dry run`, `^machine/model unchecked: .*dry run`, `^machine/checks unchecked`, `^smoke/issue unchecked`)
	if counts := w.hub.Counts(); counts.Writes+counts.Pushes+len(w.agent.Calls("")) != 0 {
		t.Errorf("it made %+v and %d calls", counts, len(w.agent.Calls("")))
	}
}

func TestOneFailureHidesNoOther(t *testing.T) {
	w := locally(t, files{configPath: "verify: {commands: ['echo the sum is wrong; exit 3']}\nagent: {engine: command, command: [no-such-agent]}\n"})
	// A branch of this name leaves no room for Andon's.
	w.git(w.dir, "branch", "andon")
	w.shows(w.doctor(1, "--smoke"),
		`^machine/engine failed: .*"no-such-agent" is not on PATH => install it`, `^machine/model unchecked`,
		`^machine/checks failed: .*fails on trunk.*the sum is wrong.* => mend it, or correct verify.commands`,
		`^machine/push failed: .*Rename the branch that is in the way`, `^machine/sandbox ok`, `^smoke/issue unchecked: .*what failed above`)
}

func TestAWrongConfiguration(t *testing.T) {
	w := locally(t, files{configPath: "verifi: {}\n"})
	w.shows(w.doctor(1), `^repository/configuration failed: .andon/config.yml:1: .*verify`, `^machine/model unchecked: .*configuration is wrong`, `^machine/push ok`, `^machine/sandbox ok`)
	must(t, rig.Push(w.site, "trunk", "trunk", files{configPath: "base: develop\n"}))
	w.shows(w.doctor(1), `^repository/configuration failed: the base branch develop does not exist => create it`, `^machine/checks unchecked`)
}

func TestAMissingSandbox(t *testing.T) {
	w := locally(t, nil)
	bin := t.TempDir()
	must(t, os.Symlink(tools.Program(t, "git"), filepath.Join(bin, "git")))
	w.setenv("PATH=" + bin)
	w.shows(w.doctor(1), `^machine/sandbox failed: .*=> .*bubblewrap`, `^machine/engine unchecked`, `^machine/checks unchecked: .*sandbox`, `^repository/configuration ok`)
}

func TestAProbeThatWasKilledIsTidiedAway(t *testing.T) {
	w := locally(t, nil)
	w.git(w.dir, "update-ref", "refs/andon/doctor/1000-old", "HEAD")
	w.git(w.dir, "branch", "andon/impl/doctor-1000-old")
	w.git(w.dir, "branch", "andon/impl/doctor-notes")
	w.doctor(0)
	if left := w.refs(); left != "refs/heads/andon/impl/doctor-notes" {
		t.Errorf("left: %q", left)
	}
}

// The real Claude Code, against a scripted model that has only one of the two asked for.
func TestModelAccess(t *testing.T) {
	w := locally(t, files{configPath: passing + "agent: {model: sonnet}\nstages: {plan: {model: claude-opus-4-1}}\n"})
	server := model.New(func(r model.Request) model.Reply {
		if strings.Contains(r.Model, "opus") {
			return model.Error(http.StatusNotFound, "model: "+r.Model)
		}
		return model.Answer(`{"ok": true}`)
	})
	t.Cleanup(server.Close)
	w.setenv("PATH="+filepath.Dir(tools.Claude(t))+":/usr/bin:/bin", "ANTHROPIC_BASE_URL="+server.URL)
	w.shows(w.doctor(1), `^machine/engine failed: there is no model credential.* => set ANTHROPIC_API_KEY`, `^machine/model unchecked`, `!model ok`)

	w.setenv("ANTHROPIC_API_KEY=" + model.Key)
	w.shows(w.doctor(1), `^machine/engine ok: claude`, `^machine/model ok: sonnet \(for triage, spec, implement and review\) answered, for \$0.00[1-9]`,
		`^machine/model failed: claude-opus-\S+ \(for plan\) gave no answer`)
	if paid := slices.DeleteFunc(server.Requests(), func(r model.Request) bool { return strings.Contains(r.Model, "opus") }); len(paid) != 1 {
		t.Errorf("%d requests were paid for, want 1", len(paid))
	}
}

func TestEachEngineAndProviderIsCalled(t *testing.T) {
	w := locally(t, files{configPath: passing + "agent: {model: sonnet, provider: bedrock}\nstages: {review: {engine: codex, model: gpt-6.1-sol}}\n"})
	server := model.New(model.Steps(model.Answer(`{"ok": true}`)))
	t.Cleanup(server.Close)
	for _, login := range []model.Login{model.AWSKeys, model.OpenAI} {
		env, err := server.Login(login, t.TempDir())
		must(t, err)
		w.setenv(env...)
	}
	w.setenv("PATH=" + filepath.Dir(tools.Claude(t)) + ":" + filepath.Dir(tools.Codex(t)) + ":/usr/bin:/bin")
	w.shows(w.doctor(0), `^machine/model ok: sonnet on bedrock .* for \$0.00\d*[1-9]`, `^machine/model ok: gpt-6.1-sol on openai \(for review\) answered, for \$0.00\d*[1-9]`)
}

func TestNoCheckIsHandedTheModelsKey(t *testing.T) {
	w := locally(t, files{configPath: "setup: {commands: ['true'], env: [COPY]}\n" + passing})
	w.setenv("ANTHROPIC_API_KEY="+model.Key, "COPY="+model.Key)
	w.shows(w.doctor(1), `^repository/configuration failed: .*COPY`, `^machine/checks unchecked`, `^machine/model unchecked`)
}
