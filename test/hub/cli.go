package hub

import (
	"cmp"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
)

// CLIEnv is the variables with which the real gh works on this repository as
// login. It speaks plain HTTP only to github.localhost, under github.com's paths,
// so it is given a proxy that leads there and nowhere else.
func (h *Hub) CLIEnv(tb testing.TB, login string) []string {
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		if r.In.Host != "api.github.localhost" {
			h.violate("gh asked for %s", r.In.Host)
		}
		root := h.APIURL()
		if r.In.URL.Path == "/graphql" {
			root = strings.TrimSuffix(h.GraphQLURL(), "/graphql")
		}
		target, _ := url.Parse(root)
		r.SetURL(target)
	}})
	tb.Cleanup(proxy.Close)
	return []string{
		"GH_HOST=github.localhost", "GH_REPO=" + h.FullName(), "GH_TOKEN=" + h.PersonalToken(login, nil),
		"HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=0",
	}
}

// cliFeature is what `gh issue create` needs.
func cliFeature() feature {
	return feature{fields: map[string]resolver{
		"Repository.databaseId":       func(*view, *object, *args) any { return int(repoID) },
		"Repository.hasIssuesEnabled": func(*view, *object, *args) any { return true },
		"Repository.labels":           labelsInEitherOrder,
		"Repository.owner":            repositoryOwner,
		"Repository.viewerPermission": func(v *view, _ *object, _ *args) any { return strings.ToUpper(cmp.Or(v.actor.role, "read")) },
		"Mutation.createIssue":        createIssue,
	}}
}

func repositoryOwner(v *view, _ *object, _ *args) any {
	return &object{"Organization", func(name string, a *args) any {
		if name == "login" {
			return v.hub.owner
		}
		return v.organization(v.hub.owner).field(name, a)
	}}
}

func labelsInEitherOrder(v *view, of *object, a *args) any {
	if a.object("orderBy").values["field"] != "NAME" {
		return of.field("labels", a)
	}
	byName := slices.SortedFunc(slices.Values(v.labels), func(a, b Label) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return connection("Label", a, orderedBy("NAME", a, byName), labelObject)
}

func createIssue(v *view, _ *object, a *args) any {
	in := a.object("input")
	if id := in.string("repositoryId"); id != nodeID("R", repoID) {
		return noNode(id)
	}
	issue, err := v.hub.openIssue(v.actor, in.string("title"), in.string("body"))
	if err == nil {
		err = v.setLabels(issue, in.strings("labelIds"), true)
	}
	if err != nil {
		return err
	}
	return fields("CreateIssuePayload", map[string]any{"clientMutationId": in.get("clientMutationId"), "issue": v.item(issue)})
}
