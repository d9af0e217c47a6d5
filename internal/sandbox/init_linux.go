package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// Init must be the first call in main and TestMain. In a process that was
// started as a sandbox's process 1, it never returns.
func Init() {
	if len(os.Args) != 2 || os.Args[1] != initFlag || os.Getpid() != 1 {
		return
	}
	code, err := supervise()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	// os.Exit would linger for a second under the race detector.
	syscall.Exit(code)
}

// supervise runs the ordered command. When this process exits, the kernel ends
// every other in the sandbox.
func supervise() (int, error) {
	// The command must not trace this process, take its descriptors or end it.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return 0, err
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	if err := sealDescriptors(); err != nil {
		return 0, err
	}
	control, err := unixConn(controlFD)
	if err != nil {
		return 0, err
	}
	var job order
	if err := json.NewDecoder(control).Decode(&job); err != nil {
		return 0, err
	}
	go func() {
		// Andon hangs up to stop the command, and by dying.
		_, _ = io.Copy(io.Discard, control)
		syscall.Exit(128 + int(syscall.SIGKILL))
	}()

	pid, listeners, err := start(job)
	if err != nil {
		return 1, json.NewEncoder(control).Encode(receipt{Error: err.Error()})
	}
	if _, _, err := control.WriteMsgUnix([]byte("{}"), syscall.UnixRights(listeners...), nil); err != nil {
		return 0, err
	}
	return reap(pid)
}

// sealDescriptors keeps from the command whatever was open when Andon started,
// such as a shell's handle on a file outside the sandbox.
func sealDescriptors() error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		var fd int
		if _, err := fmt.Sscan(entry.Name(), &fd); err == nil {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

func start(job order) (pid int, listeners []int, err error) {
	for _, port := range job.Ports {
		fd, err := listen(syscall.AF_INET, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}})
		if errors.Is(err, syscall.EACCES) {
			return 0, nil, fmt.Errorf("port %d cannot be opened in the sandbox; move the service to a port above 1023", port)
		} else if err != nil {
			return 0, nil, fmt.Errorf("listen on port %d in the sandbox: %w", port, err)
		}
		listeners = append(listeners, fd)
		// Some clients try only ::1 for localhost, and some kernels have no IPv6.
		if fd, err := listen(syscall.AF_INET6, &syscall.SockaddrInet6{Port: port, Addr: [16]byte(net.IPv6loopback)}); err == nil {
			listeners = append(listeners, fd)
		}
	}
	streams := []uintptr{controlFD + 1, controlFD + 2, controlFD + 3}
	pid, err = syscall.ForkExec(job.Program, job.Argv, &syscall.ProcAttr{
		Dir: job.Dir, Env: job.Env, Files: streams, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if errors.Is(err, syscall.ENOENT) {
		return 0, nil, fmt.Errorf("start %s: it or its interpreter is not visible in the sandbox; add that folder to sandbox.read", job.Program)
	} else if err != nil {
		return 0, nil, fmt.Errorf("start %s: %w", job.Program, err)
	}
	return pid, listeners, nil
}

func listen(family int, address syscall.Sockaddr) (int, error) {
	fd, err := syscall.Socket(family, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	if err := syscall.Bind(fd, address); err != nil {
		return 0, err
	}
	return fd, syscall.Listen(fd, syscall.SOMAXCONN)
}

// reap collects orphans until the command itself ends.
func reap(command int) (int, error) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if pid == command {
			return exitCode(status), nil
		}
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return 0, err
		}
	}
}
