package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
)

// oneCheck is a project's check that takes no time of its own.
const oneCheck = "verify: {commands: ['true']}\n"

// project is a fresh repository, with the scripted agent and a person's machine.
type project struct {
	program string
	site    rig.Site
	agent   *puppet.Server
	server  *rig.Server
	home    string
	// env inherits nothing.
	env []string
}

func (b *bench) project(config string, open func(dir string, files map[string]string) (rig.Site, error)) (*project, error) {
	home, err := os.MkdirTemp(b.dir, "home-")
	if err != nil {
		return nil, err
	}
	p := &project{program: b.andon, agent: puppet.Start(), home: home}
	p.env = []string{"PATH=/usr/bin:/bin", "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1", "HOME=" + home}
	all := map[string]string{"README.md": "A project.\n", ".andon/config.yml": config + p.agent.Config(b.agent)}
	if p.site, err = open(filepath.Join(home, "repo"), all); err != nil {
		p.agent.Close()
		return nil, err
	}
	return p, nil
}

// locally runs do on a project on the local forge.
func (b *bench) locally(config string, do func(*project) error) error {
	p, err := b.project(config, func(dir string, files map[string]string) (rig.Site, error) { return rig.NewLocal(dir, files) })
	if err != nil {
		return err
	}
	return errors.Join(do(p), p.close())
}

// onGitHub runs do on a project on the simulator.
func (b *bench) onGitHub(config string, do func(hosted) error) error {
	p, err := b.project(config, func(dir string, files map[string]string) (rig.Site, error) {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return nil, err
		}
		return rig.NewGitHub(files)
	})
	if err != nil {
		return err
	}
	return errors.Join(do(hosted{p, p.site.(*rig.GitHub)}), p.close())
}

func (p *project) close() error {
	p.agent.Close()
	return errors.Join(p.site.Close(), os.RemoveAll(p.home))
}

// andon runs a command from the terminal. Its output must hold want.
func (p *project) andon(want string, args ...string) (usage, error) {
	var out strings.Builder
	cmd := exec.Command(p.program, append(args, p.site.Flag())...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = filepath.Join(p.home, "repo"), slices.Concat(p.site.Env(), p.env), &out, &out
	began := time.Now()
	peak, err := untilExit(cmd)
	if err != nil {
		return usage{}, err
	}
	if err := cmd.Wait(); err != nil || !strings.Contains(out.String(), want) {
		return usage{}, fmt.Errorf("andon %s did not end with %q (%s):\n%s", args[0], want, cmd.ProcessState, &out)
	}
	return usageOf(cmd.ProcessState, began, peak), nil
}

// configure writes a file for --config.
func (p *project) configure(config string) (flag string, err error) {
	path := filepath.Join(p.home, "override.yml")
	return "--config=" + path, os.WriteFile(path, []byte(config), 0o644)
}

// hosted is a project with a workflow runner.
type hosted struct {
	*project
	github *rig.GitHub
}

// handle runs `andon action` for an event, with the default token and an empty disk.
func (h hosted) handle(event rig.Event) (rig.Run, usage, error) {
	job, err := rig.Runner{Site: h.github, Program: h.program, Env: h.env}.Job(event)
	if err != nil {
		return rig.Run{}, usage{}, err
	}
	began := time.Now()
	peak, err := untilExit(job.Cmd)
	if err != nil {
		return rig.Run{}, usage{}, err
	}
	// Clearing the runner's disk is not Andon's time.
	wall := time.Since(began)
	run, err := job.Wait()
	if err != nil {
		return run, usage{}, err
	}
	if run.Exit != 0 {
		err = fmt.Errorf("the run for %s %s exited with %d:\n%s", event.Name, event.Action, run.Exit, run.Log)
	}
	used := usageOf(run.State, began, peak)
	used.wall = wall
	return run, used, err
}
