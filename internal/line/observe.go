package line

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/store"
)

// observe reads one issue. Git is read before the forge, so that the forge is
// never behind the ledger; where the forge turns out to be ahead of git, git
// is read again. last is the view of an earlier look, or nil.
func (l *Line) observe(ctx context.Context, request Request, last *store.View, leased bool) (*store.View, observation, error) {
	// A closed issue is about to be archived, or has been.
	scope := store.Scope{Issue: request.Issue, Archive: request.Event.Kind == forge.EventClosed}
	if last != nil {
		scope = last.Scope
	}
	// Under the lease the ledger cannot move, so the two reads need no order.
	var early reading
	// Nor do they for a new issue, if it turns out to have no ledger.
	if last == nil && request.Event.Kind == forge.EventOpened {
		last, leased = &store.View{}, true
	}
	if leased {
		early = l.ask(ctx, last, []int{request.Issue})
	}
	for ; ; early = nil {
		view, err := l.Store.Fetch(ctx, scope)
		if err != nil {
			return nil, observation{}, err
		}
		if view.Version(request.Issue) == "" && !scope.Archive && request.Event.Kind != forge.EventOpened {
			scope.Archive = true
			continue
		}
		if early == nil || view.Version(request.Issue) != last.Version(request.Issue) {
			early = l.ask(ctx, view, []int{request.Issue})
		}
		version := view.Version(request.Issue)
		found, err := l.read(ctx, view, early)
		switch {
		case err != nil:
			return nil, observation{}, err
		case len(found.seen) == 0:
			return nil, observation{}, fmt.Errorf("#%d: %w", request.Issue, ErrNoIssue)
		}
		view, seen := found.view, found.seen
		scope = view.Scope
		if view.Version(request.Issue) != version {
			continue
		}
		// An event can be delivered again long after its issue is finished.
		if version == "" && !scope.Archive && len(seen[0].snapshot.Issue.Comments)+len(seen[0].snapshot.Issue.LabelEvents) > 0 {
			scope.Archive = true
			continue
		}
		if newer, ok := errors.AsType[*item.NewerFormatError](seen[0].stored.Unreadable); ok {
			return nil, observation{}, fmt.Errorf("the ledger of #%d: %w", request.Issue, newer)
		}
		err = l.suppose(ctx, &seen[0], request)
		return view, seen[0], err
	}
}

// suppose adds to an observation what the request itself says.
func (l *Line) suppose(ctx context.Context, o *observation, request Request) error {
	s := &o.snapshot
	if l.Watches {
		s.Installed = cmp.Or(s.Installed, s.Now)
		// Its event shows that an issue is new, even to the very first run.
		if request.Event.Kind == forge.EventOpened && s.Issue.CreatedAt.Before(s.Installed) {
			s.Installed = s.Issue.CreatedAt
		}
	}
	if !request.Start {
		return nil
	}
	// A bot's token in an operator's hands is Andon's own, and has no role to ask about.
	asker := cmp.Or(request.Event.Sender, forge.Actor{Login: s.Viewer})
	if request.Event.Sender.Login != "" || !strings.HasSuffix(s.Viewer, "[bot]") {
		role, err := l.role(ctx, asker.Login, o.runner.Config)
		if err != nil {
			return err
		}
		if !flow.Trusted(asker, role, o.runner.Config) {
			return stage.NotReady(fmt.Errorf("%s may not start work here; see trigger.min_permission and trigger.teams in %s", asker.Login, config.Path))
		}
	}
	s.Asked = asker.Login
	return nil
}

// reading waits for a read of the forge that is under way.
type reading func() (forge.Repository, []forge.Issue, error)

// ask starts to read the issues, with the branches that the view knows of.
func (l *Line) ask(ctx context.Context, view *store.View, numbers []int) reading {
	queries := make([]forge.IssueQuery, len(numbers))
	for i, number := range numbers {
		queries[i] = forge.IssueQuery{Number: number, Branches: view.Issue(number).Ledger.Branches()}
	}
	var repo forge.Repository
	var issues []forge.Issue
	var request errgroup.Group
	request.Go(func() error {
		return stage.Contain(func() (err error) {
			repo, issues, err = l.Forge.Issues(ctx, queries)
			return err
		})
	})
	return func() (forge.Repository, []forge.Issue, error) {
		err := request.Wait()
		return repo, issues, err
	}
}

// read adds the forge's side to a view.
func (l *Line) read(ctx context.Context, view *store.View, answer reading) (*survey, error) {
	runner, err := l.equip(ctx, view)
	if err != nil {
		return nil, err
	}
	repo, issues, err := answer()
	if err != nil {
		return nil, err
	}
	if view, err = l.catchUp(ctx, view, repo, issues, runner.Config); err != nil {
		return nil, err
	}
	roles, err := l.roles(ctx, view, issues, runner.Config)
	if err != nil {
		return nil, err
	}
	reviewer, err := l.reviewerLogin(ctx)
	if err != nil {
		return nil, err
	}
	seen := make([]observation, len(issues))
	for i, issue := range issues {
		if seen[i], err = l.assemble(view, repo, issue, runner); err != nil {
			return nil, err
		}
		s := &seen[i].snapshot
		if repo.RunsCI {
			if s.CI, err = l.ciAt(ctx, s.BaseCommit); err != nil {
				return nil, err
			}
		}
		s.Roles, s.Reviewer = roles, reviewer
		if err := errors.Join(l.readCopilot(ctx, &seen[i]), l.readBase(ctx, view, &seen[i])); err != nil {
			return nil, err
		}
		findDocuments(l.Mirror.FS(ctx, s.BaseCommit), s, seen[i].stored.Ledger)
	}
	return &survey{view: view, runner: runner, repo: repo, seen: seen}, l.findConflicts(ctx, seen)
}

// findDocuments looks on the base for those that the issue names, and those that were merged.
func findDocuments(base fs.FS, s *item.Snapshot, ledger item.Ledger) {
	for _, path := range flow.SuppliedPaths(s.Issue.Body) {
		if info, err := fs.Stat(base, path); err == nil && !info.IsDir() {
			s.Files = append(s.Files, path)
		}
	}
	for _, phase := range item.Phases() {
		if pull := s.Pull(ledger.Branch(phase), item.Past{}); phase.IsDocument() && pull != nil && pull.State == forge.PullMerged {
			if _, err := fs.Stat(base, ledger.Document(phase)); errors.Is(err, fs.ErrNotExist) {
				s.Mislaid = append(s.Mislaid, phase)
			}
		}
	}
}

func (l *Line) assemble(view *store.View, repo forge.Repository, issue forge.Issue, runner *stage.Runner) (observation, error) {
	stored := view.Issue(issue.Number)
	// The title becomes a branch's name, which no later edit can take back.
	issue.Title = runner.Scanner.Redact(issue.Title)
	s := item.Snapshot{
		Repository: repo, Issue: issue, Branches: map[string]string{}, Archived: stored.Archived,
		SpentToday: view.Shared.Spent[item.Day(repo.Now)], Installed: cmp.Or(l.Since, view.Shared.Installed),
	}
	if stored.Unreadable != nil {
		s.Damage = stored.Unreadable.Error()
	}
	for _, branch := range stored.Ledger.Branches() {
		s.Branches[branch] = view.Branch(branch)
	}
	// Only an issue that has been worked on can have branches and no ledger.
	if !stored.Ledger.Started() && len(issue.Comments) > 0 {
		s.Branches = view.Branches(issue.Number)
	}
	if lease := stored.Ledger.Lease; lease != nil {
		s.Busy = lease.Expires.After(repo.Now) && !l.died(lease.Holder)
	}
	tip := func(branch string) string {
		if branch == repo.DefaultBranch {
			return view.Default()
		}
		return view.Branch(branch)
	}
	// An issue keeps the base that it began on, unless that has been renamed away.
	s.Base = stored.Ledger.Base
	if issue.IsPull {
		s.Base, s.Branches[issue.Pulls[0].Branch] = issue.Pulls[0].Base, view.Ref(headRef(issue.Pulls[0]))
	}
	if tip(s.Base) == "" {
		s.Base = cmp.Or(runner.Config.Base, repo.DefaultBranch)
	}
	if s.BaseCommit = tip(s.Base); s.BaseCommit == "" {
		return observation{}, stage.NotReady(fmt.Errorf("the base branch %q does not exist; create it, or change base in %s", s.Base, config.Path))
	}
	return observation{snapshot: s, stored: stored, runner: runner}, nil
}
