package flow

import (
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// The labels that people add, less the prefix.
const (
	labelBlocked    = "blocked"
	labelRevise     = "revise"
	labelSkipReview = "skip-review"
	labelRebase     = "needs-rebase"
	labelCopilot    = "copilot"
)

// LabelRegression is on a pull request for as long as its head fails an eval.
const LabelRegression = "eval-regression"

// labelBehind is on someone else's pull request that must take in the base before it can merge.
const labelBehind = "behind"

// Colours say whose turn it is.
const (
	colorWorking = "1d76db"
	colorPerson  = "fbca04"
	colorTrouble = "d93f0b"
	colorDone    = "0e8a16"
	colorFact    = "ededed"
)

// StateLabel is the label of a state, less the prefix; ok is false if it has none.
func StateLabel(state State) (label forge.Label, ok bool) {
	if state.Failed() {
		return forge.Label{Name: string(state), Color: colorTrouble, Description: "A stage failed. Remove this label to try again"}, true
	}
	label, ok = map[State]forge.Label{
		Triaging:       {Color: colorWorking, Description: "Andon is reading the issue"},
		Triaged:        {Color: colorPerson, Description: "Triaged, and waiting for a maintainer to start the work"},
		AwaitingInfo:   {Color: colorPerson, Description: "Andon has questions. Reply, or remove this label"},
		Specifying:     {Color: colorWorking, Description: "Andon is writing the spec"},
		SpecInReview:   {Color: colorPerson, Description: "The spec waits to be merged"},
		Planning:       {Color: colorWorking, Description: "Andon is writing the plan"},
		PlanInReview:   {Color: colorPerson, Description: "The plan waits to be merged"},
		Implementing:   {Color: colorWorking, Description: "Andon is writing or checking the change"},
		InReview:       {Color: colorWorking, Description: "Andon is reviewing the change"},
		ReviewApproved: {Color: colorPerson, Description: "The change passed review and waits to be merged"},
		ReviewStuck:    {Color: colorTrouble, Description: "Review findings remain. Remove this label for more fix rounds"},
		NeedsHuman:     {Color: colorTrouble, Description: "Andon needs a decision. Remove this label to go on"},
		Closed:         {Color: colorFact, Description: "Closed before it was merged. Reopen the issue to go on"},
		Cancelled:      {Color: colorFact, Description: "A maintainer cancelled the work"},
		Done:           {Color: colorDone, Description: "Merged"},
	}[state]
	label.Name = string(state)
	return label, ok
}

func (d *decider) label(word string) string { return d.cfg.Labels.Prefix + ":" + word }

// labelWord is a label's name less the prefix; "" and false without the prefix.
func labelWord(name string, cfg config.Config) (string, bool) {
	if word, ok := strings.CutPrefix(strings.ToLower(name), strings.ToLower(cfg.Labels.Prefix)+":"); ok {
		return word, true
	}
	return "", false
}

// SweptLabels are those by which a sweep finds issues that have no live ledger:
// ones to start, ones reopened or resumed, and ones whose ledger is lost.
func SweptLabels(cfg config.Config) []string {
	names := []string{cfg.Trigger.Label}
	for _, state := range States() {
		if state != Done {
			names = append(names, cfg.Labels.Prefix+":"+string(state))
		}
	}
	return names
}

func (d *decider) stateLabel(state State) forge.Label {
	label, _ := StateLabel(state)
	label.Name = d.label(label.Name)
	return label
}

func (d *decider) phaseLabel(phase item.Phase) forge.Label {
	return forge.Label{Name: d.label(string(phase)), Color: colorFact, Description: "The pull request with an issue's " + string(phase)}
}

// Controls are the labels that people add, who can then pick them from a list.
func Controls(cfg config.Config) []forge.Label {
	d := decider{cfg: cfg}
	return []forge.Label{
		{Name: d.cfg.Trigger.Label, Color: colorWorking, Description: "Has Andon start the issue"},
		{Name: d.label(labelBlocked), Color: colorTrouble, Description: "Stops Andon until this label is removed"},
		{Name: d.label(labelRevise), Color: colorFact, Description: "Has Andon revise the work in hand"},
		{Name: d.label(labelSkipReview), Color: colorFact, Description: "Skips Andon's review, but not its checks"},
		{Name: d.label(labelRebase), Color: colorFact, Description: "Has Andon merge the base into the branch"},
	}
}

// labels is what to change so that labels show the decision. Only Andon's own
// vocabulary is ever added or removed.
func (d *decider) labels(decision Decision) forge.IssueEdit {
	edit := forge.IssueEdit{Number: d.s.Issue.Number}
	if decision.State == NotStarted {
		return edit
	}
	want := []forge.Label{d.stateLabel(decision.State)}
	if decision.Route != "" {
		want = append(want, forge.Label{Name: d.label(string(decision.Route)), Color: colorFact, Description: "The issue's route. Add another route's label to change it"})
		for _, phase := range decision.Phases {
			edit.Foreseen = append(edit.Foreseen, d.stateLabel(writing(phase)), d.stateLabel(gated(phase)), d.phaseLabel(phase))
		}
		edit.Foreseen = append(edit.Foreseen, d.stateLabel(InReview), d.stateLabel(Done))
		edit.Foreseen = append(edit.Foreseen, Controls(d.cfg)...)
	}
	if call := d.h.Triage; call != nil && call.Triage.Verdict == item.Ready {
		types, sizes := d.cfg.Labels.Type, d.cfg.Labels.Size
		want = append(want, d.factLabel(string(call.Triage.Type), map[string]string{
			"feature": types.Feature, "bug": types.Bug, "improvement": types.Improvement, "chore": types.Chore,
		})...)
		want = append(want, d.factLabel(string(call.Triage.Size), map[string]string{
			"xs": sizes.XS, "s": sizes.S, "m": sizes.M, "l": sizes.L, "xl": sizes.XL,
		})...)
	}
	edit.AddLabels = slices.DeleteFunc(want, func(l forge.Label) bool { return d.hasLabel(l.Name) })
	for _, name := range d.s.Issue.Labels {
		word, _ := labelWord(name, d.cfg)
		_, isState := StateLabel(State(word))
		otherRoute := decision.Route != "" && slices.Contains(routes(), item.Route(word)) && item.Route(word) != decision.Route
		if isState && State(word) != decision.State || otherRoute || word == labelRevise || word == labelRebase {
			edit.RemoveLabels = append(edit.RemoveLabels, name)
		}
	}
	d.labelRegression(&edit)
	d.labelBehind(&edit)
	for _, place := range d.places()[1:] {
		if kind := d.phaseLabel(place.phase); !place.has(kind.Name) {
			edit.PullLabels = append(edit.PullLabels, forge.PullLabel{Pull: place.pull, Label: kind})
		}
		for _, request := range []string{d.label(labelRevise), d.label(labelRebase)} {
			if place.has(request) {
				edit.PullLabels = append(edit.PullLabels, forge.PullLabel{Pull: place.pull, Label: forge.Label{Name: request}, Remove: true})
			}
		}
	}
	return edit
}

// labelRegression follows the latest evals of what the pull request shows.
func (d *decider) labelRegression(edit *forge.IssueEdit) {
	pull, head := d.pull(item.Implementation), d.h.Work(item.Implementation).Published
	_, evaluated := d.h.Evaluations[head]
	verification, verified := d.h.Verifications[head]
	evals := d.h.Evals(head)
	judged := len(evals) > 0 || evaluated || verified && verification.Failure() == nil || !d.cfg.Evals.Enabled
	if pull == nil || pull.State != forge.PullOpen || !judged {
		return
	}
	label := forge.Label{Name: d.label(LabelRegression), Color: colorTrouble, Description: "The latest commit fails an eval"}
	failed := len(item.Regressions(evals)) > 0
	switch {
	case !d.foreign() && failed != (labelled{labels: pull.Labels}).has(label.Name):
		edit.PullLabels = append(edit.PullLabels, forge.PullLabel{Pull: pull.Number, Label: label, Remove: !failed})
	case d.foreign() && failed && !d.hasLabel(label.Name):
		edit.AddLabels = append(edit.AddLabels, label)
	case d.foreign() && !failed && d.hasLabel(label.Name):
		edit.RemoveLabels = append(edit.RemoveLabels, label.Name)
	}
}

// labelBehind goes by git once the label is on, since a forge is unsure for a while after each push.
func (d *decider) labelBehind(edit *forge.IssueEdit) {
	label := forge.Label{Name: d.label(labelBehind), Color: colorPerson, Description: "Lacks commits of the base that it needs to merge"}
	switch has := d.hasLabel(label.Name); {
	case !d.foreign():
	case !has && d.behind():
		edit.AddLabels = append(edit.AddLabels, label)
	case has && (!d.s.Issue.Open || d.h.Work(item.Implementation).Base == d.s.BaseCommit):
		edit.RemoveLabels = append(edit.RemoveLabels, label.Name)
	}
}

// Labels is the edit that makes labels show a decision. It is apart from Decide
// because steps change the snapshot before the decision is shown.
func Labels(s item.Snapshot, decision Decision, cfg config.Config) forge.IssueEdit {
	d := &decider{s: s, l: decision.Ledger, cfg: cfg, h: decision.Ledger.Replay()}
	return d.labels(decision)
}

// factLabel is triage's type or size, unless the issue has or had one of the
// set: people's corrections stand.
func (d *decider) factLabel(choice string, names map[string]string) []forge.Label {
	for _, name := range names {
		if d.hasLabel(name) || slices.ContainsFunc(d.s.Issue.LabelEvents, func(e forge.LabelEvent) bool { return strings.EqualFold(e.Label, name) }) {
			return nil
		}
	}
	if names[choice] == "" {
		return nil
	}
	label := map[string]forge.Label{
		"feature":     {Color: "5319e7", Description: "New behaviour"},
		"bug":         {Color: "b60205", Description: "Behaviour that is wrong"},
		"improvement": {Color: "bfdadc", Description: "Existing behaviour made better"},
		"chore":       {Color: colorFact, Description: "No change in behaviour"},
		"xs":          {Color: "eef3fb", Description: "A few lines"},
		"s":           {Color: "cfdff5", Description: "One to three files"},
		"m":           {Color: "9dbdeb", Description: "Several files in one area"},
		"l":           {Color: "5b8fd9", Description: "Several areas"},
		"xl":          {Color: "24529b", Description: "Much of the project"},
	}[choice]
	label.Name = names[choice]
	return []forge.Label{label}
}
