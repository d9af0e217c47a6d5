package cli

import "github.com/spf13/cobra"

func (p *program) initCommands() []*cobra.Command { return nil }
