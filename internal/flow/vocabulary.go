package flow

import (
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
)

// OwnsLabel reports whether a label means something to Andon and to nobody
// else. Types and sizes are people's too, and so is a trigger label that does
// not have the prefix.
func OwnsLabel(name string, cfg config.Config) bool {
	word, prefixed := labelWord(name, cfg)
	if strings.EqualFold(name, cfg.Trigger.Label) {
		return prefixed || strings.EqualFold(name, cfg.Labels.Prefix) || strings.EqualFold(name, config.Default().Trigger.Label)
	}
	_, isState := StateLabel(State(word))
	return isState || slices.Contains(routes(), item.Route(word)) || slices.Contains(item.Phases(), item.Phase(word)) ||
		slices.Contains([]string{labelBlocked, labelRevise, labelSkipReview, labelRebase, labelCopilot, labelBehind, LabelRegression}, word)
}
