package cli

import "github.com/spf13/cobra"

func (p *program) serveCommands() []*cobra.Command { return nil }
