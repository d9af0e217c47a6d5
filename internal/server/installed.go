package server

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/workspace"
)

const (
	listEvery = 5 * time.Minute
	listRetry = 30 * time.Second
)

// followInstallations serves what the App is installed on, until ctx ends. It
// fails only for a mistake that no retry can mend.
func (s *server) followInstallations(ctx context.Context) error {
	f := follower{server: s, repos: map[string]*repo{}}
	defer f.leaving.Wait()
	for {
		wait := listEvery
		if err := f.refresh(ctx); app.IsUsage(err) {
			return err
		} else if err != nil && ctx.Err() == nil {
			s.Log.Error("the App's repositories could not be listed", "error", err)
			wait = listRetry
		}
		select {
		case <-ctx.Done():
			return nil
		case <-s.reinstalled:
		case <-time.After(wait):
		}
	}
}

type follower struct {
	*server
	repos   map[string]*repo // by address
	leaving sync.WaitGroup
}

func (f *follower) refresh(ctx context.Context) error {
	listing, cancel := context.WithTimeout(ctx, listEvery)
	defer cancel()
	addresses, err := f.Installed(listing)
	// One that comes back must not have its folder removed under it.
	f.leaving.Wait()
	for _, address := range addresses {
		if f.repos[address] != nil {
			continue
		}
		opened, err := f.Open(ctx, address)
		if err != nil {
			f.Log.Error("a repository could not be set up", "repo", address, "error", err)
			continue
		}
		f.repos[address] = f.serve(ctx, opened)
		f.add(f.repos[address])
	}
	// A list that failed may lack what is still installed.
	if err != nil {
		return err
	}
	if len(addresses) == 0 {
		f.Log.Warn("the App is installed on no repository")
	}
	for address, r := range f.repos {
		if slices.Contains(addresses, address) {
			continue
		}
		delete(f.repos, address)
		f.remove(r)
		f.leaving.Go(func() {
			if err := r.close(); err != nil {
				r.log.Warn("work was in hand when the App was removed", "error", err)
			}
			workspace.Remove(r.App.Dir)
			f.metrics.forget(r.Name)
			r.log.Info("no longer served")
		})
	}
	return nil
}
