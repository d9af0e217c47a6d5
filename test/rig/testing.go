package rig

import (
	"testing"

	"github.com/andon/andon/test/puppet"
)

// Check ends the test if there is an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// StartAgent starts a scripted agent that lasts as long as the test.
func StartAgent(tb testing.TB) *puppet.Server {
	agent := puppet.Start()
	tb.Cleanup(agent.Close)
	return agent
}
