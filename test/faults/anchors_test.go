package faults

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
)

func TestLineCommentsThatAreRefusedGoInTheReviewsBody(t *testing.T) {
	t.Parallel()
	w := newWalk(t, simulator, quick)
	w.agent.Queue("review/bugs", puppet.Act{
		Answer: `{"summary": "One.", "findings": [{"path": "feature.txt", "line": 1, "title": "A small thing", "severity": "minor", "confidence": 90}]}`,
	})
	var refused atomic.Bool
	w.site.(simulated).Hub.SetHook(func(call hub.Call) *hub.Fault {
		if call.Done || !strings.HasSuffix(call.Name, "/reviews") || refused.Swap(true) {
			return nil
		}
		return &hub.Fault{Status: http.StatusUnprocessableEntity, Body: `{"message": "Unprocessable Entity", "errors": ["Line could not be resolved"]}`}
	})
	w.deliver(t, w.act(t, quick.legs[0])...)
	w.shows(t, theIssue, "review-approved")
	pulls, err := w.Pulls()
	rig.Check(t, err)
	if got := pulls[0].Reviews; len(got) != 1 || len(got[0].Comments) > 0 || !strings.Contains(got[0].Body, "`feature.txt:1` **minor** A small thing") {
		t.Errorf("the reviews are %+v", got)
	}
}
