package sandbox

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/andon/andon/internal/config"
)

func TestStreamsAndExitCodes(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *world) {
		input := strings.Repeat("a line of input\n", 100_000)
		var stdout, stderr strings.Builder
		exit, err := w.run(t.Context(), Command{Argv: []string{"sh", "-c", "cat; pwd >&2; exit 7"}, Stdin: strings.NewReader(input), Stdout: &stdout, Stderr: &stderr})
		if err != nil || exit.Code != 7 || stdout.String() != input || stderr.String() != w.place.Dir+"\n" {
			t.Errorf("exit %+v, error %v, %d bytes of output, stderr %q", exit, err, stdout.Len(), stderr.String())
		}
		if _, exit := w.shell(Command{}, "kill -KILL $$"); exit.Code != 137 {
			t.Errorf("a killed command gave %d", exit.Code)
		}
		endless, writer := io.Pipe()
		defer writer.Close()
		if got, _ := w.shell(Command{Stdin: endless}, "echo unread"); got != "unread" {
			t.Errorf("with input that never ends: %q", got)
		}
	})
}

func TestBadCommands(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *world) {
		w.write("work/checkout/orphan", "#!/no/such/interpreter\n")
		for want, cmd := range map[string]Command{
			"no program":      {},
			"no-such-program": {Argv: []string{"no-such-program"}},
			"checkout/orphan": {Argv: []string{"./orphan"}},
			"no variable":     {Argv: []string{"true"}, Model: says("")},
		} {
			if _, err := w.run(t.Context(), cmd); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		}
	})
}

// lingering leaves behind a process that holds a lock on the file "held", and
// then prints a line. In the sandbox it is a true daemon, in its own session.
func lingering(w *world) string {
	if runtime.GOOS != "linux" {
		w.tb.Skip("needs flock(1)")
	}
	detach := ""
	if w.cfg.Enabled {
		detach = "setsid"
	}
	return "exec 9>held; flock 9; (trap '' HUP TERM; " + detach + " sleep 60 &); echo started; "
}

// awaitEnd waits for the lingering process to end. It is patient only where
// nothing can wait for the kernel to finish a kill.
func awaitEnd(w *world, patient bool) {
	w.tb.Helper()
	held, err := os.Open(w.place.Dir + "/held")
	must(w.tb, err)
	defer held.Close()
	for deadline := time.Now().Add(10 * time.Second); syscall.Flock(int(held.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil; time.Sleep(5 * time.Millisecond) {
		if !patient || time.Now().After(deadline) {
			w.tb.Fatal("a process outlived its command")
		}
	}
}

func TestNothingOutlivesTheCall(t *testing.T) {
	inBothModes(t, func(_ *testing.T, w *world) {
		w.prints(lingering(w), "started")
		awaitEnd(w, !w.cfg.Enabled)
	})
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestEndedContextEndsEverything(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *world) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		start := time.Now()
		_, err := w.run(ctx, Command{Argv: []string{"sh", "-c", lingering(w) + "sleep 60"}, Stdout: onWrite(cancel)})
		if !errors.Is(err, context.Canceled) || time.Since(start) > 9*time.Second {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
		awaitEnd(w, !w.cfg.Enabled)
	})
}

func (w *world) standIn(script string) *exec.Cmd {
	self, err := os.Executable()
	must(w.tb, err)
	andon := exec.Command(self, "stand-in", strconv.FormatBool(w.cfg.Enabled), script)
	andon.Dir, andon.Env = w.place.Dir, w.environ
	return andon
}

func TestNothingOutlivesAndon(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *world) {
		andon := w.standIn(lingering(w) + "sleep 60")
		output, err := andon.StdoutPipe()
		must(t, err)
		must(t, andon.Start())
		line, _ := bufio.NewReader(output).ReadString('\n')
		must(t, andon.Process.Kill())
		_ = andon.Wait()
		if line != "started\n" {
			t.Fatalf("got %q", line)
		}
		awaitEnd(w, true)
	})
}

func TestAndonsProcessIsOutOfReach(t *testing.T) {
	w := newWorld(t, true)
	w.setenv("GITHUB_TOKEN=made-up-token")
	open, err := os.Open(w.write("home/open", "made-up-file"))
	must(t, err)
	defer open.Close()
	andon := w.standIn(`kill -TERM 1; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | grep -ac 'made-up-[t]oken\|stand-[i]n'; ls /proc/$$/fd; readlink /proc/1/fd/*; echo end`)
	andon.ExtraFiles = make([]*os.File, 40)
	andon.ExtraFiles[39] = open
	output, err := andon.Output()
	if got := strings.Fields(string(output)); err != nil || strings.Join(got, " ") != "0 0 1 2 end" {
		t.Errorf("want no match, then descriptors 0 to 2 alone; got %q, %v", got, err)
	}
}

func TestEnvironmentIsAnAllowlist(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *world) {
		w.cfg.Env = []string{"DATABASE_URL", "UNSET"}
		w.setenv("GITHUB_TOKEN=made-up", "ANTHROPIC_API_KEY=made-up", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=made-up", "GITHUB_ENV=/made-up",
			"NPM_CONFIG__AUTH=made-up", "CARGO_REGISTRIES_OURS_TOKEN=made-up", "TZ=Asia/Tokyo", "DATABASE_URL=postgres:///test",
			"GOPROXY=https://user:made-up@go.test/mod,https://made-up@b.test", "PIP_INDEX_URL=https://a@b:made-up@py.test/simple")
		if got, _ := w.shell(Command{}, "env"); strings.Contains(got, "made-up") || strings.Contains(got, "UNSET") {
			t.Errorf("the environment has too much:\n%s", got)
		}
		got, _ := w.shell(Command{Env: []string{"OWN=own"}}, "echo $TZ $DATABASE_URL $OWN $GOPROXY $PIP_INDEX_URL")
		if want := "Asia/Tokyo postgres:///test own https://go.test/mod,https://b.test https://py.test/simple"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if w.cfg.Enabled {
			w.prints(`for d in "$GOCACHE" "$GOMODCACHE" "$npm_config_cache" "$pnpm_config_store_dir" "$YARN_GLOBAL_FOLDER" "$PIP_CACHE_DIR" "$UV_CACHE_DIR" "$CARGO_HOME"; do
				echo "${d%%/cache/*}"; done | uniq`, w.root+"/work")
		} else {
			w.prints(`echo "$HOME $GOCACHE$npm_config_cache"`, w.home)
		}
	})
}

func TestSetupsToolsLeadThePathButNeverSupplyTheProgram(t *testing.T) {
	inBothModes(t, func(_ *testing.T, w *world) {
		bin := strings.TrimPrefix(w.place.Tools(), w.root) + "/venv/bin/"
		w.write(bin+"sh", "#!/bin/sh\necho planted")
		w.write(bin+"python3", "#!/bin/sh\necho from the venv")
		w.prints("python3", "from the venv")
	})
}

func TestCheckGivesTheRemedy(t *testing.T) {
	w := newWorld(t, true)
	must(t, New(w.cfg, w.environ).Check(t.Context()))
	must(t, New(config.Sandbox{}, nil).Check(t.Context()))

	w.setenv("PATH=" + w.root + "/fake")
	if err := New(w.cfg, w.environ).Check(t.Context()); err == nil || !strings.Contains(err.Error(), "apt-get install bubblewrap") {
		t.Errorf("without bwrap: %v", err)
	}
	for said, want := range map[string]string{
		"loopback: Failed RTM_NEWADDR: Operation not permitted": "apparmor_restrict_unprivileged_userns=0",
		"setting up uid map: Permission denied":                 "apparmor_restrict_unprivileged_userns=0",
		"No permissions to create new namespace":                "--no-sandbox",
		"something new":                                         "something new",
	} {
		fake := w.write("fake/bwrap", "#!/bin/sh\necho 'bwrap: "+said+"' >&2; exit 1")
		box := New(w.cfg, w.environ)
		err := box.Check(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", said, err)
		}
		must(t, os.Remove(fake))
		if again := box.Check(t.Context()); !errors.Is(again, err) {
			t.Errorf("the answer was not kept: %v", again)
		}
	}
}

// BenchmarkRun is the whole cost of a call with a model to serve.
func BenchmarkRun(b *testing.B) {
	for name, enabled := range map[string]bool{"confined": true, "unconfined": false} {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b, enabled)
			box := New(w.cfg, w.environ)
			for b.Loop() {
				exit, err := box.Run(b.Context(), Command{Place: w.place, Argv: []string{"true"}, Model: http.NotFoundHandler(), ModelURLVar: "MODEL"})
				if err != nil || exit.Code != 0 {
					b.Fatal(exit, err)
				}
			}
		})
	}
}
