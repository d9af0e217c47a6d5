package line

import (
	"context"

	"github.com/andon/andon/internal/health"
)

// Health is the figures of the period that ends now. It writes nothing.
func (l *Line) Health(context.Context) (health.Report, error) { return health.Report{}, nil }

func (l *Line) tendHealth(context.Context, *survey) error { return nil }
