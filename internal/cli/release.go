package cli

import (
	"cmp"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// A release sets these with the linker. stampedAction is where that release's
// Action is, as a workflow's uses: names it.
var stampedVersion, stampedAction string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(stampedVersion, info.Main.Version, "(devel)")
	}
	return "(devel)"
}

// Commands is the tree of commands, to describe in man pages and not to run.
func Commands() *cobra.Command { return new(program).root() }
