package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

const released = "#!/bin/sh\necho the release\n"

// step runs one of the Action's scripts as a runner does.
func step(t *testing.T, env []string, command ...string) (log, outputs string, err error) {
	file := filepath.Join(t.TempDir(), "output")
	must(t, os.WriteFile(file, nil, 0o644))
	cmd := exec.Command("/bin/bash", command...)
	cmd.Env = append(tools.Env(t, env...), "GITHUB_OUTPUT="+file)
	out, err := cmd.CombinedOutput()
	return string(out), read(t, file), err
}

// install takes the steps of action.yml, and returns the log and what the program then says.
func (p *published) install(env ...string) (log, says string, err error) {
	temp, script := p.t.TempDir(), filepath.Join(p.dir, "action", "install.sh")
	env = append(slices.Clip(env), "RUNNER_TEMP="+temp)
	log, outputs, err := step(p.t, env, script, "download")
	if strings.HasPrefix(outputs, "build_key=") {
		var more string
		more, _, err = step(p.t, env, script, "build")
		log += more
	}
	out, _ := exec.Command(filepath.Join(temp, "andon-bin", "andon")).CombinedOutput()
	return log, strings.TrimSpace(string(out)), err
}

func TestActionRunsOnlyWhatItsRefNames(t *testing.T) {
	t.Parallel()
	tools.Program(t, "curl")
	edit := func(name string, change func(string) string) func(*published) {
		return func(p *published) {
			must(p.t, rig.WriteFiles(p.dir, map[string]string{name: change(read(p.t, p.dir, name))}))
		}
	}
	// The project's own settings for Go must not reach Andon's build.
	env := append(withGo(t, "/usr/bin:/bin"), "GOOS=windows", "GOFLAGS=-mod=vendor")
	for name, c := range map[string]struct {
		change    func(*published)
		log, says string
	}{
		"a release":          {func(*published) {}, `^Installed http`, "the release"},
		"a tampered archive": {func(p *published) { p.serve("#!/bin/sh\necho something else\n") }, `^::error::.* does not have the SHA-256 [0-9a-f]{64} `, ""},
		"an empty archive":   {func(p *published) { p.archive.Store(new([]byte)) }, `^::error::.* does not have the SHA-256`, ""},
		"a deleted release":  {func(p *published) { p.archive.Store(nil) }, `^::warning::.* could not be downloaded`, "built from source"},
		"no network":         {func(p *published) { p.unreachable.Store(true) }, `^::warning::.* could not be downloaded`, "built from source"},
		"no release":         {func(p *published) { must(p.t, os.Remove(filepath.Join(p.dir, "action", "release.txt"))) }, `is not a release`, "built from source"},
		"a patched release": {
			edit("cmd/andon/main.go", strings.NewReplacer("built from", "patched").Replace), `is not a release`, "patched source",
		},
		"another platform": {edit("action/release.txt", strings.NewReplacer(archiveName, "andon_aix_ppc64.tar.gz").Replace), `has no andon_`, "built from source"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPublished(t)
			p.release(released)
			c.change(p)
			log, says, err := p.install(env...)
			if shows(t, log, c.log); says != c.says || (err != nil) != (c.says == "") {
				t.Errorf("the program says %q (%v), want %q\n%s", says, err, c.says, log)
			}
		})
	}
}

func TestActionNeedsGoOnlyToBuild(t *testing.T) {
	t.Parallel()
	path := t.TempDir()
	for name := range strings.FieldsSeq("awk curl cut dirname find gzip mkdir rm sed shasum sort tar tr uname xargs") {
		must(t, os.Symlink(tools.Program(t, name), filepath.Join(path, name)))
	}
	p := newPublished(t)
	log, _, err := p.install("PATH=" + path)
	if shows(t, log, `^::error::.*has no Go.*actions/setup-go`); err == nil {
		t.Error("the step passed without a program")
	}
	// This PATH also has macOS's shasum, and no sha256sum.
	p.release(released)
	if log, says, err := p.install("PATH=" + path); says != "the release" {
		t.Errorf("the program says %q (%v)\n%s", says, err, log)
	}
}

// The Action tells a release from a changed copy by these folders alone.
func TestTheSourceHashCoversTheProgram(t *testing.T) {
	t.Parallel()
	list := exec.Command("go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", "./cmd/andon")
	list.Dir = tools.Root()
	out, err := list.Output()
	must(t, err)
	for dir := range strings.Lines(string(out)) {
		if !regexp.MustCompile(`^/(cmd|internal)/`).MatchString(strings.TrimPrefix(dir, tools.Root())) {
			t.Errorf("source_hash in action/install.sh leaves out %s", dir)
		}
	}
}

func TestActionChoosesTheCacheAndTheUpload(t *testing.T) {
	t.Parallel()
	usual := "GITHUB_SERVER_URL=https://github.com GITHUB_EVENT_NAME=issues GITHUB_REF=refs/heads/main DEFAULT_BRANCH=main " +
		"GITHUB_JOB=andon GITHUB_RUN_ATTEMPT=2 PRIVATE=false UPLOAD_LOGS=auto BUILD_KEY="
	choose := func(variables string) (string, string, error) {
		return step(t, strings.Fields(usual+" "+variables), filepath.Join(tools.Root(), "action", "services.sh"))
	}
	const artifact, everything = `artifact=andon-logs-andon-2-[0-9a-f]{12}\n`, " BUILD_KEY=k PRIVATE=true GITHUB_EVENT_NAME=schedule"
	for variables, want := range map[string]string{
		"":                               ``,
		"PRIVATE=":                       ``,
		"PRIVATE=true":                   artifact,
		"PRIVATE=true UPLOAD_LOGS=":      artifact,
		"PRIVATE=true UPLOAD_LOGS=false": ``,
		"UPLOAD_LOGS=True":               artifact,

		"BUILD_KEY=k": `restore=true\n`,
		"BUILD_KEY=k GITHUB_EVENT_NAME=schedule DEFAULT_BRANCH=":                         `restore=true\nsave=true\n`,
		"BUILD_KEY=k GITHUB_EVENT_NAME=workflow_dispatch":                                `restore=true\nsave=true\n`,
		"BUILD_KEY=k GITHUB_EVENT_NAME=workflow_dispatch GITHUB_REF=refs/heads/andon/7":  ``,
		"BUILD_KEY=k GITHUB_EVENT_NAME=pull_request_review GITHUB_REF=refs/pull/8/merge": ``,
		"BUILD_KEY=k GITHUB_EVENT_NAME=pull_request":                                     ``,

		"GITHUB_SERVER_URL=https://acme.ghe.com" + everything:  artifact + `restore=true\nsave=true\n`,
		"GITHUB_SERVER_URL=https://gitea.example" + everything: ``,
		"ACT=true" + everything:                                ``,
	} {
		if log, outputs, err := choose(variables); err != nil || log != "" || !regexp.MustCompile(`^`+want+`$`).MatchString(outputs) {
			t.Errorf("with %q the outputs are %q (%v), want %s\n%s", variables, outputs, err, want, log)
		}
	}

	_, first, _ := choose("PRIVATE=true")
	if _, second, _ := choose("PRIVATE=true"); first == second {
		t.Errorf("two jobs of one matrix both have %s", first)
	}
	log, _, err := choose("UPLOAD_LOGS=true ACT=true")
	must(t, err)
	shows(t, log, `^::warning::Andon cannot upload logs`)
	log, _, err = choose("UPLOAD_LOGS=always")
	if shows(t, log, `^::error::.*auto, true or false`); err == nil {
		t.Error("a bad upload_logs passed")
	}
}

func TestActionInstallsWithoutTheWorkflowsSecrets(t *testing.T) {
	t.Parallel()
	// Stand-ins note their environment. The download fails, so the build is tried too.
	path := t.TempDir()
	for _, name := range []string{"curl", "go"} {
		must(t, os.WriteFile(filepath.Join(path, name), []byte("#!/bin/bash\nenv >\"$0.env\"\nexit 1\n"), 0o755))
	}
	p := newPublished(t)
	p.release(released)
	_, _, _ = p.install("PATH="+path+":/usr/bin:/bin", "https_proxy=http://127.0.0.1:9", "SSL_CERT_FILE=/our ca.pem", "GOPROXY=off",
		"DEPLOY_KEY=made-up", "GOOGLE_CREDENTIALS=made-up", "not-an-identifier=made-up")
	curl, build := read(t, path, "curl.env"), read(t, path, "go.env")
	shows(t, curl, `^https_proxy=http://127.0.0.1:9$`, `^SSL_CERT_FILE=/our ca.pem$`)
	shows(t, build, `^https_proxy=`, `^GOPROXY=off$`, `^CGO_ENABLED=0$`)
	if strings.Contains(curl+build, "made-up") {
		t.Errorf("a secret reached curl or go:\n%s\n%s", curl, build)
	}
}
