// Package gitea starts a real Gitea on loopback, for tests.
package gitea

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/andon/andon/test/tools"
)

//go:embed app.ini
var settings string

// Server is a running Gitea. Its methods are safe for concurrent use.
type Server struct {
	URL string

	dir     string
	account *user.User
	process *os.Process
	exited  chan struct{}

	mu     sync.Mutex
	tokens map[string]string
	repos  int
}

var shared struct {
	sync.Mutex
	server *Server
	users  int
}

// Shared is the test binary's one server, which stops when the last test that
// asked for it ends. Call it before t.Parallel, or it may start more than once.
func Shared(tb testing.TB) *Server {
	tb.Helper()
	program := tools.Program(tb, "gitea")
	shared.Lock()
	defer shared.Unlock()
	if shared.users == 0 {
		var err error
		if shared.server, err = Start(program); err != nil {
			tb.Fatal(err)
		}
	}
	shared.users++
	tb.Cleanup(func() {
		shared.Lock()
		defer shared.Unlock()
		if shared.users--; shared.users == 0 {
			if err := shared.server.Close(); err != nil {
				tb.Error(err)
			}
		}
	})
	return shared.server
}

// Start starts a server with one administrator and the organization Org.
func Start(program string) (_ *Server, err error) {
	s := &Server{tokens: map[string]string{}}
	// Gitea refuses to run as root.
	if s.account, err = user.Current(); os.Getuid() == 0 {
		s.account, err = user.Lookup("nobody")
	}
	if err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "gitea-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("start Gitea: %w\n%s", err, s.Log()), s.Close())
		}
	}()
	if err := s.install(program); err != nil {
		return nil, err
	}
	// Something else can take the port between its choice and Gitea's start.
	for range 3 {
		if err = s.serve(); !errors.Is(err, errExited) {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	return s, s.populate()
}

// install puts the program where its account can reach it, which a checkout may not be.
func (s *Server) install(program string) error {
	program, err := filepath.EvalSymlinks(program)
	if err != nil {
		return err
	}
	if uid, gid := s.ids(); uid != os.Getuid() {
		if err := os.Chown(s.dir, uid, gid); err != nil {
			return err
		}
	}
	installed := filepath.Join(s.dir, "gitea")
	if info, err := os.Stat(program); err == nil && info.Mode().Perm()&0o005 == 0o005 && os.Link(program, installed) == nil {
		return nil
	}
	// A child forked meanwhile would hold the copy open, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	from, err := os.Open(program)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.Create(installed)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Chmod(0o755), to.Close())
}

func (s *Server) ids() (uid, gid int) {
	uid, _ = strconv.Atoi(s.account.Uid)
	gid, _ = strconv.Atoi(s.account.Gid)
	return uid, gid
}

func (s *Server) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.dir, "gitea"), append([]string{"--config", filepath.Join(s.dir, "app.ini")}, args...)...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=/usr/bin:/bin", "HOME=" + s.dir, "USER=" + s.account.Username, "GOGC=400"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	if uid, gid := s.ids(); uid != os.Getuid() {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	return cmd
}

func (s *Server) configure() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	s.URL = "http://127.0.0.1:" + port
	values := map[string]string{"USER": s.account.Username, "DIR": s.dir, "PORT": port}
	path := filepath.Join(s.dir, "app.ini")
	err = os.WriteFile(path, []byte(os.Expand(settings, func(name string) string { return values[name] })), 0o600)
	if uid, gid := s.ids(); err == nil && uid != os.Getuid() {
		err = os.Chown(path, uid, gid) // Gitea adds its secrets to it
	}
	return errors.Join(err, listener.Close())
}

var errExited = errors.New("it exited")

func (s *Server) serve() error {
	if err := s.configure(); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.dir, "output"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, started, exited := s.command("web"), make(chan error), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	go func() {
		runtime.LockOSThread() // the parent that it dies with is this thread
		defer close(exited)
		started <- cmd.Start()
		_ = cmd.Wait()
	}()
	if err := <-started; err != nil {
		return err
	}
	s.process, s.exited = cmd.Process, exited
	client := http.Client{Timeout: 5 * time.Second}
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); {
		select {
		case <-exited:
			s.process = nil
			return errExited
		case <-time.After(25 * time.Millisecond):
		}
		if response, err := client.Get(s.URL + "/api/healthz"); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return nil
		}
	}
	return errors.New("it never answered")
}

// Log is the errors that the server has printed.
func (s *Server) Log() string {
	output, _ := os.ReadFile(filepath.Join(s.dir, "output"))
	return string(output)
}

// Close ends the server and removes its files.
func (s *Server) Close() error {
	if s.process != nil {
		_ = syscall.Kill(-s.process.Pid, syscall.SIGKILL)
		<-s.exited
	}
	// Its gits have groups of their own, and may still be writing for a moment.
	err := os.RemoveAll(s.dir)
	for tries := 0; err != nil && tries < 20; tries++ {
		time.Sleep(100 * time.Millisecond)
		err = os.RemoveAll(s.dir)
	}
	return err
}
