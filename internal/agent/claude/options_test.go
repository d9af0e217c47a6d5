package claude

import (
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/proxy"
)

func TestAliasesOnACloud(t *testing.T) {
	p, err := proxy.FromEnv([]string{"ANTHROPIC_FOUNDRY_API_KEY=made-up", "ANTHROPIC_FOUNDRY_BASE_URL=http://127.0.0.1:1", "ANTHROPIC_DEFAULT_OPUS_MODEL=ours"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct{ provider, model, want string }{
		{"foundry", "sonnet", "claude-sonnet-5-5"},
		{"foundry", "opus", "opus"},
		{"foundry", "deployed", "deployed"},
		{"anthropic", "sonnet", "sonnet"},
	} {
		provider, err := p.Provider(tt.provider)
		if err != nil {
			t.Fatal(err)
		}
		if got := modelOn(provider, tt.model); got != tt.want {
			t.Errorf("%s on %s is %s, want %s", tt.model, tt.provider, got, tt.want)
		}
	}
}

func TestOnlyListedToolsAreOffered(t *testing.T) {
	for _, tt := range []struct {
		listed string
		edit   bool
		want   string
	}{
		{"", true, "Read,Grep,Glob,Edit,Write,Bash"},
		{"Read Edit NotebookEdit", true, "Read,Edit,NotebookEdit"},
		{"Read Edit Bash", false, "Read"},
		{"Bash", false, ""},
	} {
		args := arguments(agent.Task{Edit: tt.edit, Settings: config.Agent{Tools: strings.Fields(tt.listed)}}, "system.md", false)
		if !slices.Contains(args, "--tools="+tt.want) {
			t.Errorf("%q gave %q, want %s", tt.listed, args, tt.want)
		}
	}
}
