package app

import (
	"context"
	"errors"

	"github.com/andon/andon/internal/item"
)

// EvaluateCheckout runs the evals on the local repository's files as they stand.
func (a *App) EvaluateCheckout(ctx context.Context) ([]item.Eval, error) {
	if a.clone == nil || a.clone.TopLevel(ctx) == "" {
		return nil, Usage(errors.New("give the number of an issue or pull request, or run this inside a checkout"))
	}
	return a.Line.EvaluateCheckout(ctx, a.clone)
}
