package gitea

import "syscall"

// dieWithParent leaves no server behind a test that panics or times out.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
