package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
)

// Andon and the sandbox's process 1 exchange one message each over a socket
// pair. Process 1 listens on the sandbox's loopback and hands the listeners
// out, so Andon serves them directly and no socket appears on any disk.

const (
	initPath = "/.andon/init"
	// initFlag is a flag so that a program which forgot to call Init rejects it.
	initFlag = "--andon-sandbox-init"
	// controlFD is followed by the command's input, output and error.
	controlFD = 3
	// maxListeners is how many descriptors Linux passes in one message.
	maxListeners = 253
)

// order is the command. It is not in bubblewrap's arguments, where any user of
// the machine could read a secret.
type order struct {
	Program string
	Argv    []string
	Dir     string
	Env     []string
	Ports   []int
}

// receipt comes with the listeners once the command has started.
type receipt struct {
	Error string
}

var errNoReceipt = errors.New("the sandbox ended before its command started")

func controlPair() (ours *net.UnixConn, theirs *os.File, err error) {
	// Without the lock, another command's process could inherit the pair.
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, fmt.Errorf("make a socket pair: %w", err)
	}
	theirs = os.NewFile(uintptr(fds[1]), "control")
	if ours, err = unixConn(fds[0]); err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return ours, theirs, nil
}

// unixConn takes over a descriptor.
func unixConn(fd int) (*net.UnixConn, error) {
	f := os.NewFile(uintptr(fd), "control")
	defer f.Close()
	conn, err := net.FileConn(f)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// send places the order and passes each listener that comes back to serve.
func (o order) send(control *net.UnixConn, serve func(net.Listener, int)) error {
	if err := json.NewEncoder(control).Encode(o); err != nil {
		return errNoReceipt
	}
	body, rights := make([]byte, 16<<10), make([]byte, syscall.CmsgSpace(4*maxListeners))
	n, rightsLen, _, _, err := control.ReadMsgUnix(body, rights)
	var got receipt
	if err != nil || json.Unmarshal(body[:n], &got) != nil {
		return errNoReceipt
	}
	if got.Error != "" {
		return errors.New(got.Error)
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:rightsLen])
	if err != nil || len(messages) != 1 {
		return errors.New("the sandbox sent no listeners")
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	for _, fd := range fds {
		f := os.NewFile(uintptr(fd), "listener")
		listener, listenErr := net.FileListener(f)
		f.Close()
		if err = errors.Join(err, listenErr); listenErr == nil {
			serve(listener, listener.Addr().(*net.TCPAddr).Port)
		}
	}
	return err
}
