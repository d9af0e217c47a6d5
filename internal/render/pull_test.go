package render

import (
	"strings"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

func TestPullBodyKeepsWhatPeopleWrote(t *testing.T) {
	status := NewStatus(item.Snapshot{Issue: forge.Issue{Number: 7}}, flow.Decision{}, config.Default())
	first := flow.Propose{Phase: item.Implementation, Commit: "one", Evidence: flow.Verified}
	second := flow.Propose{Phase: item.Implementation, Commit: "two", Evidence: flow.Verified}
	ours, next := status.PullBody(first, ""), status.PullBody(second, "")
	for name, test := range map[string]struct{ existing, want string }{
		"around":           {"Above.\n" + ours + "\nBelow.", "Above.\n" + next + "\nBelow."},
		"saved by browser": {strings.ReplaceAll(ours+"\nBelow.", "\n", "\r\n"), next + "\r\nBelow."},
		"replaced":         {"All mine.", "All mine.\n\n" + next},
		"end cut off":      {strings.TrimSuffix(ours, pullEnd) + "Below.", next + "\n" + strings.SplitN(strings.TrimSuffix(ours, pullEnd), "\n", 2)[1] + "Below."},
	} {
		got := status.PullBody(second, test.existing)
		if got != test.want || item.FindMarker(got).Stamp != second.Stamp() {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
