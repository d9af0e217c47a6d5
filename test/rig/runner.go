package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/andon/andon/test/tools"
)

// Workflow is what the sample workflow asks of the forge.
type Workflow struct {
	On          map[string]trigger `yaml:"on"`
	Permissions map[string]string  `yaml:"permissions"`
}

type trigger struct {
	Types []string `yaml:"types"`
}

// UnmarshalYAML passes over a schedule, which is a list.
func (t *trigger) UnmarshalYAML(data []byte) error {
	type plain trigger
	_ = yaml.Unmarshal(data, (*plain)(t))
	return nil
}

// SampleWorkflow reads the workflow that users are told to install.
func SampleWorkflow() (Workflow, error) {
	var workflow Workflow
	data, err := os.ReadFile(filepath.Join(tools.Root(), "examples", "andon.yml"))
	if err != nil {
		return workflow, err
	}
	return workflow, yaml.Unmarshal(data, &workflow)
}

// Starts reports whether an event starts a run. The job's if is not applied, so
// Andon is given more events here than on GitHub.
func (w Workflow) Starts(name, action string) bool {
	on, ok := w.On[name]
	return ok && (len(on.Types) == 0 || slices.Contains(on.Types, action))
}

// Sweep is the event of the workflow's schedule.
func Sweep() Event { return Event{Name: "schedule", Payload: []byte(`{"schedule": "17 */6 * * *"}`)} }

// Runner runs `andon action` as a workflow would: each time on an empty disk.
type Runner struct {
	Site    Hosted
	Program string
	// Env is the rest of the environment, with PATH and any inputs.
	Env []string
}

// Job is a workflow run that is ready to start.
type Job struct {
	Cmd *exec.Cmd

	event Event
	dir   string
	log   strings.Builder
}

// Run is a workflow run that has ended.
type Run struct {
	Event        Event
	Exit         int
	Outputs      map[string]string
	Log, Summary string
	State        *os.ProcessState
}

// Job prepares a run. The caller starts Cmd, and then calls Wait.
func (r Runner) Job(event Event) (*Job, error) {
	dir, err := os.MkdirTemp("", "rig-runner-")
	if err != nil {
		return nil, err
	}
	j := &Job{Cmd: exec.Command(r.Program, "action"), event: event, dir: dir}
	path := func(name string) string { return filepath.Join(dir, name) }
	j.Cmd.Dir, j.Cmd.Stdout, j.Cmd.Stderr = path("workspace"), &j.log, &j.log
	j.Cmd.Env = slices.Concat(r.Site.RunnerEnv(), r.Env, []string{
		"HOME=" + path("home"), "RUNNER_TEMP=" + path("temp"), "TMPDIR=" + path("tmp"), "GITHUB_WORKSPACE=" + path("workspace"),
		"GITHUB_EVENT_NAME=" + event.Name, "GITHUB_EVENT_PATH=" + path("temp/event.json"),
		"GITHUB_OUTPUT=" + path("temp/output"), "GITHUB_STEP_SUMMARY=" + path("temp/summary"),
	})
	return j, WriteFiles(dir, map[string]string{
		"temp/event.json": string(event.Payload), "temp/output": "", "temp/summary": "", "home/.keep": "", "tmp/.keep": "", "workspace/.keep": "",
	})
}

// Wait waits for a job that has been started, and clears its disk.
func (j *Job) Wait() (Run, error) {
	defer os.RemoveAll(j.dir)
	err := j.Cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return Run{}, err
	}
	outputs, _ := os.ReadFile(filepath.Join(j.dir, "temp", "output"))
	summary, _ := os.ReadFile(filepath.Join(j.dir, "temp", "summary"))
	run := Run{Event: j.event, Exit: j.Cmd.ProcessState.ExitCode(), Outputs: map[string]string{}, Log: j.log.String(), Summary: string(summary), State: j.Cmd.ProcessState}
	for line := range strings.Lines(string(outputs)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		run.Outputs[name] = value
	}
	return run, nil
}

// Handle runs the workflow for one event.
func (r Runner) Handle(event Event) (Run, error) {
	job, err := r.Job(event)
	if err == nil {
		err = job.Cmd.Start()
	}
	if err != nil {
		return Run{}, err
	}
	return job.Wait()
}

// Deliver runs the workflow for each waiting event, and for those that the runs cause.
func (r Runner) Deliver() ([]Run, error) {
	var runs []Run
	for events := r.Site.Events(); len(events) > 0; events = append(events[1:], r.Site.Events()...) {
		if len(runs) == 200 {
			return runs, fmt.Errorf("the workflow keeps starting itself, last on %s %s", events[0].Name, events[0].Action)
		}
		run, err := r.Handle(events[0])
		if err != nil {
			return runs, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}
