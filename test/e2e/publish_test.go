package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

func TestTheReleaseWorkflowRunsOnlyOnMain(t *testing.T) {
	t.Parallel()
	workflow, err := config.ReadYAML(config.Source{Data: []byte(read(t, tools.Root(), ".github", "workflows", "release.yml"))})
	must(t, err)
	jobs, err := workflow.Get("jobs").Fields()
	must(t, err)
	for _, job := range jobs[1:] {
		if !slices.Contains(job.Value.Get("needs").Texts(), jobs[0].Name) {
			t.Fatalf("the job %s does not wait for %s", job.Name, jobs[0].Name)
		}
	}
	var guard string
	for _, step := range jobs[0].Value.Get("steps").Items() {
		guard += step.Get("run").Text() + "\n"
	}
	for ref, allowed := range map[string]bool{"refs/heads/main": true, "refs/heads/andon/impl/7": false, "refs/tags/main": false} {
		if log, _, err := step(t, []string{"GITHUB_REF=" + ref}, "-ec", guard); (err == nil) != allowed {
			t.Errorf("on %s: %v\n%s", ref, err, log)
		}
	}
}

func TestOnlyACommitOfMainIsPublished(t *testing.T) {
	t.Parallel()
	dir, origin, path := t.TempDir(), t.TempDir(), t.TempDir()
	git := func(dir string, args ...string) string {
		out, err := rig.Git(dir, args...)
		must(t, err)
		return out
	}
	must(t, os.Symlink(tools.Program(t, "true"), filepath.Join(path, "gh")))
	must(t, rig.WriteFiles(dir, map[string]string{
		".ci/publish": read(t, tools.Root(), ".ci", "publish"), ".gitignore": "dist\n", "action/install.sh": "", "dist/release.txt": "/v1.0.0  url\n",
	}))
	git(origin, "init", "--bare")
	for _, args := range [][]string{
		{"init"}, {"config", "user.name", "A"}, {"config", "user.email", "a@example.com"}, {"remote", "add", "origin", origin},
		{"add", "."}, {"commit", "-m", "Start"}, {"push", "origin", "HEAD:refs/heads/main"}, {"commit", "--allow-empty", "-m", "Unreviewed"},
	} {
		git(dir, args...)
	}
	publish := func() (log, tags string) {
		log, _, _ = step(t, []string{"PATH=" + path + ":/usr/bin:/bin", "VERSION=v1.0.0"}, filepath.Join(dir, ".ci", "publish"))
		return log, git(origin, "tag")
	}

	log, tags := publish()
	if shows(t, log, `is not on origin's main`); tags != "" {
		t.Fatalf("it was published as %s", tags)
	}
	git(dir, "push", "origin", "HEAD:refs/heads/main")
	_, tags = publish()
	shows(t, tags, `^v1$`, `^v1\.0\.0$`)
}
