package gitea

import (
	"strings"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/internal/forge"
)

func TestParseURL(t *testing.T) {
	const server = "http://lab.example:3000/code/"
	for address, want := range map[string]string{
		"https://git.example/acme/web":                     "https://git.example",
		"https://me:secret@Git.Example:443/acme/web.git/":  "https://git.example",
		"http://git.example:3000/tools/gitea/acme/web.git": "http://git.example:3000/tools/gitea",
		"git@git.example:acme/web.git":                     "https://git.example",
		"ssh://git@git.example:2222/acme/web.git":          "https://git.example",
		"ssh://git@lab.example:2222/acme/web.git":          "http://lab.example:3000/code",
		"https://me:secret@git.example/web":                "",
		"https://git.example/../web":                       "",
		"file:///acme/web":                                 "",
		"acme/web":                                         "",
	} {
		got, err := ParseURL(address, server)
		switch {
		case want == "" && (err == nil || strings.Contains(err.Error(), "secret")):
			t.Errorf("%s: got %+v, %v", address, got, err)
		case want != "" && got != Options{ServerURL: want, Owner: "acme", Repo: "web"}:
			t.Errorf("%s: got %+v, %v", address, got, err)
		}
	}
}

func TestParseEvent(t *testing.T) {
	const times = `"created_at": "2026-01-01T00:00:00Z", "updated_at": "2026-01-01T00:00:00Z"`
	pull := func(headRepo string) string {
		return `"pull_request": {"number": 2, "title": "Work", ` + times + `, "base": {"repo_id": 1}, "head": {"label": "b", "repo_id": ` + headRepo + `}}`
	}
	for _, c := range []struct {
		name, payload string
		kind          forge.EventKind
		branch        string
	}{
		{"issues", `{"action": "label_updated", "issue": {"number": 1, "labels": [null]}}`, forge.EventLabeled, ""},
		{"issues", `{"action": "label_cleared", "issue": {"number": 1}}`, forge.EventLabeled, ""},
		{"issues", `{"action": "opened"}`, forge.EventOther, ""},
		{"issue_comment", `{"action": "edited", "issue": {"number": 1}, "comment": {}}`, forge.EventOther, ""},
		{"pull_request", `{"action": "synchronized", ` + pull("1") + `}`, forge.EventPushed, "b"},
		{"pull_request", `{"action": "synchronized", ` + pull("9") + `}`, forge.EventPushed, ""},
		{"pull_request", `{"action": "edited", "changes": {"title": {"from": "WIP: Work"}}, ` + pull("1") + `}`, forge.EventReady, "b"},
		{"pull_request_rejected", `{"action": "reviewed", ` + pull("1") + `}`, forge.EventReviewed, "b"},
		{"workflow_run", `{"action": "completed", "workflow_run": {"head_branch": "b"}}`, forge.EventChecked, "b"},
		{"workflow_run", `{"action": "completed", "workflow_run": {}}`, forge.EventSweep, ""},
		{"workflow_run", `{"action": "requested", "workflow_run": {}}`, forge.EventOther, ""},
		{"schedule", `null`, forge.EventSweep, ""},
		{"push", `{}`, forge.EventOther, ""},
	} {
		if got, err := ParseEvent(c.name, []byte(c.payload)); err != nil || got.Kind != c.kind || got.Branch != c.branch || got.Label != "" {
			t.Errorf("%s %s: got %+v, %v", c.name, c.payload, got, err)
		}
	}
	if _, err := ParseEvent("issues", []byte("{")); err == nil {
		t.Error("a broken payload was read")
	}
}

func TestAFullNameIsNotTakenForALogin(t *testing.T) {
	line := `<img title="maintainer"/><strong>maintainer</strong> edited <relative-time prefix="" datetime="2026-01-01T01:00:00+01:00">then</relative-time>`
	edit, ok := parseEdit(line, &sdk.User{ID: 7, UserName: "stranger", FullName: " maintainer "})
	if !ok || edit.By.Login != "stranger" || edit.At.Hour() != 0 {
		t.Errorf("edit = %+v, %t", edit, ok)
	}
}
