package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/andon/andon/internal/git"
)

const testScript = `#!/bin/sh
set -eu

expect() {
	got=$(printf "$1" | sh $2)
	[ "$got" = "$(printf "$3")" ] || { printf 'FAIL: %s\ngot:  %s\nwant: %s\n' "$2" "$got" "$3"; exit 1; }
}

for test in tests/*.sh; do
	[ ! -f "$test" ] || . "./$test"
done
`

// Create makes the project's repository in dir. Player is a command that calls
// Play. The configuration names it, so that a command typed in any terminal gets
// the scripted agent too, and never a model.
func (p Project) Create(ctx context.Context, dir string, player, environ []string) error {
	command, err := json.Marshal(player)
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	config := fmt.Sprintf("agent: {engine: command, command: %s}\ngates: %s\nverify: {commands: [sh test.sh]}\nreview: {lenses: [compliance, bugs]}\nsandbox: {enabled: false}\n", command, p.gates)
	return git.Create(ctx, dir, "main", "chore: start "+p.Name+"\n", []git.File{
		{Path: ".andon/config.yml", Content: []byte(config)},
		{Path: "README.md", Content: []byte("# " + p.Name + "\n\nSmall tools that read standard input. `sh test.sh` tests them.\n")},
		{Path: "test.sh", Content: []byte(testScript)},
	}, environ)
}
