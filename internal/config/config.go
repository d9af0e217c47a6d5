// Package config is the one configuration struct, its defaults and its parser.
// The reference page and the JSON Schema are generated from the tags here.
package config

import "time"

// Path is where a repository keeps its configuration.
const Path = ".andon/config.yml"

// Config is .andon/config.yml.
type Config struct {
	Base      string           `yaml:"base" doc:"The branch that work starts from and merges into. Empty means the repository's default branch."`
	Trigger   Trigger          `yaml:"trigger" doc:"Which issues start, and whose word counts."`
	Routes    Routes           `yaml:"routes" doc:"The documents that each route needs before code is written."`
	Gates     Gates            `yaml:"gates" doc:"Who merges. merge: a person does. approve: a person approves and Andon merges. auto: Andon merges on its own evidence."`
	Agent     Agent            `yaml:"agent" doc:"The agent for every stage."`
	Stages    Stages           `yaml:"stages" doc:"Settings for one stage. Each takes the keys of agent and overrides them."`
	Context   []string         `yaml:"context" doc:"Instruction files that every agent is given, read from the base branch. Missing ones are skipped."`
	Skills    []string         `yaml:"skills" doc:"Folders of agent skills, or of one skill. Agents are told what each is for, and read it when they need it. Missing ones are skipped."`
	Setup     Setup            `yaml:"setup" doc:"Prepares a checkout before the implementing agent and before the checks."`
	Verify    Verify           `yaml:"verify" doc:"The checks that Andon runs on each commit before it publishes it."`
	Review    Review           `yaml:"review" doc:"The agent review of each pull request."`
	Protected []string         `yaml:"protected" doc:"Glob patterns that agents may not change, added to the built-in list. A pattern that starts with ! takes paths off the list."`
	Budget    Budget           `yaml:"budget" doc:"Caps on spending."`
	Prices    map[string]Price `yaml:"prices" doc:"Prices by model name, in US dollars per million tokens. They override the built-in table."`
	Sandbox   Sandbox          `yaml:"sandbox" doc:"What agents, setup and checks can reach."`
	Labels    Labels           `yaml:"labels" doc:"The names of Andon's labels."`
	Documents Documents        `yaml:"documents" doc:"Where specs and plans are kept."`
	Health    Periodic         `yaml:"health" doc:"One issue, updated in place, that reports on the line."`
	Learn     Periodic         `yaml:"learn" doc:"Proposes rules and evals for mistakes that recur."`
	Evals     Switch           `yaml:"evals" doc:"Runs the cases in .evals/cases/ on each change."`
	RedBase   Switch           `yaml:"red_base" doc:"Opens an issue, and repairs it, when CI fails twice on the base branch."`
	Project   Project          `yaml:"project" doc:"Keeps each item in its lane on a GitHub project."`
	Paused    bool             `yaml:"paused" doc:"Stops all work in the repository until it is false again."`
	Lease     time.Duration    `yaml:"lease" doc:"How long a run that has died keeps others from taking over its issue."`

	// Linked is no key. It is where links among the context files, the skills and in .andon/ lead.
	Linked []string `yaml:"-"`
	// These are a server's. Overruled names the repository's keys that its operator
	// does not allow as they are set, and no person can lift a day's cap past DayCeilingUSD.
	Overruled     []string `yaml:"-"`
	DayCeilingUSD float64  `yaml:"-"`
	// Pinned is what the operator has settled for reviews, which no lens's file can change.
	Pinned Lens `yaml:"-"`
}

// Trigger says which issues start and who is trusted.
type Trigger struct {
	Label         string   `yaml:"label" doc:"A trusted person adds this label to start any issue."`
	OnOpen        string   `yaml:"on_open" enum:"run,triage,ignore" doc:"What happens to a trusted author's new issue."`
	Strangers     string   `yaml:"strangers" enum:"ignore,triage" doc:"What happens to anyone else's new issue."`
	OnComment     string   `yaml:"on_comment" enum:"ignore,revise" doc:"What a trusted person's plain comment on Andon's pull request does. With ignore, it waits for the next revise."`
	MinPermission string   `yaml:"min_permission" enum:"triage,write,maintain,admin" doc:"The least role in the repository that makes a person trusted."`
	Teams         []string `yaml:"teams" doc:"If set, only members of these teams are trusted. Each is team, or organization/team."`
	Bots          []string `yaml:"bots" doc:"Logins of trusted bots, such as renovate[bot]. Other bots are never trusted."`
}

// The values of trigger.on_open, trigger.strangers and trigger.on_comment.
const (
	Run    = "run"
	Triage = "triage"
	Ignore = "ignore"
	Revise = "revise"
)

// Routes lists the documents on each route.
type Routes struct {
	Quick  []string `yaml:"quick" enum:"spec,plan" doc:"A small, clear change."`
	Medium []string `yaml:"medium" enum:"spec,plan" doc:"A clear goal, with choices about how to reach it."`
	Large  []string `yaml:"large" enum:"spec,plan" doc:"A goal that itself needs agreeing."`
}

// Gates says who merges each kind of pull request.
type Gates struct {
	Spec           string `yaml:"spec" enum:"merge,approve,auto" doc:"The spec's pull request."`
	Plan           string `yaml:"plan" enum:"merge,approve,auto" doc:"The plan's pull request."`
	Implementation string `yaml:"implementation" enum:"merge,approve,auto" doc:"The code's pull request."`
}

// The kinds of gate.
const (
	GateMerge   = "merge"
	GateApprove = "approve"
	GateAuto    = "auto"
)

// Setup prepares a checkout.
type Setup struct {
	Commands []string `yaml:"commands" doc:"Shell commands, run in order. With none given, they are discovered from the project."`
	Env      []string `yaml:"env" doc:"Names of environment variables that setup alone is given, such as a registry token."`
	Hosts    []string `yaml:"hosts" doc:"Hosts that setup alone may reach."`
}

// Verify is the project's checks.
type Verify struct {
	Commands []string      `yaml:"commands" doc:"Shell commands that must all succeed, run in order. With none given, they are discovered from the project."`
	Attempts int           `yaml:"attempts" doc:"How many tries the agent gets at passing the checks, the first included."`
	Timeout  time.Duration `yaml:"timeout" doc:"The longest that one setup or check command may take."`
}

// Review is the agent review.
type Review struct {
	Lenses       []string `yaml:"lenses" enum:"compliance,bugs,security,smells,contribution,harden" doc:"The built-in reviewers to use. Those in .andon/lenses/ are always used."`
	Confidence   int      `yaml:"confidence" doc:"Findings below this confidence, from 0 to 100, are dropped."`
	MaxRounds    int      `yaml:"max_rounds" doc:"How many fix rounds follow a blocking review before the issue is review-stuck."`
	Others       bool     `yaml:"others" doc:"Review other people's pull requests without being asked."`
	UpdateOthers bool     `yaml:"update_others" doc:"Merge the base into a trusted author's reviewed pull request when the forge requires it to be up to date."`

	PerLens map[string]Lens `yaml:"per_lens" doc:"The model and effort of a built-in lens, by its name."`
}

// Budget caps spending.
type Budget struct {
	IssueUSD float64 `yaml:"issue_usd" doc:"The most that one issue may cost in its lifetime."`
	DayUSD   float64 `yaml:"day_usd" doc:"The most that the repository may spend in one UTC day."`
	OpenPRs  int     `yaml:"open_prs" doc:"No new implementation starts while Andon has this many pull requests open."`
}

// Price is in US dollars per million tokens.
type Price struct {
	Input      float64 `yaml:"input" doc:"Input tokens."`
	Output     float64 `yaml:"output" doc:"Output tokens."`
	CacheRead  float64 `yaml:"cache_read" doc:"Tokens read from the cache. Unset, a tenth of input."`
	CacheWrite float64 `yaml:"cache_write" doc:"Tokens written to the five-minute cache. Unset, 1.25 times input."`
}

// Sandbox widens or turns off the sandbox.
type Sandbox struct {
	Enabled bool     `yaml:"enabled" doc:"False runs agents and checks with your own access to files and the network."`
	Hosts   []string `yaml:"hosts" doc:"Hosts that may be reached besides the usual package registries: name, name:port or *.name."`
	Ports   []int    `yaml:"ports" doc:"TCP ports on this machine's loopback that may be reached, such as 5432 for PostgreSQL."`
	Read    []string `yaml:"read" doc:"More files and folders that may be read."`
	Env     []string `yaml:"env" doc:"Names of more environment variables to pass in. Agents can read them."`
}

// Documents are folders of the repository.
type Documents struct {
	Specs string `yaml:"specs" doc:"The folder for specs."`
	Plans string `yaml:"plans" doc:"The folder for plans."`
}

// Periodic is a chore that a sweep does once in each period.
type Periodic struct {
	Enabled bool          `yaml:"enabled" doc:"True has a sweep do it once in each period."`
	Every   time.Duration `yaml:"every" doc:"The length of the period."`
}

// Switch is a part of Andon that is off until it is asked for.
type Switch struct {
	Enabled bool `yaml:"enabled" doc:"True turns it on."`
}

// Project is a board on GitHub Projects.
type Project struct {
	URL   string `yaml:"url" doc:"The project's address, such as https://github.com/orgs/acme/projects/3. Empty turns this off."`
	Field string `yaml:"field" doc:"The single-select field whose options are Waiting, Building, Your turn and Done."`
}

// Labels names Andon's labels.
type Labels struct {
	Prefix string `yaml:"prefix" doc:"Starts the name of each state and route label."`
	Type   Types  `yaml:"type" doc:"The label for each type of issue. An empty name turns that label off."`
	Size   Sizes  `yaml:"size" doc:"The label for each size of change. An empty name turns that label off."`
}

// Types names the label for each type that triage can choose.
type Types struct {
	Feature     string `yaml:"feature" doc:"New behaviour."`
	Bug         string `yaml:"bug" doc:"Behaviour that is wrong."`
	Improvement string `yaml:"improvement" doc:"Existing behaviour made better."`
	Chore       string `yaml:"chore" doc:"No change in behaviour."`
}

// Sizes names the label for each size that triage can choose.
type Sizes struct {
	XS string `yaml:"xs" doc:"A few lines."`
	S  string `yaml:"s" doc:"One to three files."`
	M  string `yaml:"m" doc:"Several files in one area."`
	L  string `yaml:"l" doc:"Several areas."`
	XL string `yaml:"xl" doc:"Much of the project."`
}
