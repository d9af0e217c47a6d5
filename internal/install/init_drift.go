package install

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/workflow"
)

// Difference is one way in which a workflow no longer fits its repository.
type Difference struct {
	Path    string `json:"path"`
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`
	// Breaks means that Andon cannot work at all until it is mended.
	Breaks bool `json:"breaks"`
}

const runInitAgain = "run andon init"

// Drift holds Andon's workflow to the repository's configuration, CI and
// toolchains. Its error is a fault in the configuration.
func Drift(files fs.FS) ([]Difference, error) {
	gitea := false
	if found := andonPaths(files); len(found) > 0 {
		content, _ := readText(files, found[0])
		gitea = path.Dir(found[0]) != workflow.GitHubFolder || strings.Contains(content, "uses: http")
	}
	p, err := readProject(files, gitea)
	if err != nil {
		return nil, err
	}
	found, err := p.drift()
	for _, old := range p.oldWorkflows() {
		found = append(found, Difference{old.path, old.system + " still runs, so both would work on the same issues", "once its open issues are finished, " + old.removal, false})
	}
	return found, err
}

func (p *project) drift() ([]Difference, error) {
	w, ok := p.installed()
	if !ok {
		if err := p.unreadableOwn(); err != nil {
			return nil, err
		}
		return []Difference{{p.folder, "no workflow runs Andon on issues", runInitAgain + ", or add --local if you work without a forge", true}}, nil
	}
	c := &comparison{project: p, workflow: w}
	c.compareEvents()
	c.compareCI()
	c.compareToolchains()
	for _, s := range w.AndonSteps() {
		if err := c.compareStep(s); err != nil {
			return nil, err
		}
	}
	if !isUnedited(w.Content) {
		return c.found, nil
	}
	fresh, err := p.render(p.complete(choicesOf(w, w.AndonSteps()[0])))
	if err == nil && len(c.found) == 0 && seal(w.Path, fresh) != w.Content {
		c.note("it is not what init would write now", "")
	}
	for i := range c.found {
		c.found[i].Remedy = runInitAgain
	}
	return c.found, err
}

// comparison goes by meaning, so that it holds for a workflow that a person has edited.
type comparison struct {
	*project
	workflow workflow.File
	found    []Difference
}

func (c *comparison) note(problem, remedy string) { c.add(problem, remedy, false) }
func (c *comparison) fail(problem, remedy string) { c.add(problem, remedy, true) }

func (c *comparison) add(problem, remedy string, breaks bool) {
	if d := (Difference{c.workflow.Path, problem, remedy, breaks}); !slices.Contains(c.found, d) {
		c.found = append(c.found, d)
	}
}

// compareEvents counts every workflow that runs Andon, since a person may have split them.
func (c *comparison) compareEvents() {
	events := []pair{{"issue_comment", "an answer or a command"}, {"pull_request", "a merge"}, {"pull_request_review", "a review"}, {"schedule", "the sweep"}}
	if !c.gitea {
		events = append(events, pair{"pull_request_review_comment", "a command in a line comment"})
	}
	for _, needed := range events {
		if !slices.ContainsFunc(andonWorkflows(c.workflows), func(w workflow.File) bool { return w.HasEvent(needed.Name) }) {
			c.note(needed.Value+" does not wake Andon", "add "+needed.Name+" under on, as in the sample workflow")
		}
	}
}

func (c *comparison) compareCI() {
	listed := c.workflow.Filter("workflow_run", "workflows")
	for _, pattern := range listed {
		named := func(w workflow.File) bool {
			return w.Unknown() || workflow.Matches([]string{strings.TrimPrefix(pattern, "!")}, w.Title(c.gitea))
		}
		if !slices.ContainsFunc(c.workflows, named) {
			c.note(fmt.Sprintf("workflow_run names %q, and no workflow is called that", pattern), "take it out of on.workflow_run.workflows")
		}
	}
	if file := c.otherCI(); file != "" && !c.workflow.HasEvent("check_suite") && !c.workflow.HasEvent("status") {
		c.note("the end of the CI in "+file+" does not wake Andon, so a change can wait for the next sweep", "add check_suite or status, whichever it reports, under on")
	}
	for _, w := range c.ci() {
		if !workflow.Matches(listed, w.Title(c.gitea)) {
			c.note(fmt.Sprintf("the end of %q (%s) does not wake Andon, so a change can wait for the next sweep", w.Title(c.gitea), w.Path),
				"add "+quoted(workflow.AsPattern(w.Title(c.gitea)))+" to on.workflow_run.workflows")
		}
	}
}

// compareToolchains passes over a step that is missing, or whose version is not
// written out: a person may have set the toolchain up another way.
func (c *comparison) compareToolchains() {
	wanted := c.setupSteps()
	for _, t := range toolchains() {
		at := slices.IndexFunc(wanted, func(s setupStep) bool { return s.name == t.name })
		for _, s := range c.workflow.Steps {
			if has := s.Input(t.input); at >= 0 && t.isUsedBy(s) && isVersion(has) && !satisfies(has, wanted[at].version) {
				c.note(fmt.Sprintf("it sets up %s %s, and the project names %s", t.name, has, wanted[at].version), fmt.Sprintf("set %s: %q", t.input, wanted[at].version))
			}
		}
	}
}

// satisfies is false only for two plain versions, neither of which narrows the other.
func satisfies(has, wanted string) bool {
	has, wanted = strings.TrimSuffix(has, ".x")+".", strings.TrimSuffix(wanted, ".x")+"."
	return strings.Trim(has+wanted, "0123456789.") != "" || strings.HasPrefix(has, wanted) || strings.HasPrefix(wanted, has)
}

func (c *comparison) compareStep(s workflow.Step) error {
	if strings.Contains(s.Uses, placeholderAction) {
		c.fail("it uses "+placeholderAction+", which is a placeholder", "put the Action's real OWNER/REPO@REF there")
	}
	source, known := c.given(c.workflow, s)
	if !known || isExpression(s.Input("wake")) {
		return nil
	}
	cfg, err := config.Parse(c.source, source)
	if err != nil {
		return err
	}
	early, err := config.Early(config.Source{Name: "the wake input in " + c.workflow.Path, Data: []byte(s.Input("wake"))}, source)
	if err != nil {
		return err
	}
	others := cfg.Review.Others && !c.reviewsApart()
	remedy := "take the wake input out"
	if input := repeated(cfg, others); input != "" {
		remedy = "give the step wake: " + input
	}
	if !strings.EqualFold(early.Trigger.Label, cfg.Trigger.Label) {
		c.note(fmt.Sprintf("trigger.label is %q in %s, but %q by the wake input", cfg.Trigger.Label, config.Path, early.Trigger.Label), remedy)
	}
	if early.Trigger.OnComment != cfg.Trigger.OnComment {
		c.note(fmt.Sprintf("trigger.on_comment is %s in %s, but %s by the wake input", cfg.Trigger.OnComment, config.Path, early.Trigger.OnComment), remedy)
	}
	if others && !early.Review.Others || early.Review.Others && !cfg.Review.Others {
		c.note(fmt.Sprintf("review.others is %t in %s, but %t by the wake input", cfg.Review.Others, config.Path, early.Review.Others), remedy)
	}
	if others && !c.workflow.OnPull("opened") {
		c.note("review.others is on, and a new pull request does not wake Andon", "add the sample review.yml beside it")
	}
	if branches := c.workflow.Filter("workflow_run", "branches"); cfg.RedBase.Enabled && len(branches) > 0 && !slices.ContainsFunc(branches, func(pattern string) bool {
		return !strings.HasPrefix(pattern, forge.BranchPrefix) && !strings.HasPrefix(pattern, forge.CopilotBranches)
	}) {
		c.note("the end of CI on the base branch does not wake Andon, so its repair waits for two sweeps", "add the base branch to on.workflow_run.branches")
	}
	chosen := choicesOf(c.workflow, s)
	if chosen.usesCopilot(cfg) && !c.workflow.OnPull("review_requested") {
		c.note("the end of Copilot's work does not wake Andon", "add review_requested to on.pull_request.types, and let the job's if pass it for copilot/ branches")
	}
	if branches := c.workflow.Filter("workflow_run", "branches"); chosen.usesCopilot(cfg) && len(branches) > 0 && !slices.Contains(branches, "copilot/**") {
		c.note("the end of CI on Copilot's branches does not wake Andon", "add copilot/** to on.workflow_run.branches")
	}
	for _, input := range chosen.lacking(cfg, c.gitea) {
		c.fail("the configuration needs the input "+input.Name, "give the step "+input.Name+": "+input.Value)
	}
	c.compareCondition(strings.ToLower(s.Job.Get("if").Text()), cfg)
	return nil
}

func (c *comparison) compareCondition(condition string, cfg config.Config) {
	lacks := func(name, end string) bool {
		return !strings.Contains(condition, "'"+strings.ToLower(strings.ReplaceAll(name, "'", "''"))+end)
	}
	if strings.Contains(condition, ".labels.") && lacks(cfg.Labels.Prefix, ":") {
		c.note(fmt.Sprintf("the job's if does not know the label prefix %q", cfg.Labels.Prefix), "replace the old prefix in it")
	}
	if strings.Contains(condition, "label.name") && lacks(cfg.Trigger.Label, "'") {
		c.note(fmt.Sprintf("the job's if does not know the trigger label %q", cfg.Trigger.Label), "replace the old label in it")
	}
	if cfg.Trigger.OnComment == config.Revise && strings.Contains(condition, "'/andon'") && !strings.Contains(condition, "issue.body") {
		c.note("the job's if keeps out the plain comments that trigger.on_comment acts on",
			"after the test for '/andon', add || contains(github.event.issue.body, '<!-- andon:pull'), and take out the test of github.event.review.body")
	}
	if len(cfg.Trigger.Bots) > 0 && strings.Contains(condition, "sender.type != 'bot'") {
		c.note("the job's if keeps out the bots that trigger.bots trusts", "take github.event.sender.type != 'Bot' out of it")
	}
}
