package hub

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const installationRoute = "GET /repos/{owner}/{repo}/installation"

func appsFeature() feature {
	return feature{routes: []restRoute{
		{"GET /app", http.StatusOK, asApp((*Hub).getApp)},
		{"GET /app/installations", http.StatusOK, asApp((*Hub).listInstallations)},
		{installationRoute, http.StatusOK, asApp((*Hub).getInstallation)},
		{"POST /app/installations/{installation_id}/access_tokens", http.StatusCreated, asApp((*Hub).postAccessToken)},
		{"GET /installation/repositories", http.StatusOK, (*Hub).listInstalledRepos},
	}}
}

// asApp keeps an operation to callers with an App's JWT.
func asApp(handle func(*Hub, restRequest) (json.RawMessage, error)) func(*Hub, restRequest) (json.RawMessage, error) {
	return func(h *Hub, r restRequest) (json.RawMessage, error) {
		if r.actor.app == nil {
			return nil, refuse(http.StatusUnauthorized, "A JSON web token could not be decoded")
		}
		return handle(h, r)
	}
}

func (h *Hub) getApp(r restRequest) (json.RawMessage, error) { return h.appJSON(r.actor.app), nil }

func (h *Hub) installationsOf(app *App) []*Installation {
	return slices.DeleteFunc(slices.Clone(h.apps.installations), func(i *Installation) bool { return i.app != app })
}

func (h *Hub) listInstallations(r restRequest) (json.RawMessage, error) {
	listed := []json.RawMessage{}
	for _, installation := range restPage(h, r, h.installationsOf(r.actor.app)) {
		listed = append(listed, h.installationJSON(installation))
	}
	return marshal(listed), nil
}

func (h *Hub) getInstallation(r restRequest) (json.RawMessage, error) {
	for _, installation := range h.installationsOf(r.actor.app) {
		if slices.ContainsFunc(installation.repos, sameName(r.PathValue("owner")+"/"+r.PathValue("repo"))) {
			return h.installationJSON(installation), nil
		}
	}
	return nil, notFound()
}

func (h *Hub) postAccessToken(r restRequest) (json.RawMessage, error) {
	var in struct {
		Repositories []string
		Permissions  Permissions
	}
	if len(r.body) > 0 {
		if err := r.decode(&in); err != nil {
			return nil, err
		}
	}
	app, all := r.actor.app, h.installationsOf(r.actor.app)
	at := slices.IndexFunc(all, func(i *Installation) bool { return strconv.FormatInt(i.ID, 10) == r.PathValue("installation_id") })
	if at < 0 {
		return nil, notFound()
	}
	installation := all[at]
	if installation.suspended {
		return nil, refuse(http.StatusForbidden, "This installation has been suspended")
	}
	minted := Minted{Token: "ghs_" + rand.Text(), Expires: h.Now().Add(TokenLife), from: installation}
	for _, name := range in.Repositories {
		fullName := find(installation.repos, sameName(installation.owner()+"/"+name))
		if fullName == nil {
			return nil, invalid("There is at least one repository that does not exist or is not accessible to the parent installation.")
		}
		minted.Repos = append(minted.Repos, *fullName)
	}
	if minted.Repos == nil {
		minted.Repos = installation.repos
	}
	holder := actor{account: r.actor.account, permissions: app.permissions, minted: &minted}
	if in.Permissions != nil {
		asked := Permissions{}
		for name, level := range in.Permissions {
			scope := strings.ReplaceAll(name, "_", "-")
			if asked[scope] = level; scope != "metadata" && !holder.holds(scope, level) {
				return nil, invalid("The permissions requested are not granted to this installation.")
			}
		}
		holder.permissions = asked
	}
	h.tokens[minted.Token], h.apps.minted = holder, append(h.apps.minted, minted)
	return marshal(struct {
		Token       string      `json:"token"`
		ExpiresAt   time.Time   `json:"expires_at"`
		Permissions Permissions `json:"permissions"`
	}{minted.Token, minted.Expires, holder.permissions.rest()}), nil
}

func (h *Hub) listInstalledRepos(r restRequest) (json.RawMessage, error) {
	if r.actor.minted == nil {
		return nil, refuse(http.StatusForbidden, "You must authenticate with an installation access token in order to list repositories for an installation.")
	}
	var repo map[string]json.RawMessage
	if err := json.Unmarshal(h.repoJSON(h.owner), &repo); err != nil {
		return nil, err
	}
	listed := []json.RawMessage{}
	for _, fullName := range restPage(h, r, r.actor.minted.Repos) {
		owner, name, _ := strings.Cut(fullName, "/")
		repo["name"], repo["full_name"], repo["owner"] = marshal(name), marshal(fullName), h.userJSON(owner)
		repo["html_url"], repo["clone_url"] = marshal(h.URL+"/"+fullName), marshal(h.URL+"/"+fullName+".git")
		repo["archived"] = marshal(slices.Contains(h.apps.archived, fullName))
		listed = append(listed, marshal(repo))
	}
	return marshal(struct {
		TotalCount   int               `json:"total_count"`
		Repositories []json.RawMessage `json:"repositories"`
	}{len(r.actor.minted.Repos), listed}), nil
}

// restPage is the page of a list that a request asks for. It links to the next.
func restPage[T any](h *Hub, r restRequest, all []T) []T {
	query := r.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	page, _ := strconv.Atoi(query.Get("page"))
	size, page = min(cmp.Or(size, 30), 100), max(page, 1)
	if page*size < len(all) {
		query.Set("page", strconv.Itoa(page+1))
		r.reply.Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, h.APIURL(), r.URL.Path, query.Encode()))
	}
	return all[min((page-1)*size, len(all)):min(page*size, len(all))]
}

// rest spells an App's permissions as the REST API does.
func (p Permissions) rest() Permissions {
	if p == nil {
		p = Permissions{"actions": "write", "checks": "write", "contents": "write", "issues": "write", "pull-requests": "write", "statuses": "write"}
	}
	spelled := Permissions{"metadata": "read"}
	for scope, level := range p {
		spelled[strings.ReplaceAll(scope, "-", "_")] = level
	}
	return spelled
}

func (h *Hub) appJSON(a *App) json.RawMessage {
	page := h.URL + "/apps/" + a.Slug
	return filler{links: "external", nulls: "description"}.around(struct {
		resource
		stamps
		Slug        string          `json:"slug"`
		Name        string          `json:"name"`
		ClientID    string          `json:"client_id"`
		Owner       json.RawMessage `json:"owner"`
		Permissions Permissions     `json:"permissions"`
		Events      []string        `json:"events"`
	}{resource{a.ID, nodeID("A", a.ID), page, page}, stamps{h.created, h.created}, a.Slug, a.Slug, a.ClientID, h.userJSON(h.owner), a.permissions.rest(), []string{}}, page)
}

func (h *Hub) installationJSON(i *Installation) json.RawMessage {
	owner := h.user(h.account(i.owner()))
	// GitHub's description wants an account to be both a user and an enterprise.
	account := userFiller.around(struct {
		user
		stamps
		Name string `json:"name"`
		Slug string `json:"slug"`
	}{owner, stamps{h.created, h.created}, owner.Login, owner.Login}, owner.URL)
	var suspendedAt *time.Time
	if i.suspended {
		suspendedAt = &h.created
	}
	return filler{links: "access_tokens repositories html", nulls: "single_file_name suspended_by"}.around(struct {
		stamps
		ID          int64           `json:"id"`
		AppID       int64           `json:"app_id"`
		AppSlug     string          `json:"app_slug"`
		Account     json.RawMessage `json:"account"`
		TargetID    int64           `json:"target_id"`
		TargetType  string          `json:"target_type"`
		Selection   string          `json:"repository_selection"`
		Permissions Permissions     `json:"permissions"`
		Events      []string        `json:"events"`
		SuspendedAt *time.Time      `json:"suspended_at"`
	}{
		stamps{h.created, h.created}, i.ID, i.app.ID, i.app.Slug, account, owner.ID, "Organization", "selected",
		i.app.permissions.rest(), []string{}, suspendedAt,
	}, fmt.Sprint(h.APIURL(), "/app/installations/", i.ID))
}
