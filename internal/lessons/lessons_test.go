package lessons

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
)

var now = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

func daysAgo(n int) time.Time { return now.AddDate(0, 0, -n) }

// noFiles is an empty base.
type noFiles struct{}

func (noFiles) Paths() ([]string, error) { return nil, nil }

func (noFiles) Read(paths []string) ([][]byte, error) { return make([][]byte, len(paths)), nil }

func (noFiles) Run(string) (bool, string, error) { return false, "", errors.New("nothing may run") }

func TestPromotionTakesThreeOverTwoIssuesInThirtyDays(t *testing.T) {
	for name, c := range map[string]struct {
		earlier  []item.Sighting
		issues   []int
		settled  bool
		promoted bool
	}{
		"three over two":        {issues: []int{1, 1, 2}, promoted: true},
		"three in one issue":    {issues: []int{1, 1, 1}},
		"two":                   {issues: []int{1, 2}},
		"with an earlier call":  {earlier: []item.Sighting{{ID: "a", Issue: 1, At: daysAgo(29)}, {ID: "b", Issue: 1, At: daysAgo(2)}}, issues: []int{2}, promoted: true},
		"one of them too old":   {earlier: []item.Sighting{{ID: "a", Issue: 1, At: daysAgo(31)}, {ID: "b", Issue: 1, At: daysAgo(2)}}, issues: []int{2}},
		"proposed once already": {issues: []int{1, 2, 3}, settled: true},
	} {
		evidence := item.Evidence{Now: now, Known: []item.Pattern{{Key: "the-key", Sightings: c.earlier, Promoted: c.settled}}}
		group := Group{Key: "The Key", Rule: "Do it."}
		for i, issue := range c.issues {
			id := fmt.Sprint(issue, ".", i)
			evidence.Fresh = append(evidence.Fresh, item.Mistake{Sighting: item.Sighting{ID: id, Issue: issue, At: now}})
			// Naming a mistake twice must not count it twice.
			group.Mistakes = append(group.Mistakes, id, id)
		}
		proposal, err := Propose(Answer{Patterns: []Group{group}}, evidence, Base{Tree: noFiles{}, RulesPath: item.RulesFile})
		if err != nil || (len(proposal.Files) > 0) != c.promoted {
			t.Errorf("%s: proposed %v, %v", name, proposal.Files, err)
		}
	}
}

func TestGatherLeavesOutWhatTeachesNothing(t *testing.T) {
	commit := func(n int) string { return strings.Repeat(fmt.Sprint(n), 40) }
	failure := func(n int, check item.Check) item.Entry {
		return item.Entry{At: now, Verification: &item.Verification{Commit: commit(n), Checks: []item.Check{check}}}
	}
	repair := func(from, to int) item.Entry {
		return item.Entry{At: now, Call: &item.Call{
			Stage: config.StageImplement, Outcome: item.Answered, Reason: item.ForCheck, Input: commit(from),
			Authored: &item.Authored{Summary: "Mended."}, Change: &item.Change{Commit: commit(to)},
		}}
	}
	request := func(at time.Time, words, ignored string) item.Entry {
		return item.Entry{At: at, Signal: &item.Signal{ID: words, Verb: item.Revise, Text: words, Ignored: ignored}}
	}
	remark := func(words string) item.Entry {
		return item.Entry{At: now, Signal: &item.Signal{ID: words, Verb: item.Revise, Text: words, Remark: true}}
	}
	revision := func(from, to int) item.Entry {
		entry := repair(from, to)
		entry.Call.Reason = item.ForRequest
		return entry
	}
	journal := []item.Entry{
		remark("thanks"), revision(0, 0), remark("heeded"), revision(0, 1),
		request(daysAgo(40), "too old", ""), request(now, "had no effect", "no"), request(now, "wanted<!-- hidden -->", ""),
		failure(1, item.Check{Command: "repaired"}), repair(1, 2),
		failure(2, item.Check{Command: "flaky"}), repair(2, 2),
		failure(3, item.Check{Command: "slow", Output: "[timed out after 20m0s (verify.timeout)]"}), repair(3, 4),
		failure(4, item.Check{Command: "download", Setup: true}), repair(4, 5),
		failure(9, item.Check{Command: "the base's"}),
	}
	transcript := "> Bash go test ./...\n  FAIL: TestNew\n> Bash npm run lint\n  Exit code 1\n  npm error Missing script: \"lint\"\n> Read a.go\n"
	tried := item.Entry{At: now, Call: &item.Call{Stage: config.StageImplement, Outcome: item.Failed, Missteps: Missteps(transcript)}}
	journal = append(journal, tried, tried)
	ledgers := []item.Ledger{{Issue: 1, Journal: journal}, {Issue: 2, Journal: journal, Foreign: &item.Foreign{}}, {Issue: 3, Journal: journal, Chore: item.ChoreRedBase}}
	var got []string
	for _, m := range Gather(ledgers, config.Default().Review, now).Fresh {
		got = append(got, m.Text)
	}
	if diff := cmp.Diff([]string{"heeded", "wanted", "Repair: Mended.\n$ repaired", "$ npm run lint\nnpm error Missing script: \"lint\""}, got); diff != "" {
		t.Error(diff)
	}
}

func TestMisstepsAreBounded(t *testing.T) {
	var transcript strings.Builder
	for i := range 100 {
		fmt.Fprintf(&transcript, "> Bash %s\n  sh: tool%d: not found\n", strings.Repeat("x", 1000), i/2)
	}
	if got := Missteps(transcript.String()); len(got) != maxMissteps || got[1].Said != "sh: tool1: not found" || len([]rune(got[1].Command)) > maxMisstepText {
		t.Errorf("got %+v", got)
	}
}

const othersLearnings = `# Learnings

## [LRN-20270101-001] best_practice

**Logged**: 2027-01-01T10:00:00Z **Priority**: high **Status**: promoted
**Promoted**: AGENTS.md **Area**: backend

### Summary

The client is generated

### Suggested Action

Regenerate the client
after changing the schema.

### Metadata

- Related Files: api/schema.yaml, client/
- Pattern-Key: api.regenerate

---

## [LRN-20270101-002] correction

**Status**: pending

### Summary

Not agreed yet

## [LRN-20270101-003] correction

**Status:** promoted

### Summary

Write British English
`

func TestRulesConcernTheFilesInHand(t *testing.T) {
	for _, saved := range []string{othersLearnings, "\ufeff" + strings.ReplaceAll(othersLearnings, "\n", "\r\n")} {
		learnings, err := Read(fstest.MapFS{LearningsFile: {Data: []byte(saved)}})
		if err != nil || len(learnings) != 3 || learnings[0].Key != "api-regenerate" {
			t.Fatalf("read %+v, %v", learnings, err)
		}
		const particular, general = "Regenerate the client after changing the schema.", "Write British English"
		for _, c := range []struct {
			paths               []string
			prose, instructions string
			want                []string
		}{
			{paths: []string{"client/x.go"}, want: []string{particular, general}},
			{prose: "See `api/schema.yaml`.", instructions: general, want: []string{particular}},
			{paths: []string{"docs/x.md"}, want: []string{general}},
		} {
			if got := Rules(learnings, c.paths, c.prose, c.instructions); !slices.Equal(got, c.want) {
				t.Errorf("%v %q: got %q", c.paths, c.prose, got)
			}
		}
	}
	many := slices.Repeat([]Learning{{Status: "promoted", Rule: strings.Repeat("x", 200)}}, 100)
	if got := Rules(many, nil, "", ""); len(got) != maxRules/200 {
		t.Errorf("%d rules were let in", len(got))
	}
}

func TestAPatternThatAPersonHasSettledIsNotProposed(t *testing.T) {
	for status, settled := range map[string]bool{"promoted": true, "wont_fix": true, "pending": false} {
		entry := "## [ERR-20270101-001] build\n\n**Status**: " + status + "\n\n- Pattern-Key: Build.Cache\n"
		learnings, err := Read(fstest.MapFS{item.LearningsFolder + "/ERRORS.md": {Data: []byte(entry)}})
		if known := WithLearnings(item.Evidence{}, learnings).Known; err != nil || len(known) != 1 || known[0].Key != "build-cache" || known[0].Promoted != settled {
			t.Errorf("%s: known %+v, %v", status, known, err)
		}
	}
}

func TestRuleJoinsItsSection(t *testing.T) {
	for before, after := range map[string]string{
		"":                                 "## Lessons\n\n- New.\n",
		"# A\r\n\r\nText":                  "# A\r\n\r\nText\r\n\r\n## Lessons\r\n\r\n- New.\r\n",
		"## Lessons\n\n- Old.\n\n## Later": "## Lessons\n\n- Old.\n- New.\n\n## Later",
		"```\n## Lessons\n```\n":           "```\n## Lessons\n```\n\n## Lessons\n\n- New.\n",
	} {
		if got := withRule(before, "New."); got != after {
			t.Errorf("%q became %q", before, got)
		}
	}
}
