package config

import (
	"cmp"
	"maps"
	"slices"
)

// ParseWithin reads a repository's configuration for a server. Whatever reaches
// the host, its credentials or its bill is the operator's: their value, or else
// the default, is what a repository gets, and it can only tighten that. Any other
// key of the operator's overrides the repository's.
func ParseWithin(own, operator []Source) (Config, error) {
	limit, err := Parse(operator...)
	if err != nil {
		return Config{}, err
	}
	wish, err := Parse(slices.Concat(operator, own)...)
	if err != nil {
		return Config{}, err
	}
	c, err := Parse(slices.Concat(operator, own, operator)...)
	if err != nil {
		return Config{}, err
	}
	var o overruled
	c.Sandbox = Sandbox{
		Enabled: wish.Sandbox.Enabled || limit.Sandbox.Enabled,
		Hosts:   among(&o, "sandbox.hosts", wish.Sandbox.Hosts, limit.Sandbox.Hosts),
		Ports:   among(&o, "sandbox.ports", wish.Sandbox.Ports, limit.Sandbox.Ports),
		Read:    among(&o, "sandbox.read", wish.Sandbox.Read, limit.Sandbox.Read),
		Env:     among(&o, "sandbox.env", wish.Sandbox.Env, limit.Sandbox.Env),
	}
	o.unless("sandbox.enabled", c.Sandbox.Enabled == wish.Sandbox.Enabled)
	c.Setup.Env = among(&o, "setup.env", wish.Setup.Env, limit.Setup.Env)
	c.Setup.Hosts = among(&o, "setup.hosts", wish.Setup.Hosts, limit.Setup.Hosts)
	c.Budget = Budget{
		IssueUSD: atMost(&o, "budget.issue_usd", wish.Budget.IssueUSD, limit.Budget.IssueUSD),
		DayUSD:   atMost(&o, "budget.day_usd", wish.Budget.DayUSD, limit.Budget.DayUSD),
		OpenPRs:  atMost(&o, "budget.open_prs", wish.Budget.OpenPRs, limit.Budget.OpenPRs),
	}
	c.DayCeilingUSD = limit.Budget.DayUSD
	c.Verify.Timeout = atMost(&o, "verify.timeout", wish.Verify.Timeout, limit.Verify.Timeout)

	o.unless("prices", maps.Equal(wish.Prices, limit.Prices))
	o.unless("lease", wish.Lease == limit.Lease)
	o.unless("project.url", wish.Project.URL == "" || wish.Project.URL == limit.Project.URL)
	// Andon adds options to the field, or makes it, in a project that is the operator's.
	o.unless("project.field", wish.Project.Field == limit.Project.Field)
	c.Prices, c.Lease, c.Project = limit.Prices, limit.Lease, limit.Project
	if wish.Project.URL == "" {
		c.Project.URL = ""
	}

	// Each stage is written out whole, so that none falls back on the repository's agent.
	agent := func(stage Stage, operators Agent) Agent {
		return c.AgentFor(stage).within(&o, wish.AgentFor(stage), limit.AgentFor(stage)).pinned(&o, wish.AgentFor(stage), operators.or(limit.Agent))
	}
	c.Agent, c.Stages = limit.Agent, Stages{
		Triage: agent(StageTriage, limit.Stages.Triage), Spec: agent(StageSpec, limit.Stages.Spec),
		Plan: agent(StagePlan, limit.Stages.Plan), Implement: agent(StageImplement, limit.Stages.Implement),
		Review: agent(StageReview, limit.Stages.Review), Learn: agent(StageLearn, limit.Stages.Learn),
	}
	c.pinLenses(&o, wish, limit)
	c.Overruled = o
	return c, nil
}

// pinLenses holds each lens to what the operator has named for it, for reviews or for all.
func (c *Config) pinLenses(o *overruled, wish, limit Config) {
	c.Pinned = limit.Stages.Review.or(limit.Agent).lens()
	// The repository's models were for an engine or a provider that it did not get.
	if asked, given := wish.AgentFor(StageReview), c.Stages.Review; asked.Engine != given.Engine || asked.Provider != given.Provider {
		c.Pinned.Model = given.Model
	}
	for name, asked := range wish.Review.PerLens {
		c.Review.PerLens[name] = limit.Review.PerLens[name].or(c.Pinned).or(asked)
		o.unless("review.per_lens", c.Review.PerLens[name].Grants(asked))
	}
}

func (a Agent) within(o *overruled, wish, limit Agent) Agent {
	a.BudgetUSD = atMost(o, "agent.budget_usd", wish.BudgetUSD, limit.BudgetUSD)
	a.Timeout = atMost(o, "agent.timeout", wish.Timeout, limit.Timeout)
	a.MaxTurns = atMost(o, "agent.max_turns", wish.MaxTurns, limit.MaxTurns)
	o.unless("agent.command", len(wish.Command) == 0 || slices.Equal(wish.Command, limit.Command))
	// A model and its tools belong to an engine and a provider.
	if o.unless("agent.engine", wish.Engine == limit.Engine) || o.unless("agent.provider", wish.Provider == limit.Provider) {
		a.Model, a.Tools = limit.Model, limit.Tools
	}
	a.Engine, a.Command, a.Provider = limit.Engine, limit.Command, limit.Provider
	return a
}

// pinned keeps what the operator has named, which a repository's stages.<name>
// would otherwise outrank.
func (a Agent) pinned(o *overruled, wish, named Agent) Agent {
	o.unless("agent.model", named.Model == "" || wish.Model == named.Model)
	o.unless("agent.effort", named.Effort == "" || wish.Effort == named.Effort)
	o.unless("agent.tools", len(named.Tools) == 0 || slices.Equal(wish.Tools, named.Tools))
	a.Model, a.Effort = cmp.Or(named.Model, a.Model), cmp.Or(named.Effort, a.Effort)
	if len(named.Tools) > 0 {
		a.Tools = named.Tools
	}
	return a
}

// overruled lists the keys whose values a repository did not get.
type overruled []string

// unless notes a key whose value is not allowed, and reports whether it did.
func (o *overruled) unless(key string, allowed bool) bool {
	if !allowed && !slices.Contains(*o, key) {
		*o = append(*o, key)
	}
	return !allowed
}

func atMost[T cmp.Ordered](o *overruled, key string, wish, limit T) T {
	o.unless(key, wish <= limit)
	return min(wish, limit)
}

// among goes by exact names: a host that is named in full may be a private one,
// which a wildcard's may not.
func among[T comparable](o *overruled, key string, wish, limit []T) []T {
	return slices.DeleteFunc(slices.Clone(wish), func(value T) bool { return o.unless(key, slices.Contains(limit, value)) })
}
