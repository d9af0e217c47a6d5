package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"

	"github.com/andon/andon/internal/app"
)

type manifest struct {
	Inputs  map[string]struct{ Description string }
	Outputs map[string]struct{ Value string }
	Runs    struct {
		Steps []struct {
			ID, Name, Run string
			Env, With     map[string]string
		}
	}
}

func readManifest(t *testing.T) (action manifest) {
	t.Helper()
	content, err := os.ReadFile("../../action.yml")
	if err == nil {
		err = yaml.Unmarshal(content, &action)
	}
	if err != nil {
		t.Fatal(err)
	}
	return action
}

func TestEveryOutputIsSetEvenByARunThatFails(t *testing.T) {
	path := filepath.Join(t.TempDir(), "output")
	p := program{environ: app.Environ{"GITHUB_OUTPUT=" + path}}
	err := p.reportToRunner(nil, errors.New("no key"), 90*time.Second)
	content, reading := os.ReadFile(path)
	if err = errors.Join(err, reading); err != nil {
		t.Fatal(err)
	}
	const want = "stage=none\ndue=\nexecuted=false\nresult=error\nstate=\nissue=\npr_number=\ncost_usd=0.0000\nduration_seconds=90\nlogs=\n"
	if string(content) != want {
		t.Errorf("the outputs are\n%s", content)
	}
	set := map[string]struct{ Value string }{}
	for output := range strings.Lines(string(content)) {
		name, _, _ := strings.Cut(output, "=")
		set[name] = struct{ Value string }{"${{ steps.andon.outputs." + name + " }}"}
	}
	if diff := cmp.Diff(set, readManifest(t).Outputs); diff != "" {
		t.Errorf("action.yml's outputs (-want +got):\n%s", diff)
	}
}

func TestActionPassesEveryInputToAndonAlone(t *testing.T) {
	action := readManifest(t)
	read := append(slices.Collect(maps.Keys(inputVariables)), "config", "wake", "issue", "mode", "stages")
	declared := slices.Sorted(slices.Values(append(read, "upload_logs")))
	if diff := cmp.Diff(declared, slices.Sorted(maps.Keys(action.Inputs))); diff != "" {
		t.Errorf("action.yml's inputs (-want +got):\n%s", diff)
	}
	want := map[string]string{"ANDON_GIVEN_TOKEN": "${{ inputs.github_token != github.token }}"}
	for _, name := range read {
		want["INPUT_"+strings.ToUpper(name)] = "${{ inputs." + name + " }}"
	}
	var got map[string]string
	for _, step := range action.Runs.Steps {
		if step.ID == "andon" {
			got = step.Env
			continue
		}
		// Any other input may be a secret.
		if rest := strings.ReplaceAll(fmt.Sprint(step), "inputs.upload_logs", ""); strings.Contains(rest, "inputs.") || strings.Contains(rest, "token") {
			t.Errorf("the step %q is given an input or a token", step.Name)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the variables of the step that runs Andon (-want +got):\n%s", diff)
	}
}
