package faults

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// checkout is a person at a terminal, on the local forge.
type checkout struct {
	*rig.Local
	t      *testing.T
	agent  *puppet.Server
	config string
}

func newCheckout(t *testing.T, local *rig.Local) checkout {
	c := checkout{Local: local, t: t, agent: puppet.Start(), config: filepath.Join(t.TempDir(), "agent.yml")}
	t.Cleanup(c.agent.Close)
	rig.Check(t, os.WriteFile(c.config, []byte(c.agent.Config(tools.Build(t, "test/puppet/agent"))), 0o600))
	return c
}

func (c checkout) command(args ...string) *exec.Cmd {
	cmd := exec.Command(tools.Andon(c.t), append(args, c.Flag(), "--json", "--config", c.config)...)
	cmd.Dir, cmd.Env = c.Dir, tools.Env(c.t, "TMPDIR="+scratch)
	return cmd
}

// leaves runs a command, which must leave its issue in a state.
func (c checkout) leaves(state string, args ...string) (cost float64) {
	c.t.Helper()
	cmd := c.command(args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	var status struct {
		State   string
		CostUSD float64 `json:"cost_usd"`
	}
	if err := errors.Join(err, json.Unmarshal(out, &status)); err != nil || status.State != state {
		c.t.Fatalf("andon %v: %v, want %s:\n%s%s", args, err, state, out, &stderr)
	}
	return status.CostUSD
}

func (c checkout) git(args ...string) string {
	c.t.Helper()
	out, err := rig.Git(c.Dir, args...)
	rig.Check(c.t, err)
	return out
}
