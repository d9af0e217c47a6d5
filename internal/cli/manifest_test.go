package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
)

func TestActionPassesEveryInputToAndonAlone(t *testing.T) {
	content, err := os.ReadFile("../../action.yml")
	if err != nil {
		t.Fatal(err)
	}
	var action struct {
		Inputs map[string]struct{ Description string }
		Runs   struct {
			Steps []struct {
				ID, Name, Run string
				Env, With     map[string]string
			}
		}
	}
	if err := yaml.Unmarshal(content, &action); err != nil {
		t.Fatal(err)
	}
	read := append(slices.Collect(maps.Keys(inputVariables)), "config", "issue", "mode", "stages")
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
