package app

import (
	"context"
	"errors"
	"strings"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/forge/local"
)

// Submit puts the branch that is checked out up for review on the local forge,
// and returns its number there. An empty base means the usual one.
func (a *App) Submit(ctx context.Context, base string) (int, error) {
	f, isLocal := a.Forge.(*local.Forge)
	if !isLocal {
		return 0, Usage(errors.New("give a pull request's number, or add --local to review the branch that is checked out"))
	}
	branch, onBranch := strings.CutPrefix(a.clone.Target(ctx, "HEAD"), "refs/heads/")
	if !onBranch {
		return 0, Usage(errors.New("no branch is checked out; make one with git switch -c NAME"))
	}
	number, err := f.Submit(ctx, branch, base)
	if _, refused := errors.AsType[*forge.RefusedError](err); refused {
		return 0, Usage(err)
	}
	return number, err
}
