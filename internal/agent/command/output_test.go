package command

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/andon/andon/internal/agent"
)

func FuzzParse(f *testing.F) {
	f.Add(`{"level":"info"}`, `a "quoted} {brace\`)
	f.Add(`{"answer":{},"cost_usd":-1}`, `\\"`)
	f.Add(`unbalanced " {{{ \`, "}\n{")
	f.Fuzz(func(t *testing.T, log, text string) {
		got, err := parse([]byte(log))
		if stop, ok := errors.AsType[*agent.StopError](err); err != nil && (!ok || stop.Stop != agent.StopMalformed) {
			t.Errorf("error %v is not StopMalformed", err)
		}
		if (err == nil) != json.Valid(got.answer) || got.costUSD < 0 || got.costUSD > maxCostUSD {
			t.Errorf("got %+v and %v", got, err)
		}

		// No log, and no text inside the answer, can hide it.
		quoted, _ := json.Marshal(text)
		answer := `{"text":` + string(quoted) + `}`
		got, err = parse([]byte(log + "\n" + `{"answer":` + answer + `,"cost_usd":2}` + "\n"))
		if err != nil || string(got.answer) != answer || got.costUSD != 2 {
			t.Errorf("got %+v and %v, want %s", got, err, answer)
		}
	})
}
