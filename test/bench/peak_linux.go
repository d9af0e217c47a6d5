package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
)

// untilExit starts cmd, holds it as it exits, and reads its peak memory. The
// caller then waits for it. The maxrss of wait(2) would not do: it starts from
// the parent's size, and takes in every child's.
func untilExit(cmd *exec.Cmd) (peak int, err error) {
	// Only the thread that started a process may trace it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	for pid := cmd.Process.Pid; ; {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(pid, &status, 0, nil)
		signal := status.StopSignal()
		switch {
		case errors.Is(err, syscall.EINTR):
			continue
		case err != nil:
			return 0, err
		case !status.Stopped():
			return 0, errors.New("the process ended before its memory could be read")
		case status.TrapCause() == syscall.PTRACE_EVENT_EXIT:
			peak, err := highWaterMark(pid)
			return peak, errors.Join(err, syscall.PtraceDetach(pid))
		case signal == syscall.SIGTRAP:
			signal, err = 0, syscall.PtraceSetOptions(pid, syscall.PTRACE_O_TRACEEXIT)
		}
		// Another thread's exit can take the process out of this stop.
		if err := errors.Join(err, syscall.PtraceCont(pid, int(signal))); err != nil && !errors.Is(err, syscall.ESRCH) {
			return 0, err
		}
	}
}

func highWaterMark(pid int) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int
	_, err = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10, err
}
