//go:build !linux

package main

import "os/exec"

// untilExit only starts cmd: elsewhere there is no peak of one process to read.
func untilExit(cmd *exec.Cmd) (peak int, err error) { return 0, cmd.Start() }
