package github_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/forge/github"
	"github.com/andon/andon/test/hub"
)

func TestCopilotIsAssignedThroughItsPreview(t *testing.T) {
	r := start(t)
	r.hub.EnableCopilot(false)
	assignment := forge.Assignment{Issue: must(r.admin.OpenIssue("Wanted", "")), Base: "trunk", Instructions: "Be brief."}
	r.refused(r.forge.AssignCopilot(t.Context(), assignment), "token of a person")

	onward := httputil.NewSingleHostReverseProxy(must(url.Parse(r.hub.URL)))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		equal(t, "features", request.Header.Get("GraphQL-Features"), "issues_copilot_assignment_api_support")
		onward.ServeHTTP(w, request)
	}))
	defer front.Close()
	opts := must(github.ParseURL(front.URL + "/" + r.hub.FullName()))
	opts.Token = r.hub.PersonalToken(hub.Admin, nil)
	user := must(github.New(opts))
	for _, c := range []struct {
		again bool
		total int
	}{{false, 1}, {false, 1}, {true, 2}} {
		assignment.Again = c.again
		check(user.AssignCopilot(t.Context(), assignment))
		equal(t, "assignments", len(r.hub.Assignments()), c.total)
	}
}
