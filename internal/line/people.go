package line

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/store"
)

// reviewerLogin is "" where there is no separate identity.
func (l *Line) reviewerLogin(ctx context.Context) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Reviewer != nil && l.reviewer == "" {
		repo, _, err := l.Reviewer.Issues(ctx, nil)
		if err != nil {
			return "", fmt.Errorf("the reviewer's token: %w", err)
		}
		l.reviewer = repo.Viewer
	}
	return l.reviewer, nil
}

func (l *Line) roles(ctx context.Context, view *store.View, issues []forge.Issue, cfg config.Config) (map[string]forge.Role, error) {
	var logins []string
	for _, issue := range issues {
		logins = append(logins, flow.People(issue, view.Issue(issue.Number).Ledger, cfg)...)
	}
	slices.Sort(logins)
	roles := map[string]forge.Role{}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for _, login := range slices.Compact(logins) {
		group.Go(func() error {
			role, err := l.role(ctx, login, cfg)
			mu.Lock()
			defer mu.Unlock()
			roles[login] = role
			return err
		})
	}
	return roles, group.Wait()
}

// role is RoleNone for someone outside the teams, where any are named.
func (l *Line) role(ctx context.Context, login string, cfg config.Config) (forge.Role, error) {
	role, err := l.Forge.Role(ctx, login)
	if err != nil || len(cfg.Trigger.Teams) == 0 || role < forge.ParseRole(cfg.Trigger.MinPermission) {
		return role, err
	}
	for _, team := range cfg.Trigger.Teams {
		if member, err := l.Forge.InTeam(ctx, team, login); member || err != nil {
			return role, err
		}
	}
	return forge.RoleNone, nil
}
