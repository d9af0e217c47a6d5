package claude

import (
	"slices"
	"testing"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
)

func TestNoSettingGivesAReadingStageAShell(t *testing.T) {
	task := agent.Task{Stage: config.StageTriage, Settings: config.Agent{Tools: []string{"Read", "Write", "Bash"}}}
	if offered, approved := toolsFor(task); !slices.Equal(offered, []string{"Read"}) || len(approved) > 0 {
		t.Errorf("offered %v, and approved %v", offered, approved)
	}
}

// Either flag alone keeps out the checkout's MCP servers today, so no run can tell that one is gone.
func TestTheCheckoutsServersAreLockedOutTwice(t *testing.T) {
	if args := arguments(agent.Task{}, "system.md", false); !slices.Contains(args, "--restricted") || !slices.Contains(args, "--strict-mcp-config") {
		t.Errorf("the arguments are %v", args)
	}
}
