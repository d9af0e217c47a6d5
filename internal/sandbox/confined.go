package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// runConfined runs cmd under bubblewrap, with Andon's own program as process 1.
func (s *Sandbox) runConfined(ctx context.Context, cmd Command, program string) (Exit, error) {
	bwrap, err := s.bubblewrap()
	if err != nil {
		return Exit{}, err
	}
	allowed, err := s.allowlist(cmd)
	if err != nil {
		return Exit{}, err
	}
	ports := allowed.loopbackPorts()
	proxyPort := sparePort(ports)
	ports = append(ports, proxyPort)
	modelPort := sparePort(ports)
	if cmd.Model != nil {
		ports = append(ports, modelPort)
	}
	job := order{
		Program: program,
		Argv:    cmd.argv(loopbackURL(modelPort)),
		Dir:     cmp.Or(cmd.Dir, privateHome),
		Env:     s.confinedEnvironment(cmd, loopbackURL(proxyPort), loopbackURL(modelPort)),
		Ports:   ports,
	}

	services := newServices(ctx)
	proxy := newEgress(allowed, s.parent, services)
	code, err := confine(ctx, bwrap, s.view(cmd, program), cmd, job, func(listener net.Listener, port int) {
		switch port {
		case proxyPort:
			services.serve(listener, proxy)
		case modelPort:
			services.serve(listener, cmd.Model)
		default:
			services.forward(listener, port)
		}
	})
	services.stop()
	refused := proxy.close()
	if cmd.Offline {
		// People take these for what to add to sandbox.hosts, which would not help.
		refused = nil
	}
	return Exit{Code: code, RefusedHosts: refused}, err
}

// sparePort picks a port in the sandbox's own network: below those that the
// kernel hands out, and far from those that projects choose.
func sparePort(taken []int) int {
	port := 29170
	for slices.Contains(taken, port) {
		port++
	}
	return port
}

func loopbackURL(port int) string { return "http://127.0.0.1:" + strconv.Itoa(port) }

// confine carries out job and gives serve each listener from inside the sandbox.
func confine(ctx context.Context, bwrap string, v *view, cmd Command, job order, serve func(net.Listener, int)) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, fmt.Errorf("find Andon's own program: %w", err)
	}
	streams, err := openStreams(cmd)
	if err != nil {
		return 0, err
	}
	defer streams.close()
	control, theirs, err := controlPair()
	if err != nil {
		return 0, err
	}
	defer control.Close()

	files := &inherited{files: append([]*os.File{theirs}, streams.theirs[:]...)}
	var said bytes.Buffer
	process := exec.CommandContext(ctx, bwrap, bubblewrapArguments(v.arguments(files.feed), self)...)
	process.Env, process.Dir, process.Stderr, process.ExtraFiles = []string{}, "/", &said, files.files
	// A terminal's Ctrl-C is for Andon, which ends the command in good order.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// Hanging up makes process 1 exit, and the kernel lets it be reaped only
	// when all the others are gone. Killing bubblewrap would not wait for that.
	process.Cancel, process.WaitDelay = control.CloseWrite, 10*time.Second

	// --die-with-parent watches the thread that started bubblewrap.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err = files.err; err == nil {
		err = process.Start()
	}
	files.close()
	if err != nil {
		return 0, fmt.Errorf("start bubblewrap: %w", err)
	}
	err = job.send(control, serve)
	if err != nil {
		_ = control.CloseWrite()
	}
	waitErr := process.Wait()
	switch {
	case errors.Is(err, errNoReceipt):
		return 0, startError(cmp.Or(said.String(), fmt.Sprint(waitErr)))
	case err != nil:
		return 0, err
	case process.ProcessState == nil:
		return 0, waitErr
	}
	return exitCode(process.ProcessState.Sys().(syscall.WaitStatus)), nil
}

func bubblewrapArguments(mounts []string, self string) []string {
	uid, gid := identity()
	args := slices.Concat([]string{
		"--unshare-all", "--unshare-user", "--uid", strconv.Itoa(uid), "--gid", strconv.Itoa(gid), "--hostname", userName,
		"--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1",
	}, mounts, []string{"--proc", "/proc", "--ro-bind", self, initPath, "--remount-ro", "/"})
	if os.Getuid() == 0 {
		// Root needs no capability to write the kernel's settings.
		args = append(args, "--remount-ro", "/proc")
	}
	return append(args, "--", initPath, initFlag)
}

// pipeCapacity is the least that a pipe holds without a reader.
const pipeCapacity = 4096

// inherited is the descriptors that bubblewrap starts with, from controlFD up.
type inherited struct {
	files []*os.File
	err   error
}

func (in *inherited) feed(text string) string {
	r, w, err := os.Pipe()
	if err == nil {
		_, err = w.WriteString(text)
		err = errors.Join(err, w.Close())
		in.files = append(in.files, r)
	}
	in.err = errors.Join(in.err, err)
	return strconv.Itoa(controlFD + len(in.files) - 1)
}

func (in *inherited) close() {
	for _, f := range in.files {
		f.Close()
	}
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
