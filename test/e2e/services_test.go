package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// servicesWorkflow runs the Action, and then shows what it left in the workspace.
const servicesWorkflow = `
on: [schedule, issues]
jobs:
  work:
    runs-on: ubuntu-latest
    steps:
      - uses: acme/andon@v1
      - if: always()
        run: echo "left [$(ls -A)]"
`

// failing is a program that leaves logs and fails.
const failing = `#!/bin/sh
mkdir "$RUNNER_TEMP/logs" && echo '{}' >"$RUNNER_TEMP/logs/events.jsonl" && echo "logs=$RUNNER_TEMP/logs" >>"$GITHUB_OUTPUT"
exit 1
`

func inPrivate(event string) rig.Event {
	return rig.Event{Name: event, Payload: []byte(`{"ref": "refs/heads/main", "repository": {"private": true, "default_branch": "main"}}`)}
}

// likeGitHub is the flags that hide act from the Action, and that stand in for
// GitHub's own actions with a folder. That proves the wiring, and nothing of theirs.
func likeGitHub(t *testing.T, store string) []string {
	dir := t.TempDir()
	standIn := func(script string) string {
		return fmt.Sprintf(`{inputs: {name: {}, key: {}, path: {}}, runs: {using: composite, steps: [{shell: bash, run: %q}]}}`, script)
	}
	kept := filepath.Join(store, "${{ inputs.key || inputs.name }}")
	keep := standIn("cp -R ${{ inputs.path }} " + kept)
	must(t, rig.WriteFiles(dir, map[string]string{
		"bashrc": "unset ACT\n", "action.yml": keep, "save/action.yml": keep,
		"restore/action.yml": standIn("cp -R " + kept + "/. ${{ inputs.path }}"),
	}))
	flags := []string{"--env=BASH_ENV=" + filepath.Join(dir, "bashrc"), "--env=GITHUB_REF=refs/heads/main"}
	parts := read(t, tools.Root(), "action/cache/action.yml") + read(t, tools.Root(), "action/upload/action.yml")
	for _, uses := range regexp.MustCompile(`uses: (actions/[a-z-]+)\S*(@[0-9a-f]{40})`).FindAllStringSubmatch(parts, -1) {
		flags = append(flags, "--local-repository="+uses[1]+uses[2]+"="+dir)
	}
	return flags
}

func TestActionUploadsTheLogsOfAFailedRun(t *testing.T) {
	t.Parallel()
	p, store := newPublished(t), t.TempDir()
	p.release(failing)
	run := p.act(offline(t), servicesWorkflow, inPrivate("issues"), likeGitHub(t, store)...)
	uploaded, _ := filepath.Glob(filepath.Join(store, "andon-logs-work-1-*", "events.jsonl"))
	if shows(t, run.log, `^left \[\]$`); run.err == nil || len(uploaded) != 1 {
		t.Errorf("want a failed job and one artifact, got %v and %v\n%s", run.err, uploaded, run.log)
	}
}

func TestActionFetchesNoOtherActionUnderAct(t *testing.T) {
	t.Parallel()
	p := newPublished(t)
	p.release(strings.Replace(failing, "exit 1", "exit 0", 1))
	run := p.act(offline(t), servicesWorkflow, inPrivate("issues"))
	if shows(t, run.outputs["logs"], `/logs$`); run.err != nil {
		t.Errorf("%v\n%s", run.err, run.log)
	}
}

func TestActionBuildsOnceAndThenUsesTheCache(t *testing.T) {
	t.Parallel()
	p, flags := newPublished(t), likeGitHub(t, t.TempDir())
	// The second run's go would fail.
	broken := t.TempDir()
	must(t, os.Symlink(tools.Program(t, "false"), filepath.Join(broken, "go")))
	for _, run := range []actRun{
		p.act(offline(t, withGo(t, "/usr/bin:/bin")...), servicesWorkflow, inPrivate("schedule"), flags...),
		p.act(offline(t, "PATH="+broken+":/usr/bin:/bin"), servicesWorkflow, inPrivate("issues"), flags...),
	} {
		if shows(t, run.log, `^built from source$`, `^left \[\]$`); run.err != nil {
			t.Errorf("%v\n%s", run.err, run.log)
		}
	}
}
