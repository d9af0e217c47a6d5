package hub

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

const (
	restRoot = "/api/v3"
	docsURL  = "https://docs.github.com/rest"
	repoID   = 1
)

// restRoute is an operation, under the method and path that OpenAPI gives it.
type restRoute struct {
	pattern string
	status  int
	handle  func(*Hub, restRequest) (json.RawMessage, error)
}

var restRoutes = []restRoute{
	{"GET /repos/{owner}/{repo}", http.StatusOK, (*Hub).getRepo},
	{"GET /repos/{owner}/{repo}/collaborators/{username}/permission", http.StatusOK, (*Hub).getPermission},
	{"POST /repos/{owner}/{repo}/issues", http.StatusCreated, (*Hub).postIssue},
	{"POST /repos/{owner}/{repo}/issues/{issue_number}/comments", http.StatusCreated, (*Hub).postComment},
	{"POST /repos/{owner}/{repo}/pulls", http.StatusCreated, (*Hub).postPull},
	{"POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews", http.StatusOK, (*Hub).postReview},
	{"PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge", http.StatusOK, (*Hub).putMerge},
	{"POST /repos/{owner}/{repo}/actions/runs/{run_id}/rerun-failed-jobs", http.StatusCreated, (*Hub).postRerun},
	{"GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs", http.StatusFound, (*Hub).getLog},
	{"POST /repos/{owner}/{repo}/statuses/{sha}", http.StatusCreated, (*Hub).postStatus},
}

// restMux only matches: serving a request fills in its Pattern and path values.
func restMux(routes []restRoute) *http.ServeMux {
	mux := http.NewServeMux()
	for _, route := range routes {
		mux.HandleFunc(route.pattern, func(http.ResponseWriter, *http.Request) {})
	}
	return mux
}

type restRequest struct {
	*http.Request
	actor actor
	body  []byte
	reply http.Header
}

// decode refuses unknown properties, which OpenAPI lets pass.
func (r restRequest) decode(into any) error {
	decoder := json.NewDecoder(bytes.NewReader(r.body))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func (h *Hub) restExchange(r *http.Request, body []byte) exchange {
	path := strings.TrimPrefix(r.URL.Path, restRoot)
	call := Call{Kind: API, Name: r.Method + " " + path, Write: r.Method != http.MethodGet}
	return exchange{call, func(w http.ResponseWriter, a actor) {
		h.mu.Lock()
		defer h.mu.Unlock()
		r := r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath = path, strings.TrimPrefix(r.URL.RawPath, restRoot)
		if rest, ok := strings.CutPrefix(path, "/repositories/"+strconv.Itoa(repoID)); ok {
			r.URL.Path, r.URL.RawPath = "/repos/"+h.fullName()+rest, ""
		}
		h.routes.ServeHTTP(httptest.NewRecorder(), r)
		route := find(h.served.routes, func(route restRoute) bool { return route.pattern == r.Pattern })
		name := r.PathValue("owner") + "/" + r.PathValue("repo")
		if route != nil && (!strings.Contains(route.pattern, "{repo}") || route.pattern == installationRoute) {
			h.runREST(w, *route, restRequest{r, a, body, w.Header()})
			return
		}
		switch {
		case route == nil:
			h.violate("%s is not simulated", call.Name)
			fallthrough
		case !h.answersTo(name) || !h.visibleTo(a):
			writeJSON(w, http.StatusNotFound, errorJSON{Message: "Not Found", Docs: docsURL})
		case !strings.EqualFold(name, h.fullName()):
			h.redirect(w, r, strings.TrimPrefix(path, "/repos/"+name))
		default:
			if call.Write {
				h.rememberPast()
			}
			h.runREST(w, *route, restRequest{r, a, body, w.Header()})
		}
	}}
}

func (h *Hub) redirect(w http.ResponseWriter, r *http.Request, rest string) {
	status := http.StatusTemporaryRedirect
	if r.Method == http.MethodGet {
		status = http.StatusMovedPermanently
	}
	w.Header().Set("Location", strings.TrimSuffix(h.APIURL()+"/repositories/"+strconv.Itoa(repoID)+rest+"?"+r.URL.RawQuery, "?"))
	writeJSON(w, status, errorJSON{Message: "Moved Permanently", Docs: docsURL})
}

// runREST runs an operation between two checks against its description.
func (h *Hub) runREST(w http.ResponseWriter, route restRoute, r restRequest) {
	method, path, _ := strings.Cut(route.pattern, " ")
	item := h.schemas.rest.Paths.Value(path)
	r.Body = io.NopCloser(bytes.NewReader(r.body))
	// The description types created as one time, though its text asks for a range.
	described := r.Clone(r.Context())
	if query := r.URL.Query(); query.Has("created") {
		from, _, _ := strings.Cut(query.Get("created"), "..")
		query.Set("created", from)
		described.URL.RawQuery = query.Encode()
	}
	input := &openapi3filter.RequestValidationInput{
		Request:    described,
		PathParams: map[string]string{},
		Route:      &routers.Route{Spec: h.schemas.rest, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)},
		Options:    &openapi3filter.Options{SkipSettingDefaults: true},
	}
	for segment := range strings.SplitSeq(path, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			input.PathParams[name] = r.PathValue(name)
		}
	}

	var reply json.RawMessage
	status := route.status
	err := openapi3filter.ValidateRequest(r.Context(), input)
	if err == nil {
		reply, err = route.handle(h, r)
	}
	if err != nil {
		refusal, ok := errors.AsType[*Refusal](err)
		if !ok {
			h.violate("%s: %v", route.pattern, err)
			refusal = &Refusal{Status: http.StatusUnprocessableEntity, Message: "Invalid request."}
		}
		if refusal.accepts != "" {
			w.Header().Set("X-Accepted-GitHub-Permissions", refusal.accepts)
		}
		status, reply = refusal.Status, refusalJSON(refusal, strings.HasSuffix(path, "/reviews"))
	}
	writeJSON(w, status, reply)
	err = openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: status, Header: w.Header(), Body: io.NopCloser(bytes.NewReader(reply)),
	})
	if err != nil {
		h.violate("reply to %s: %v", route.pattern, err)
	}
}

type errorJSON struct {
	Message string            `json:"message"`
	Errors  []json.RawMessage `json:"errors,omitempty"`
	Docs    string            `json:"documentation_url"`
}

// refusalJSON words a refusal. Reviews list their errors as strings, and
// everything else as objects.
func refusalJSON(r *Refusal, plain bool) json.RawMessage {
	reply := errorJSON{Message: r.Message, Docs: docsURL}
	switch {
	case r.Status != http.StatusUnprocessableEntity:
	case plain:
		reply.Message, reply.Errors = "Unprocessable Entity", []json.RawMessage{marshal(r.Message)}
	default:
		detail := marshal(map[string]string{"code": "custom", "message": r.Message})
		reply.Message, reply.Errors = "Validation Failed", []json.RawMessage{detail}
	}
	return marshal(reply)
}

func (h *Hub) getRepo(restRequest) (json.RawMessage, error) { return h.repoJSON(h.owner), nil }

func (h *Hub) getPermission(r restRequest) (json.RawMessage, error) {
	if !r.actor.bot() && !r.actor.atLeast("write") {
		return nil, refuse(http.StatusForbidden, "Must have push access to view collaborator permission.")
	}
	login := r.PathValue("username")
	found := h.accounts[strings.ToLower(login)]
	if found == nil || found.deleted {
		return nil, refuse(http.StatusNotFound, login+" is not a user")
	}
	user := *found
	if user.role == "" && !h.settings.Private && !user.bot() {
		user.role, user.roleName = "read", "read" // anyone can read a public repository
	}
	legacy := map[string]string{"": "none", "triage": "read", "maintain": "write"}
	return marshal(permissionJSON{
		Permission: cmp.Or(legacy[user.role], user.role), RoleName: user.roleName, User: h.collaboratorJSON(&user),
	}), nil
}

func (h *Hub) postIssue(r restRequest) (json.RawMessage, error) {
	var in struct{ Title, Body string }
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	issue, err := h.openIssue(r.actor, in.Title, in.Body)
	if err != nil {
		return nil, err
	}
	return h.issueJSON(issue), nil
}

func (h *Hub) postComment(r restRequest) (json.RawMessage, error) {
	var in struct{ Body string }
	number, _ := strconv.Atoi(r.PathValue("issue_number"))
	issue := h.issue(number)
	if issue == nil {
		return nil, notFound()
	}
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	comment, err := h.addComment(r.actor, issue, in.Body)
	if err != nil {
		return nil, err
	}
	return marshal(h.commentJSON(issue, comment)), nil
}

func (h *Hub) postPull(r restRequest) (json.RawMessage, error) {
	var in NewPull
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	issue, err := h.openPull(r.actor, in, "")
	if err != nil {
		return nil, err
	}
	return h.pullJSON(issue), nil
}

// pullAndBody finds the pull request in the path, and decodes the body.
func (h *Hub) pullAndBody(r restRequest, into any) (*Issue, error) {
	number, _ := strconv.Atoi(r.PathValue("pull_number"))
	issue := h.issue(number)
	if issue == nil || issue.Pull == nil {
		return nil, notFound()
	}
	return issue, r.decode(into)
}

func (h *Hub) postReview(r restRequest) (json.RawMessage, error) {
	var in NewReview
	issue, err := h.pullAndBody(r, &in)
	if err != nil {
		return nil, err
	}
	review, err := h.addReview(r.actor, issue, in)
	if err != nil {
		return nil, err
	}
	return marshal(h.reviewJSON(issue, review)), nil
}

func (h *Hub) putMerge(r restRequest) (json.RawMessage, error) {
	var in mergeRequest
	issue, err := h.pullAndBody(r, &in)
	if err != nil {
		return nil, err
	}
	if err := h.merge(r.actor, issue, in); err != nil {
		return nil, err
	}
	return marshal(mergeJSON{SHA: issue.Pull.MergeCommit, Merged: true, Message: "Pull Request successfully merged"}), nil
}

func (h *Hub) postStatus(r restRequest) (json.RawMessage, error) {
	var in statusText
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	status, err := h.setStatus(r.actor, r.PathValue("sha"), Check{
		Name: in.Context, State: in.State, Description: in.Description, URL: in.TargetURL,
	})
	if err != nil {
		return nil, err
	}
	return marshal(h.statusJSON(r.PathValue("sha"), status)), nil
}
