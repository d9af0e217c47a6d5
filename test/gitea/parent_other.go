//go:build !linux

package gitea

import "syscall"

func dieWithParent(*syscall.SysProcAttr) {}
