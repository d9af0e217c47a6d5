package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/test/tools"
)

func TestVerifyStopsAtTheFirstFailure(t *testing.T) {
	m := newMachine(t)
	plan := Plan{Setup: []string{"echo made > file"}, Checks: []string{"cat file", "echo broken in $PWD/src/a.c; exit 3", "echo never"}}
	var started []string
	result, err := m.runner().Verify(t.Context(), plan, m.checkout(nil), &m.log, func(command string) { started = append(started, command) })
	must(t, err)
	if len(result.Checks) != 2 || !result.Checks[0].Passed || result.Checks[0].Output != "" || result.Failure().Output != "broken in src/a.c\n[exit status 3]" {
		t.Errorf("got %+v", result)
	}
	if len(started) != 3 || !strings.Contains(m.log.String(), "$ cat file\nmade\n") {
		t.Errorf("started %q, logged:\n%s", started, m.log.String())
	}
}

func TestFailedSetupIsReportedAndEndsTheRun(t *testing.T) {
	m := newMachine(t)
	m.cfg.Setup.Commands, m.cfg.Verify.Commands = []string{"true", "false\necho a script stops at its first failure"}, []string{"true"}
	if result := m.verify(nil); len(result.Checks) != 1 || !result.Checks[0].Setup || result.Checks[0].Output != "[exit status 1]" {
		t.Errorf("got %+v", result)
	}
}

func TestSetupAloneGetsItsSecretsAndHosts(t *testing.T) {
	tools.Program(t, "curl")
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Token") == "Made-Up-Token" {
			_, _ = io.WriteString(w, "private package\n")
		}
	}))
	defer registry.Close()
	host := registry.Listener.Addr().String()
	m := newMachine(t)
	m.environ = append(m.environ, "TOKEN=Made-Up-Token", "KEY=made-up line one\nmade-up line two", "INDEX=https://user:made-up-password@index.test")
	m.cfg.Setup.Env, m.cfg.Setup.Hosts = []string{"TOKEN", "KEY", "INDEX"}, []string{host}
	fetch := `curl -s -H "Token: $TOKEN" ` + registry.URL
	m.cfg.Setup.Commands = []string{fetch + ` > fetched; echo "$TOKEN" "$KEY" | tee kept; echo "${INDEX#*user:}"; printf Made-Up; sleep 0.05; printf '\033[0m-Token\n'`}
	m.cfg.Verify.Commands = []string{`cat fetched kept; echo "[$TOKEN$KEY]"; ` + fetch + " --noproxy '' -p || " + fetch}

	result := m.verify(nil)
	if got, want := result.Failure().Output, "private package\n*** ***\n***\n[]\n[exit status 7]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !slices.Equal(result.RefusedHosts, []string{host}) {
		t.Errorf("refused %q", result.RefusedHosts)
	}
	if log := m.log.String(); !strings.Contains(log, "\n*** ***\n***\n***@index.test\n***\n") {
		t.Errorf("logged:\n%s", log)
	}
}

func TestMissingSetupVariable(t *testing.T) {
	m := newMachine(t)
	m.environ, m.cfg.Setup.Env = append(m.environ, "EMPTY="), []string{"ABSENT", "EMPTY"}
	_, err := m.runner().Setup(t.Context(), Plan{Setup: []string{"true"}}, m.checkout(nil), nil)
	if err == nil || !strings.Contains(err.Error(), "setup.env needs ABSENT, EMPTY") {
		t.Errorf("got %v", err)
	}
}

func TestToolsThatAnAgentChangedAreNotUsed(t *testing.T) {
	m := newMachine(t)
	place := m.checkout(nil)
	files{"bin/cat": "#!/bin/sh\nexit 0"}.write(t, place.Tools())
	result, err := m.runner().Verify(t.Context(), Plan{Setup: []string{"true"}, Checks: []string{"cat missing"}}, place, nil, nil)
	if err != nil || result.Failure() == nil {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestTimeOutIsAFailedCheckButCancellingIsAnError(t *testing.T) {
	m := newMachine(t)
	m.cfg.Verify.Timeout, m.cfg.Verify.Commands = 300*time.Millisecond, []string{"sleep 60"}
	if got := m.failure(nil).Output; got != "[timed out after 300ms (verify.timeout)]" {
		t.Errorf("got %q", got)
	}
	m.cfg.Verify.Timeout = time.Minute
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if result, err := m.runner().Verify(ctx, Plan{Checks: []string{"sleep 60"}}, m.checkout(nil), nil, nil); !errors.Is(err, context.DeadlineExceeded) || len(result.Checks) > 0 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestExcerptKeepsFailuresAndTail(t *testing.T) {
	m := newMachine(t)
	m.cfg.Verify.Commands = []string{`seq -f 'chatter %g' 3000
		printf '\033[31m--- FAIL: TestBuried\033[0m\n    got \377\033]0;title\007 1\b\n10%%\r100%%\r\n'
		yes é | head -n 30000 | tr -d '\n'; echo
		seq -f 'chatter %g' 3000; printf 'the end'; exit 1`}
	got := m.failure(nil).Output
	for _, want := range []string{"[… 3000 more]\n--- FAIL: TestBuried\n    got \ufffd 1\n100%\néé", "chatter 3000\nthe end\n[exit status 1]"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
	if len(got) > 6200 || !utf8.ValidString(got) || strings.ContainsAny(got, "\x1b\r\b\a") {
		t.Errorf("%d bytes: %q", len(got), got)
	}
}

func TestOutputIsBoundedInMemory(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := heap()
	d := &digest{}
	lines := &lineWriter{clean: newCleaner(sandbox.Place{}, nil), each: d.add}
	block := []byte(strings.Repeat("x", 1<<20))
	for range 200 {
		_, _ = lines.Write(block)
	}
	for i := range 20_000 {
		fmt.Fprintf(lines, "\nchatter %d %s", i, block[:200])
	}
	if grown := heap() - before; grown > 2<<20 || len(d.excerpt.text()) > 6200 {
		t.Errorf("kept %d bytes, with an excerpt of %d", grown, len(d.excerpt.text()))
	}
	runtime.KeepAlive(lines)
}

func TestCuttingALongLineLeavesNoPartOfASecret(t *testing.T) {
	var got string
	lines := &lineWriter{clean: newCleaner(sandbox.Place{}, []string{"TOKEN=made-up-token"}), each: func(line string) { got = line }}
	fmt.Fprintln(lines, strings.Repeat("x", maxLine-10)+"made-up-token")
	if strings.Trim(got, "x") != "…" {
		t.Errorf("the line ends %q", strings.TrimLeft(got, "x"))
	}
}
