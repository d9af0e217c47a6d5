// Andon turns an issue into a verified, reviewed pull request with coding agents.
package main

import (
	"os"

	"github.com/andon/andon/internal/cli"
)

func main() { os.Exit(cli.Main()) }
