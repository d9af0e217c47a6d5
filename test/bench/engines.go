package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/tools"
)

func engines(b *bench) error {
	const times, calls = 5, 3
	table(fmt.Sprintf("`andon new --local` with %d agent calls in a row, through the real Claude Code or Codex, in the sandbox, to a scripted model on loopback. ", calls)+
		"What a call adds is the difference from the scripted agent, so it takes in the engine's own start, Andon's one check of its version and the cloud's login. "+
		fmt.Sprintf("The implementer's call has two requests, and the others one. The median of %d.", times),
		"engine", "login", "whole issue", "added per call", "CPU time, engine included", "Andon's peak memory")
	scripted, err := repeat(times, func() (used usage, err error) {
		err = b.locally(oneLensAndCheck, func(p *project) error {
			used, err = p.andon("review-approved: ", "new", "Add a feature")
			return err
		})
		return used, err
	})
	if err != nil {
		return err
	}
	row("scripted agent", "", duration(scripted.wall), "", duration(scripted.cpu), memory(scripted.peak))
	for _, login := range []model.Login{model.Anthropic, model.AWSKeys, model.GoogleFederation, model.AzureClient, model.OpenAI} {
		engine, program := "claude", tools.PackagePath(tools.ClaudeProgram())
		if login == model.OpenAI {
			engine, program = "codex", tools.PackagePath(tools.CodexProgram())
		}
		if _, err := os.Stat(program); err != nil {
			return fmt.Errorf("%w; make tools installs it", err)
		}
		used, err := repeat(times, func() (usage, error) { return b.through(engine, program, login) })
		if err != nil {
			return err
		}
		row(engine, string(login), duration(used.wall), duration((used.wall-scripted.wall)/calls), duration(used.cpu), memory(used.peak))
	}
	return nil
}

const oneLensAndCheck = oneCheck + "review: {lenses: [bugs]}\n"

// through takes one issue through a real engine.
func (b *bench) through(engine, program string, login model.Login) (used usage, err error) {
	server := model.New(model.Stages(map[string]model.Script{
		"triage":    model.Steps(model.Answer(puppet.Triage("quick"))),
		"implement": model.Steps(model.Write("feature.txt", "done\n"), model.Answer(`{"title": "feat: add a feature", "summary": "Added it."}`)),
		"review":    model.Steps(model.Answer(`{"summary": "Looks right.", "findings": []}`)),
	}))
	defer server.Close()
	err = b.locally(oneLensAndCheck, func(p *project) error {
		env, first := server.Login(login, p.home)
		flag, second := p.configure(fmt.Sprintf("agent: {engine: %s, command: [%q], provider: %s}", engine, program, login.Provider()))
		if err = errors.Join(first, second); err == nil {
			p.env = append(p.env, env...)
			used, err = p.andon("review-approved: ", "new", "Add a feature", flag)
		}
		return err
	})
	return used, err
}
