package hub

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// This file has the objects of REST replies and webhook payloads.

// nodeID is the GraphQL id of an object, which REST calls node_id.
func nodeID[K int | int64 | string](prefix string, key K) string {
	return fmt.Sprintf("%s_%v", prefix, key)
}

func (i *Issue) nodeID() string {
	if i.Pull != nil {
		return nodeID("PR", i.Number)
	}
	return nodeID("I", i.Number)
}

func (h *Hub) issueURL(i *Issue) string {
	if i.Pull != nil {
		return fmt.Sprintf("%s/pull/%d", h.webURL(), i.Number)
	}
	return fmt.Sprintf("%s/issues/%d", h.webURL(), i.Number)
}

func (h *Hub) repoAPI(kind string, key any) string {
	return fmt.Sprintf("%s/repos/%s/%s/%v", h.APIURL(), h.fullName(), kind, key)
}

// filler lists the properties that GitHub's schemas require and that mean nothing here.
type filler struct{ links, nulls, zeros, falses string }

// around adds the filler to value's own properties.
func (f filler) around(value any, url string) json.RawMessage {
	out := bytes.TrimSuffix(marshal(value), []byte("}"))
	for name := range strings.FieldsSeq(f.links) {
		out = fmt.Appendf(out, `,"%s_url":%s`, name, marshal(url+"/"+name))
	}
	for _, group := range [][2]string{{f.nulls, "null"}, {f.zeros, "0"}, {f.falses, "false"}} {
		for name := range strings.FieldsSeq(group[0]) {
			out = fmt.Appendf(out, `,"%s":%s`, name, group[1])
		}
	}
	return append(out, '}')
}

// resource is what nearly every object starts with.
type resource struct {
	ID      int64  `json:"id"`
	NodeID  string `json:"node_id"`
	URL     string `json:"url"`
	HTMLURL string `json:"html_url,omitempty"`
}

type stamps struct {
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

type user struct {
	resource
	Login       string          `json:"login"`
	Type        string          `json:"type"`
	RoleName    *string         `json:"role_name,omitempty"`
	Permissions map[string]bool `json:"permissions,omitempty"`
}

var userFiller = filler{
	links: "avatar events followers following gists organizations received_events repos starred subscriptions",
	nulls: "gravatar_id", falses: "site_admin",
}

func (h *Hub) user(a *account) user {
	u := user{
		resource: resource{a.id, nodeID("U", a.id), h.APIURL() + "/users/" + a.login, h.URL + "/" + a.login},
		Login:    a.login, Type: "User",
	}
	if a.bot() {
		u.Type = "Bot"
	}
	return u
}

func (h *Hub) userJSON(login string) json.RawMessage {
	if h.account(login).deleted {
		login = "ghost"
	}
	u := h.user(h.account(login))
	return userFiller.around(u, u.URL)
}

func (h *Hub) collaboratorJSON(a *account) json.RawMessage {
	u := h.user(a)
	u.RoleName = &a.roleName
	u.Permissions = map[string]bool{
		"pull": a.atLeast("read"), "triage": a.atLeast("triage"), "push": a.atLeast("write"),
		"maintain": a.atLeast("maintain"), "admin": a.atLeast("admin"),
	}
	return userFiller.around(u, u.URL)
}

type permissionJSON struct {
	Permission string          `json:"permission"`
	RoleName   string          `json:"role_name"`
	User       json.RawMessage `json:"user"`
}

func (h *Hub) association(login string) string {
	if h.account(login).atLeast("read") {
		return "COLLABORATOR"
	}
	return "NONE"
}

var repoFiller = filler{
	links: `archive assignees blobs branches collaborators comments commits compare contents contributors
		deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events
		issues keys labels languages merges milestones notifications pulls releases ssh stargazers statuses
		subscribers subscription svn tags teams trees`,
	nulls: "description homepage language license mirror_url",
	zeros: `forks forks_count network_count open_issues open_issues_count size stargazers_count
		subscribers_count watchers watchers_count`,
	falses: "archived disabled has_discussions has_downloads has_pages has_projects has_wiki",
}

// repoJSON is the repository or, under another owner, that person's fork of it.
func (h *Hub) repoJSON(owner string) json.RawMessage {
	name, id := owner+"/"+h.name, int64(repoID)
	if owner != h.owner {
		id = h.account(owner).id
	}
	url := h.APIURL() + "/repos/" + name
	return repoFiller.around(struct {
		resource
		stamps
		Name          string          `json:"name"`
		FullName      string          `json:"full_name"`
		Owner         json.RawMessage `json:"owner"`
		Private       bool            `json:"private"`
		Fork          bool            `json:"fork"`
		HasIssues     bool            `json:"has_issues"`
		CloneURL      string          `json:"clone_url"`
		DefaultBranch string          `json:"default_branch"`
		PushedAt      time.Time       `json:"pushed_at"`
	}{
		resource{id, nodeID("R", id), url, h.URL + "/" + name}, stamps{h.created, h.created},
		h.name, name, h.userJSON(owner), h.settings.Private, id != repoID, true,
		h.URL + "/" + name + ".git", h.defaultBranch, h.created,
	}, url)
}

func (h *Hub) labelJSON(l Label) json.RawMessage {
	return filler{nulls: "archived_at archived_by", falses: "default"}.around(struct {
		resource
		Name        string `json:"name"`
		Color       string `json:"color"`
		Description string `json:"description"`
	}{resource{ID: l.ID, NodeID: nodeID("LA", l.ID), URL: h.repoAPI("labels", l.ID)}, l.Name, l.Color, l.Description}, "")
}

// item is what issues and pull requests share.
type item struct {
	resource
	stamps
	Number      int               `json:"number"`
	Title       string            `json:"title"`
	Body        *string           `json:"body"`
	State       string            `json:"state"`
	User        json.RawMessage   `json:"user"`
	Association string            `json:"author_association"`
	Labels      []json.RawMessage `json:"labels"`
	Comments    int               `json:"comments"`
	ClosedAt    *time.Time        `json:"closed_at"`
}

func (h *Hub) item(i *Issue, kind string) item {
	it := item{
		resource: resource{int64(i.Number) + 1e6, i.nodeID(), h.repoAPI(kind, i.Number), h.issueURL(i)},
		stamps:   stamps{i.CreatedAt, i.UpdatedAt},
		Number:   i.Number, Title: i.Title, State: "open", User: h.userJSON(i.Author),
		Association: h.association(i.Author), Labels: []json.RawMessage{}, Comments: len(i.Comments),
	}
	if i.Body != "" {
		it.Body = &i.Body
	}
	if !i.Open {
		it.State, it.ClosedAt = "closed", &i.ClosedAt
	}
	for _, name := range i.Labels {
		it.Labels = append(it.Labels, h.labelJSON(*h.label(name)))
	}
	return it
}

func (h *Hub) issueJSON(i *Issue) json.RawMessage {
	issue := struct {
		item
		Pull json.RawMessage `json:"pull_request,omitempty"`
	}{item: h.item(i, "issues")}
	if i.Pull != nil {
		url := h.repoAPI("pulls", i.Number)
		issue.Pull = filler{links: "diff html patch"}.around(map[string]string{"url": url}, url)
	}
	return filler{links: "comments events labels repository", nulls: "assignee milestone", falses: "locked"}.around(issue, issue.URL)
}

type link struct {
	Href string `json:"href"`
}

func links(url, names string) map[string]link {
	all := map[string]link{}
	for name := range strings.FieldsSeq(names) {
		all[name] = link{url + "/" + name}
	}
	return all
}

type branchJSON struct {
	Label string          `json:"label"`
	Ref   string          `json:"ref"`
	SHA   string          `json:"sha"`
	User  json.RawMessage `json:"user"`
	Repo  json.RawMessage `json:"repo"`
}

var pullFiller = filler{
	links:  "comments commits diff issue patch review_comment review_comments statuses",
	nulls:  "assignee auto_merge mergeable merged_by milestone",
	zeros:  "additions changed_files commits deletions review_comments",
	falses: "locked maintainer_can_modify",
}

func (h *Hub) pullJSON(i *Issue) json.RawMessage {
	side := func(owner, ref, sha string) branchJSON {
		return branchJSON{owner + ":" + ref, ref, sha, h.userJSON(owner), h.repoJSON(owner)}
	}
	p, headOwner := i.Pull, h.owner
	if p.Fork {
		headOwner = i.Author
	}
	pull := struct {
		item
		Head           branchJSON      `json:"head"`
		Base           branchJSON      `json:"base"`
		Draft          bool            `json:"draft"`
		Merged         bool            `json:"merged"`
		MergedAt       *time.Time      `json:"merged_at"`
		MergeCommit    *string         `json:"merge_commit_sha"`
		MergeableState string          `json:"mergeable_state"`
		Links          map[string]link `json:"_links"`
	}{
		item: h.item(i, "pulls"), Head: side(headOwner, p.Branch, p.Head), Base: side(h.owner, p.Base, p.BaseSHA),
		Draft: p.Draft, Merged: p.Merged, MergeableState: "unknown",
		Links: links(h.repoAPI("pulls", i.Number), "comments commits html issue review_comment review_comments self statuses"),
	}
	if p.Merged {
		pull.MergedAt, pull.MergeCommit = &i.ClosedAt, &p.MergeCommit
	}
	return pullFiller.around(pull, pull.URL)
}

type commentJSON struct {
	resource
	stamps
	IssueURL    string          `json:"issue_url"`
	Body        string          `json:"body"`
	User        json.RawMessage `json:"user"`
	Association string          `json:"author_association"`
}

func (c Comment) updatedAt() time.Time {
	if len(c.Edits) == 0 {
		return c.At
	}
	return c.Edits[len(c.Edits)-1].At
}

func (h *Hub) commentURL(i *Issue, c Comment) string {
	return fmt.Sprintf("%s#issuecomment-%d", h.issueURL(i), c.ID)
}

func (h *Hub) commentJSON(i *Issue, c Comment) commentJSON {
	return commentJSON{
		resource{c.ID, nodeID("IC", c.ID), h.repoAPI("issues/comments", c.ID), h.commentURL(i, c)},
		stamps{c.At, c.updatedAt()}, h.repoAPI("issues", i.Number), c.Body, h.userJSON(c.Author), h.association(c.Author),
	}
}

type reviewJSON struct {
	resource
	State       string          `json:"state"`
	Body        string          `json:"body"`
	Commit      string          `json:"commit_id"`
	SubmittedAt time.Time       `json:"submitted_at"`
	User        json.RawMessage `json:"user"`
	Association string          `json:"author_association"`
	PullURL     string          `json:"pull_request_url"`
	Links       map[string]link `json:"_links"`
}

func (h *Hub) reviewJSON(i *Issue, r Review) reviewJSON {
	url := h.repoAPI("pulls", i.Number)
	return reviewJSON{
		resource{r.ID, nodeID("PRR", r.ID), url, fmt.Sprintf("%s#pullrequestreview-%d", h.issueURL(i), r.ID)},
		r.State, r.Body, r.Commit, r.At, h.userJSON(r.Author), h.association(r.Author), url, links(url, "html pull_request"),
	}
}

type mergeJSON struct {
	SHA     string `json:"sha"`
	Merged  bool   `json:"merged"`
	Message string `json:"message"`
}

type statusText struct {
	Context     string `json:"context"`
	State       string `json:"state"`
	Description string `json:"description"`
	TargetURL   string `json:"target_url"`
}

type statusJSON struct {
	resource
	stamps
	statusText
	AvatarURL *string         `json:"avatar_url"`
	Creator   json.RawMessage `json:"creator"`
}

func (h *Hub) statusJSON(commit string, c Check) statusJSON {
	return statusJSON{
		resource{ID: c.ID, NodeID: nodeID("SC", c.ID), URL: h.repoAPI("statuses", commit)}, stamps{c.At, c.At},
		statusText{c.Name, c.State, c.Description, c.URL}, nil, h.userJSON(c.By),
	}
}
