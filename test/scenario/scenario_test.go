// Package scenario runs the scripts in testdata against the real program.
//
// A script's files under repo/ are the repository's first commit, and it starts
// in that folder. $ON is the flag that names the forge. Scripts in any/ run on
// every forge, hosted/ on those with people and workflows, and the rest on the
// forge that their folder names. commands_test.go lists what a script can do.
package scenario

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

type openSite func(dir string, files map[string]string) (rig.Site, error)

// With -short, every script runs on one forge, and those that lean most on an
// adapter run on the others too.
var (
	alsoLocally = []string{"base_conflicts", "base_moves", "interrupt", "killed", "lost_ledger", "other_base", "quick", "review_fix", "stop"}
	alsoOnGitea = []string{"auto_waits_for_ci", "line_comments", "line_strangers", "lost_events", "quick", "review_fix", "trust"}
)

// scripts lists those in the folders. With -short, only the chosen ones of those that are shared.
func scripts(own string, shared, chosen []string) []string {
	var all []string
	for _, folder := range append(shared, own) {
		found, _ := filepath.Glob(filepath.Join("testdata", folder, "*.txtar"))
		all = append(all, slices.DeleteFunc(found, func(path string) bool {
			return testing.Short() && chosen != nil && folder != own && !slices.Contains(chosen, strings.TrimSuffix(filepath.Base(path), ".txtar"))
		})...)
	}
	return all
}

func TestLocal(t *testing.T) {
	run(t, func(dir string, files map[string]string) (rig.Site, error) { return rig.NewLocal(dir, files) }, scripts("local", []string{"any"}, alsoLocally))
}

func TestGitHub(t *testing.T) {
	tools.Package(t, "@octokit/openapi")
	run(t, func(_ string, files map[string]string) (rig.Site, error) { return rig.NewGitHub(files) }, scripts("github", []string{"any", "hosted"}, nil))
}

// stage is what a script's commands act on.
type stage struct {
	site  rig.Site
	agent *puppet.Server
	// runnerEnv has no credential of the terminal's.
	runnerEnv []string
}

type stageKey struct{}

func run(t *testing.T, open openSite, scripts []string) {
	t.Parallel()
	tools.Program(t, "bwrap")
	andon, agent := tools.AndonAsTested(t), tools.Build(t, "test/puppet/agent")
	testscript.Run(t, testscript.Params{
		Files: scripts, Cmds: commands(), RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error { return setUp(env, open, filepath.Dir(andon), agent) },
	})
}

func setUp(env *testscript.Env, open openSite, programs, agent string) error {
	repo, home := filepath.Join(env.WorkDir, "repo"), filepath.Join(env.WorkDir, "home")
	// Nothing of the developer's is inherited, their own agent least of all.
	// A script that loses its scripted agent must not download a real one.
	base := []string{"PATH=" + programs + ":/usr/bin:/bin", "GORACE=atexit_sleep_ms=0", "LANG=C.UTF-8", "npm_config_offline=true"}
	s := &stage{agent: puppet.Start(), runnerEnv: base}
	env.Defer(s.agent.Close)

	files := map[string]string{"README.md": "A project.\n"}
	if err := os.MkdirAll(repo, 0o755); err != nil {
		return err
	}
	err := fs.WalkDir(os.DirFS(repo), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(repo, path))
		files[path] = string(content)
		return err
	})
	if err != nil {
		return err
	}
	agentConfig := s.agent.Config(agent) + "\n"
	// A script whose configuration is a path uses that file of the project's.
	if path := strings.TrimSpace(files[".andon/config.yml"]); strings.HasPrefix(path, "examples/") {
		example, err := os.ReadFile(filepath.Join(tools.Root(), path))
		if err != nil {
			return err
		}
		files[".andon/config.yml"] = string(example)
	}
	files[".andon/config.yml"] += agentConfig
	if s.site, err = open(repo, files); err != nil {
		return err
	}
	env.Defer(func() {
		if err := s.site.Close(); err != nil {
			env.T().Fatal(err)
		}
	})
	env.Cd, env.Values[stageKey{}] = repo, s
	env.Vars = append(append(env.Vars, base...), "HOME="+home, "ON="+s.site.Flag(), "AGENT="+agentConfig, "GIT_CONFIG_NOSYSTEM=1")
	env.Vars = append(env.Vars, s.site.Env()...)
	return os.Mkdir(home, 0o755)
}
