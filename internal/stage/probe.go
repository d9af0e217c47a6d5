package stage

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
)

// Hire is one engine, provider and model, and the stages that use it.
type Hire struct {
	Stages []config.Stage
	// Settings have the limits of a probe, not those of a stage.
	Settings config.Agent
}

const (
	probeUSD  = 0.25
	probeTime = 2 * time.Minute
)

// Hires lists the distinct agents that the configuration and the lenses at the commit rules call for.
func (r *Runner) Hires(ctx context.Context, rules string) ([]Hire, error) {
	var hires []Hire
	add := func(stage config.Stage, s config.Agent) {
		s.Effort, s.MaxTurns, s.Timeout, s.BudgetUSD = "low", 3, probeTime, probeUSD
		switch s.Engine {
		case config.EngineClaude:
			s.Tools = []string{"Read"} // each tool's description is paid for
		case config.EngineCommand:
			s.Model = "" // it is not told one
		}
		at := slices.IndexFunc(hires, func(h Hire) bool { return reflect.DeepEqual(h.Settings, s) })
		if at < 0 {
			at, hires = len(hires), append(hires, Hire{Settings: s})
		}
		if !slices.Contains(hires[at].Stages, stage) {
			hires[at].Stages = append(hires[at].Stages, stage)
		}
	}
	for _, stage := range config.AgentStages() {
		if stage != config.StageLearn || r.Config.Learn.Enabled {
			add(stage, r.agentFor(stage))
		}
	}
	lenses, err := r.lenses(ctx, rules)
	for _, lens := range lenses {
		if settings := r.Config.AgentFor(config.StageReview); lens.Model != "" {
			settings.Model = lens.Model
			add(config.StageReview, settings)
		}
	}
	return hires, err
}

const probePrompt = "This call only tests the connection. Read and change nothing, and give the shortest answer that fits the schema."

// Probe makes the cheapest call that still goes through the engine, the sandbox
// and the proxy. Its log is kept as issue 0's.
func (r *Runner) Probe(ctx context.Context, hire Hire, base string) (costUSD float64, err error) {
	task := agent.Task{
		Stage: hire.Stages[0], Settings: hire.Settings, System: "You answer tests of a connection.", Prompt: probePrompt, Progress: func(agent.Progress) {},
		Schema: json.RawMessage(`{"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}`),
	}
	if hire.Settings.Engine == config.EngineCommand {
		// A program of the project's own may know nothing but its stages.
		schema, err := schemaOf(task.Stage)
		if err == nil {
			task.Schema, err = json.Marshal(schema)
		}
		if err != nil {
			return 0, err
		}
		task.Edit = task.Stage == config.StageImplement
	}
	// Only a command can need the project's files.
	if len(hire.Settings.Command) == 0 {
		if base, err = r.Mirror.CommitFiles(ctx, "", "Nothing\n"); err != nil {
			return 0, err
		}
	}
	checkout, place, err := r.open(ctx, 0, base)
	if err != nil {
		return 0, err
	}
	defer checkout.Close()
	limited, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	err = r.logged(0, "probe-"+string(task.Stage), func(log io.Writer) error {
		task.Place, task.Log = place, log
		result, err := r.Engines[hire.Settings.Engine].Run(limited, task)
		costUSD = result.CostUSD
		return err
	})
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		err = fmt.Errorf("no answer came within %s; check that this machine can reach the provider", probeTime)
	}
	return costUSD, err
}
