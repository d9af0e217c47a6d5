package cli

import "github.com/spf13/cobra"

func (p *program) doctorCommands() []*cobra.Command { return nil }
