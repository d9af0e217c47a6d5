package line

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/andon/andon/internal/stage"
)

// holderLife is far longer than a lease. Until then, the file of a holder that
// has died is what lets its lease be taken at once.
const holderLife = 24 * time.Hour

// Tidy bounds what this machine keeps for the repository. It can run beside any work.
func (l *Line) Tidy(ctx context.Context, inHand func(issue int) bool) error {
	stage.PruneCaches(l.Dir, inHand)
	holders, _ := os.ReadDir(filepath.Dir(l.holderFile("any")))
	for _, holder := range holders {
		if info, err := holder.Info(); err == nil && time.Since(info.ModTime()) > holderLife && l.died(holder.Name()) {
			_ = os.Remove(l.holderFile(holder.Name()))
		}
	}
	return errors.Join(l.trimLogs(), l.Mirror.Tidy(ctx))
}
