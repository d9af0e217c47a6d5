package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"syscall"
	"time"
)

// runUnconfined runs cmd with the user's own access, in a process group.
func (s *Sandbox) runUnconfined(ctx context.Context, cmd Command, program string) (Exit, error) {
	services := newServices(ctx)
	defer services.stop()
	var modelURL string
	if cmd.Model != nil {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return Exit{}, fmt.Errorf("serve the model: %w", err)
		}
		// Every user of the machine can reach the port, but cannot guess the path.
		secret := "/" + rand.Text()
		services.serve(listener, http.StripPrefix(secret, cmd.Model))
		modelURL = "http://" + listener.Addr().String() + secret
	}
	streams, err := openStreams(cmd)
	if err != nil {
		return Exit{}, err
	}
	defer streams.close()
	group, endGroup, err := newProcessGroup()
	if err != nil {
		return Exit{}, fmt.Errorf("start a process group: %w", err)
	}
	defer endGroup()

	process := exec.CommandContext(ctx, program)
	process.Args, process.Dir, process.Env = cmd.argv(modelURL), cmd.Dir, s.unconfinedEnvironment(cmd, modelURL)
	process.Stdin, process.Stdout, process.Stderr = streams.theirs[0], streams.theirs[1], streams.theirs[2]
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	// Claude Code gives each command a group of its own, and ends those only if it is asked to stop.
	process.Cancel, process.WaitDelay = func() error { return process.Process.Signal(syscall.SIGTERM) }, 2*time.Second
	if err := process.Run(); process.ProcessState == nil {
		return Exit{}, fmt.Errorf("start %s: %w", program, err)
	}
	return Exit{Code: exitCode(process.ProcessState.Sys().(syscall.WaitStatus))}, nil
}

// newProcessGroup starts a group whose leader kills it when its input closes,
// which happens even if Andon is killed. A parent-death signal would reach one
// process only, and macOS has none.
func newProcessGroup() (id int, end func(), err error) {
	leader := exec.Command("/bin/sh", "-c", "trap '' HUP INT QUIT TERM; read -r _; kill -s KILL 0")
	leader.Env, leader.Dir, leader.SysProcAttr = []string{}, "/", &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil {
		return 0, nil, err
	}
	if err := leader.Start(); err != nil {
		return 0, nil, err
	}
	return leader.Process.Pid, func() {
		_ = syscall.Kill(-leader.Process.Pid, syscall.SIGKILL)
		_ = leader.Wait()
	}, nil
}
