package cli

import "github.com/spf13/cobra"

func (p *program) learnCommands() []*cobra.Command { return nil }
