package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
)

type size struct{ files, commits int }

// entry is one way to take a new issue to a reviewed pull request, and then to done.
type entry struct {
	name           string
	hosted, served bool
	// begin gives the two halves of the work.
	begin func(p *project) (work, finish half, err error)
}

// half gives the time that its user waits.
type half func() (time.Duration, error)

func sizes(b *bench) error {
	table("The quick route: triage, implement, one check and four lenses, and then the merge. Each commit changes five files, and files have 20 lines, 100 to a folder. "+
		"The terminal and the server have made their mirror already, with an earlier issue; the Action starts on an empty disk each time. "+
		"The time before the first agent includes the first checkout. A later stage is the time from one stage's agent to the next, or to the end, so one of them has both the checks and the review in it. A large checkout is removed after the run, at low priority, while the next row is measured. "+
		"One run each, with no added latency and then with 100 ms on every HTTP request, git's included.",
		"files", "commits", "entry", "latency", "to a reviewed pull request", "before the first agent", "slowest later stage", "after the merge")
	for _, s := range []size{{20, 10}, {50_000, 20_000}} {
		history := filepath.Join(b.dir, "history.git")
		if err := s.write(history); err != nil {
			return err
		}
		for _, e := range entries {
			if err := e.measure(b, s, history); err != nil {
				return fmt.Errorf("%s: %w", e.name, err)
			}
		}
		if err := os.RemoveAll(history); err != nil {
			return err
		}
	}
	return nil
}

var entries = []entry{
	{name: "terminal, local", begin: inTerminal},
	{name: "terminal, GitHub", hosted: true, begin: inTerminal},
	{name: "Action", hosted: true, begin: inAction},
	{name: "server", hosted: true, served: true, begin: inServer},
}

func inTerminal(p *project) (work, finish half, err error) {
	pulls, err := p.site.Pulls()
	issue := 1 + len(pulls)
	if _, hosted := p.site.(*rig.GitHub); hosted {
		issue += len(pulls)
	}
	command := func(want string, args ...string) half {
		return func() (time.Duration, error) {
			used, err := p.andon(want, args...)
			return used.wall, err
		}
	}
	return command("review-approved: ", "new", "Add a feature"), command("done: ", "approve", strconv.Itoa(issue)), err
}

func inAction(p *project) (work, finish half, err error) {
	h := hosted{p, p.site.(*rig.GitHub)}
	deliver := func(want string) (time.Duration, error) {
		run, used, err := h.handle(h.github.Events()[0])
		if err == nil && run.Outputs["state"] != want {
			err = fmt.Errorf("the run did not end in %s:\n%s", want, run.Log)
		}
		return used.wall, err
	}
	h.github.Events()
	issue, err := h.github.As(rig.Maintainer).OpenIssue("Add a feature", "")
	work, finish = aroundMerge(h.github, issue, deliver)
	return work, finish, err
}

func inServer(p *project) (work, finish half, err error) {
	site := p.site.(*rig.GitHub)
	issue, err := site.As(rig.Maintainer).OpenIssue("Add a feature", "")
	work, finish = aroundMerge(site, issue, func(state string) (time.Duration, error) {
		began := time.Now()
		err := until(state, 5*time.Millisecond, func() (bool, error) {
			return slices.Contains(site.Hub.Issue(issue).Labels, "andon:"+state), p.server.Forward(site)
		})
		return time.Since(began), err
	})
	return work, finish, err
}

func aroundMerge(site *rig.GitHub, issue int, reach func(state string) (time.Duration, error)) (work, finish half) {
	return func() (time.Duration, error) { return reach("review-approved") }, func() (time.Duration, error) {
		if err := site.As(rig.Maintainer).Merge(issue + 1); err != nil {
			return 0, err
		}
		return reach("done")
	}
}

func (e entry) measure(b *bench, s size, history string) error {
	run := func(p *project, latencies ...time.Duration) error {
		for i, latency := range latencies {
			if site, ok := p.site.(*rig.GitHub); ok {
				site.Hub.SetLatency(latency)
			}
			cells, err := e.time(p)
			if err != nil {
				return err
			}
			if i > 0 {
				row(slices.Concat([]string{count(s.files), count(s.commits), e.name, duration(latency)}, cells)...)
			}
		}
		return nil
	}
	if !e.hosted {
		return b.locally(oneCheck, func(p *project) error {
			if err := p.inherit(history); err != nil {
				return err
			}
			return run(p, 0, 0)
		})
	}
	return b.onGitHub(oneCheck, func(h hosted) error {
		all := func(s *rig.Server) error {
			h.server = s
			return run(h.project, 0, 0, latency)
		}
		if err := h.inherit(history); err != nil {
			return err
		} else if !e.served {
			return all(nil)
		}
		return b.serving(h, []string{h.site.Flag()}, "1h", all)
	})
}

func (e entry) time(p *project) ([]string, error) {
	var mu sync.Mutex
	var marks []time.Time
	stages := map[string]bool{}
	p.agent.Script = func(call puppet.Call) puppet.Act {
		mu.Lock()
		defer mu.Unlock()
		if !stages[call.Stage] {
			stages[call.Stage], marks = true, append(marks, time.Now())
		}
		return puppet.Act{}
	}
	work, finish, err := e.begin(p)
	began := time.Now()
	var working, finishing time.Duration
	if err == nil {
		working, err = work()
	}
	if err == nil {
		finishing, err = finish()
	}
	if err != nil {
		return nil, err
	}
	var slowest time.Duration
	for i, mark := range append(marks[1:], began.Add(working)) {
		slowest = max(slowest, mark.Sub(marks[i]))
	}
	return []string{duration(working), duration(marks[0].Sub(began)), duration(slowest), duration(finishing)}, nil
}

// write makes a packed repository of this size, whose branch is called history.
func (s size) write(dir string) error {
	if _, err := rig.Git("", "init", "--quiet", "--bare", dir); err != nil {
		return err
	}
	importer := exec.Command("git", "-C", dir, "fast-import", "--quiet")
	pipe, err := importer.StdinPipe()
	if err = errors.Join(err, importer.Start()); err != nil {
		return err
	}
	in, random := bufio.NewWriter(pipe), rand.New(rand.NewPCG(1, 2))
	put := func(n, version int) {
		content := source(n, 19) + fmt.Sprintf("// Version %d.\n", version)
		fmt.Fprintf(in, "M 100644 inline pkg%d/file%d.go\ndata %d\n%s\n", n/100, n, len(content), content)
	}
	for commit := range s.commits {
		fmt.Fprintf(in, "commit refs/heads/history\ncommitter A <a@example.test> %d +0000\ndata 7\nChange\n", 1_600_000_000+commit*3600)
		for n := range s.files {
			if commit > 0 {
				break
			}
			put(n, 0)
		}
		folder := random.IntN(s.files) / 100 * 100
		for range 5 {
			put(folder+random.IntN(min(100, s.files)), commit)
		}
	}
	if err := errors.Join(in.Flush(), pipe.Close(), importer.Wait()); err != nil {
		return err
	}
	// A forge keeps a bitmap, by which it serves a clone without walking the history.
	_, err = rig.Git(dir, "repack", "-adfq", "--write-bitmap-index")
	return err
}

// inherit puts a history under the project's own files.
func (p *project) inherit(history string) error {
	dir := p.site.GitDir()
	tip, err := rig.Git(history, "rev-parse", "history")
	config, reading := rig.Git(dir, "show", rig.DefaultBranch+":.andon/config.yml")
	if err := errors.Join(err, reading, os.CopyFS(filepath.Join(dir, "objects", "pack"), os.DirFS(filepath.Join(history, "objects", "pack")))); err != nil {
		return err
	}
	files := map[string]string{".andon/config.yml": config + "\n"}
	if site, ok := p.site.(*rig.GitHub); ok {
		_, err := site.Hub.As(rig.Maintainer).Push(hub.Commit{From: tip, Files: files})
		return err
	}
	dir = filepath.Dir(dir)
	for _, args := range [][]string{{"reset", "--quiet", "--hard", tip}, {"checkout", "ORIG_HEAD", "--", ".andon"}, {"commit", "--quiet", "-m", "Configure"}} {
		if _, err := rig.Git(dir, args...); err != nil {
			return err
		}
	}
	return nil
}
