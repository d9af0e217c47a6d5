package faults

import (
	"errors"
	"os"
	"syscall"
	"testing"

	"github.com/andon/andon/test/rig"
)

// job is a workflow run that has been started.
type job struct {
	process *os.Process
	ended   chan struct{}
	run     rig.Run
	err     error
}

// A signal fails only if the process has ended, which its exit code shows.
func (j *job) kill() { _ = j.process.Kill() }
func (j *job) wake() { _ = j.process.Signal(syscall.SIGCONT) }

// freeze returns once every thread has stopped, which the signal alone does not ensure.
func (j *job) freeze(t *testing.T) {
	t.Helper()
	rig.Check(t, j.process.Signal(syscall.SIGSTOP))
	for {
		if _, err := syscall.Wait4(j.process.Pid, nil, syscall.WUNTRACED, nil); !errors.Is(err, syscall.EINTR) {
			rig.Check(t, err)
			return
		}
	}
}

func (j *job) wait(t *testing.T) rig.Run {
	t.Helper()
	<-j.ended
	rig.Check(t, j.err)
	return j.run
}

func (j *job) succeeds(t *testing.T) rig.Run {
	t.Helper()
	run := j.wait(t)
	if run.Exit != 0 {
		t.Errorf("the run for %s %s exited with %d:\n%s", run.Event.Name, run.Event.Action, run.Exit, run.Log)
	}
	return run
}

// reaches waits for a moment in the run.
func (j *job) reaches(t *testing.T, moment <-chan struct{}) {
	t.Helper()
	select {
	case <-moment:
	case <-j.ended:
		t.Fatalf("the run ended before it could be disturbed:\n%s", j.run.Log)
	}
}
