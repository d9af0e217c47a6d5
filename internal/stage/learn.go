package stage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/lessons"
	"github.com/andon/andon/internal/text"
)

// Evidence is what there is to learn from, given every ledger and the base at rules.
func (r *Runner) Evidence(ctx context.Context, ledgers []item.Ledger, rules string, now time.Time) (item.Evidence, error) {
	learnings, err := lessons.Read(r.Mirror.FS(ctx, rules))
	return lessons.WithLearnings(lessons.Gather(ledgers, r.Config.Review, now), learnings), err
}

// missteps reads the transcript of the implementer that has just ended. A lesson
// is not worth failing a call for, so trouble is passed over.
func (r *Runner) missteps(issue int) []item.Misstep {
	logs := os.DirFS(LogDir(r.Dir, issue))
	names, _ := fs.Glob(logs, "*_"+string(config.StageImplement)+".log")
	if len(names) == 0 {
		return nil
	}
	transcript, _ := fs.ReadFile(logs, slices.Max(names))
	return lessons.Missteps(string(transcript))
}

// propose turns the learn stage's answer into a commit. The agent wrote no file.
func (j *Job) propose(ctx context.Context, call *item.Call, answer lessons.Answer) error {
	r, commit, brief := j.runner, j.work.Checkout, j.work.Brief
	base := lessons.Base{Tree: r.tree(ctx, brief.Issue, commit), IssueURL: strings.TrimSuffix(brief.URL, strconv.Itoa(brief.Issue)), RulesPath: item.RulesFile}
	linked, err := r.Mirror.LinkTargets(ctx, commit, item.RulesFile)
	if len(linked) > 0 {
		base.RulesPath = linked[len(linked)-1]
	}
	contents, reading := base.Tree.Read([]string{base.RulesPath, lessons.LearningsFile})
	if err = errors.Join(err, reading); err != nil {
		return err
	}
	base.Rules, base.Learnings = editable(contents[0]), editable(contents[1])
	proposal, err := lessons.Propose(answer, brief.Evidence, base)
	if err != nil {
		return err
	}
	var files []git.File
	for _, path := range slices.Sorted(maps.Keys(proposal.Files)) {
		files = append(files, git.File{Path: path, Content: []byte(proposal.Files[path])})
	}
	tree, err := r.Mirror.TreeWith(ctx, commit, files...)
	if err == nil {
		call.Change, err = j.commitTree(ctx, tree, &proposal.Authored)
	}
	if err == nil {
		call.Authored, call.Lessons = &proposal.Authored, &proposal.Lessons
	}
	return err
}

// editable keeps a file's bytes, so that the diff shows only what is added,
// unless text cannot be added to them as they are.
func editable(raw []byte) string {
	if decoded, err := text.Decode(raw); err == nil && slices.Contains(raw, 0) {
		return decoded
	}
	return string(raw)
}

// rulesFor picks the promoted rules that concern the files in hand.
func (r *Runner) rulesFor(ctx context.Context, files fs.FS, work flow.Work, b briefing) ([]string, error) {
	learnings, err := lessons.Read(files)
	if err != nil || len(learnings) == 0 {
		return nil, err
	}
	// The rules' file need not be among the instructions, or may be cut short there.
	rules, err := fs.ReadFile(files, item.RulesFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	learnings = lessons.Standing(learnings, editable(rules)+b.system)
	paths, err := r.paths(ctx, work.Base, cmp.Or(work.Head, work.Checkout))
	prose := []string{b.Conversation.Title, b.Conversation.Body}
	for _, document := range b.Agreed {
		prose = append(prose, document.Text)
	}
	if triage := b.Triage; triage != nil {
		if prose = append(prose, triage.Summary); triage.Cause != nil {
			paths = append(paths, triage.Cause.Path)
		}
	}
	return lessons.Rules(learnings, paths, strings.Join(prose, "\n"), b.system), err
}
