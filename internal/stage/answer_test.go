package stage

import (
	"strings"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/secret"
)

func TestAnswersThatAreNotTaken(t *testing.T) {
	for _, test := range []struct {
		stage        config.Stage
		answer, want string
	}{
		{config.StageTriage, `It is clear enough.`, "not JSON"},
		{config.StageTriage, `{"summary": "x"}`, "verdict"},
		{config.StageTriage, `{"verdict": "ready", "summary": "x"}`, "no route"},
		{config.StageTriage, `{"verdict": "ready", "route": "huge", "summary": "x"}`, "huge"},
		{config.StageTriage, `{"verdict": "ready", "route": "quick", "size": "xxl", "summary": "x"}`, "xxl"},
		{config.StageTriage, `{"verdict": "needs_info", "summary": "x", "questions": [" "]}`, "no questions"},
		{config.StagePlan, `{"title": "t", "summary": "x"}`, "markdown"},
		{config.StageImplement, `{"summary": "x"}`, "title"},
		{config.StageReview, `{"summary": "x", "findings": [{"title": "t", "severity": "major", "confidence": 101}]}`, "confidence"},
	} {
		schema, err := schemaOf(test.stage)
		if err != nil {
			t.Fatal(err)
		}
		job := Job{runner: &Runner{Scanner: secret.New(nil)}, schema: schema}
		if err := job.accept(t.Context(), &item.Call{Stage: test.stage}, []byte(test.answer)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: error %v, want %q", test.answer, err, test.want)
		}
	}
}
