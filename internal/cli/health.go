package cli

import "github.com/spf13/cobra"

func (p *program) healthCommands() []*cobra.Command { return nil }
