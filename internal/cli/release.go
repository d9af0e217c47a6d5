package cli

import (
	"cmp"
	"runtime/debug"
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
