package cli

import (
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
				ID  string
				Env map[string]string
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
	want, got := map[string]string{}, map[string]string{}
	for _, name := range read {
		want["INPUT_"+strings.ToUpper(name)] = "${{ inputs." + name + " }}"
		if n := strings.Count(string(content), "inputs."+name+" "); n != 1 {
			t.Errorf("action.yml uses the input %s %d times, want once", name, n)
		}
	}
	for _, step := range action.Runs.Steps {
		if step.ID == "andon" {
			got = step.Env
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the variables of the step that runs Andon (-want +got):\n%s", diff)
	}
}
