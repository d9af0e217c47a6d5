package hub_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/tools"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("missing %q in %s", want, got)
		}
	}
}

func refused(t *testing.T, err error, status int, words string) {
	t.Helper()
	if r, ok := errors.AsType[*hub.Refusal](err); !ok || r.Status != status || !strings.Contains(r.Message, words) {
		t.Errorf("error = %v, want %d %q", err, status, words)
	}
}

// send returns the status, a space and the body.
func send(token, method, url, body string) string {
	request := must(http.NewRequest(method, url, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return fmt.Sprint(response.StatusCode, " ", string(must(io.ReadAll(response.Body))))
}

func rest(h *hub.Hub, token, method, path, body string) string {
	return send(token, method, h.APIURL()+"/repos/acme/widgets"+path, body)
}

func graphQL(h *hub.Hub, token, query, variables string) string {
	body := fmt.Sprintf(`{"query":%s,"variables":%s}`, must(json.Marshal(query)), variables)
	return strings.TrimPrefix(send(token, http.MethodPost, h.GraphQLURL(), body), "200 ")
}

func inRepo(selection string) string {
	return `{repository(owner:"acme",name:"widgets"){` + selection + `}}`
}

func eventNames(h *hub.Hub) string {
	var names []string
	for _, event := range h.Events() {
		names = append(names, strings.TrimSuffix(event.Name+"."+event.Action, "."))
	}
	return strings.Join(names, " ")
}

func openPull(h *hub.Hub, branch, body string, files map[string]string) int {
	must(h.As(hub.Admin).Push(hub.Commit{Branch: branch, Files: files}))
	return must(h.As(hub.Admin).OpenPull(hub.NewPull{Title: branch, Body: body, Branch: branch}))
}

func TestGraphQLIsExecuted(t *testing.T) {
	h := hub.Start(t, hub.Options{})
	must(h.As("helper[bot]").OpenIssue("First", ""))
	got := graphQL(h, h.ActionsToken(nil), `
		query($n: Int!, $no: Boolean!) { viewer { login } repository(owner: "ACME", name: "widgets") {
			a: issue(number: $n) { ...F body @include(if: $no) author { __typename } }
			b: issue(number: 9) { id }
		} }
		fragment F on Issue { title author { ... on Bot { login } ... on User { id } } }`, `{"n":1,"no":false}`)
	equal(t, "reply", got, `{"data":{"repository":{"a":{"author":{"__typename":"Bot","login":"helper"},"title":"First"},"b":null},`+
		`"viewer":{"login":"github-actions[bot]"}},"errors":[{"type":"NOT_FOUND","path":["repository","b"],`+
		`"message":"Could not resolve to an Issue with the number of 9."}]}`)
}

func TestMutationsRunInOrderPastAFailure(t *testing.T) {
	h := hub.Start(t, hub.Options{})
	got := graphQL(h, h.ActionsToken(nil), fmt.Sprintf(`mutation {
		a: createLabel(input: {repositoryId: "R_1", name: "bug", color: "ffffff"}) { label { name } }
		b: createLabel(input: {repositoryId: "R_1", name: "BUG", color: "ffffff"}) { label { name } }
		c: createLabel(input: {repositoryId: "R_1", name: %q, color: "ffffff"}) { label { name } }
		d: createLabel(input: {repositoryId: "R_1", name: "last", color: "ffffff"}) { label { name } }
	}`, strings.Repeat("x", 51)), "{}")
	contains(t, got, `"b":null,"c":null,"d":{"label"`, "already been taken", "maximum is 50")
	equal(t, "labels", len(h.Labels()), 2)
}

func TestPagesCoverTenThousandIssues(t *testing.T) {
	h := hub.Start(t, hub.Options{})
	h.Seed(10_000, func(i int) hub.Issue { return hub.Issue{Title: "Old", Open: i%40 == 0, Labels: []string{"old"}} })
	token, after, numbers := h.ActionsToken(nil), "null", []int{}
	for {
		var reply struct {
			Data struct {
				Repository struct {
					Issues struct {
						Nodes    []struct{ Number int }
						PageInfo struct {
							HasNextPage bool
							EndCursor   json.RawMessage
						}
					}
				}
			}
		}
		query := "query($c: String)" + inRepo(`issues(first:100,after:$c,states:OPEN,labels:["OLD"]){nodes{number} pageInfo{hasNextPage endCursor}}`)
		check(json.Unmarshal([]byte(graphQL(h, token, query, `{"c":`+after+`}`)), &reply))
		page := reply.Data.Repository.Issues
		for _, node := range page.Nodes {
			numbers = append(numbers, node.Number)
		}
		if after = string(page.PageInfo.EndCursor); !page.PageInfo.HasNextPage {
			break
		}
	}
	equal(t, "issues", len(slices.Compact(numbers)), 250)
	equal(t, "counts", h.Counts(), hub.Counts{Requests: 3, Points: 3})
}

func TestViolationsAreReported(t *testing.T) {
	tools.Package(t, "@octokit/openapi")
	for _, c := range []struct{ query, path, body, want string }{
		{query: inRepo("nonsense"), want: "Cannot query field"},
		{query: inRepo("stargazerCount"), want: "Repository.stargazerCount is not simulated"},
		{query: inRepo(`labels(first:1,query:"x"){totalCount}`), want: "labels(query) is not simulated"},
		{query: inRepo("issues(first:101){nodes{id}}"), want: "from 1 to 100"},
		{query: inRepo("issues{nodes{id}}"), want: "from 1 to 100"},
		{query: inRepo("issues(first:100){nodes{comments(first:100){nodes{reactions(first:100){nodes{id}}}}}}"), want: "possible nodes"},
		{path: "/issues", body: `{"body":"no title"}`, want: "title"},
		{path: "/issues", body: `{"title":"x","tilte":"y"}`, want: "tilte"},
		{path: "/statuses/abc", body: `{"state":"green"}`, want: "allowed values"},
		{path: "/forks", body: `{}`, want: "not simulated"},
	} {
		h := must(hub.New(hub.Options{}))
		if c.query != "" {
			graphQL(h, h.ActionsToken(nil), c.query, "{}")
		} else {
			rest(h, h.ActionsToken(nil), http.MethodPost, c.path, c.body)
		}
		contains(t, fmt.Sprint(h.Close()), c.want)
	}
}

func TestTokensAndEvents(t *testing.T) {
	h := hub.Start(t, hub.Options{})
	post := func(token, body string) string { return rest(h, token, http.MethodPost, "/issues", body) }
	contains(t, post("wrong", `{"title":"x"}`), "401 ")
	contains(t, post(h.ActionsToken(hub.Permissions{"issues": "read"}), `{"title":"x"}`), "403 ", "not accessible by integration")
	contains(t, post(h.ActionsToken(nil), `{"title":"x","body":"`+strings.Repeat("é", 65537)+`"}`), "422 ", "Body is too long")
	contains(t, post(h.ActionsToken(nil), `{"title":"x"}`), "201 ")
	equal(t, "events from GITHUB_TOKEN", eventNames(h), "")

	app := h.AppToken("helper", nil)
	contains(t, post(app, `{"title":"x"}`), "201 ")
	contains(t, rest(h, app, http.MethodPost, "/issues/2/comments", `{"body":"x"}`), "201 ")
	contains(t, rest(h, app, http.MethodGet, "", ""), "200 ", `"default_branch":"trunk"`)
	refused(t, h.As("stranger").Label(1, "bug"), 403, "permissions")
	check(h.As(hub.Admin).Label(1, "bug"))
	equal(t, "events", eventNames(h), "issues.opened issue_comment.created issues.labeled")
}

func TestMergeMethods(t *testing.T) {
	for method, want := range map[string]struct{ commits, parents string }{
		"merge": {"5", "2"}, "squash": {"3", "1"}, "rebase": {"4", "1"},
	} {
		t.Run(method, func(t *testing.T) {
			h := hub.Start(t, hub.Options{})
			admin := h.As(hub.Admin)
			issue := must(admin.OpenIssue("Wanted", ""))
			pull := openPull(h, "work", "Fixes #1", map[string]string{"a": "a\n"})
			must(admin.Push(hub.Commit{Branch: "work", Files: map[string]string{"b": "b\n"}}))
			must(admin.Push(hub.Commit{Files: map[string]string{"c": "c\n"}}))
			check(admin.Merge(pull, method))
			equal(t, "files", must(h.Git("ls-tree", "--name-only", "trunk")), "README.md\na\nb\nc")
			equal(t, "commits", must(h.Git("rev-list", "--count", "trunk")), want.commits)
			equal(t, "parents", fmt.Sprint(len(strings.Fields(must(h.Git("log", "-1", "--format=%P", "trunk"))))), want.parents)
			equal(t, "merge commit", h.Issue(pull).Pull.MergeCommit, h.Branch("trunk"))
			equal(t, "issue open", h.Issue(issue).Open, false)
		})
	}
}

func TestPullRequestRefusals(t *testing.T) {
	h := hub.Start(t, hub.Options{})
	admin := h.As(hub.Admin)
	pull := openPull(h, "work", "", map[string]string{"README.md": "mine\n"})

	_, err := admin.OpenPull(hub.NewPull{Title: "Again", Branch: "work"})
	refused(t, err, 422, "already exists")
	_, err = admin.Review(pull, hub.NewReview{Event: "APPROVE"})
	refused(t, err, 422, "your own")
	_, err = admin.Review(pull, hub.NewReview{Event: "COMMENT", Comments: []hub.LineComment{
		{Path: "README.md", Line: 1, Body: "in"}, {Path: "README.md", Line: 2, Body: "out"},
	}})
	refused(t, err, 422, "Line could not be resolved")
	equal(t, "reviews", len(h.Issue(pull).Pull.Reviews), 0)
	contains(t, rest(h, h.ActionsToken(nil), http.MethodPut, "/pulls/1/merge", `{"sha":"`+h.Branch("trunk")+`"}`), "409 ")

	check(admin.SetDraft(pull, true))
	refused(t, admin.Merge(pull, "merge"), 405, "draft")
	check(admin.SetDraft(pull, false))
	must(admin.Push(hub.Commit{Files: map[string]string{"README.md": "theirs\n"}}))
	for _, method := range []string{"rebase", "merge", "squash"} {
		refused(t, admin.Merge(pull, method), 405, "conflicts")
	}

	head := h.Branch("work")
	check(admin.DeleteBranch("work"))
	equal(t, "open without its branch", h.Issue(pull).Open, false)
	refused(t, admin.Reopen(pull), 422, "deleted")
	head = must(admin.Push(hub.Commit{Branch: "work", From: head}))
	check(admin.Reopen(pull))
	equal(t, "head", h.Issue(pull).Pull.Head, head)
}

func TestClosingKeywordsWorkOnlyOnTheDefaultBranch(t *testing.T) {
	h := hub.Start(t, hub.Options{})
	admin := h.As(hub.Admin)
	issue := must(admin.OpenIssue("Wanted", ""))
	must(admin.Push(hub.Commit{Branch: "develop"}))
	must(admin.Push(hub.Commit{Branch: "work", Message: "Closes #1", Files: map[string]string{"a": "a"}}))
	check(admin.Merge(must(admin.OpenPull(hub.NewPull{Title: "Work", Body: "Closes #1", Branch: "work", Base: "develop"})), "merge"))
	equal(t, "open after a merge elsewhere", h.Issue(issue).Open, true)
	check(admin.Merge(must(admin.OpenPull(hub.NewPull{Title: "Release", Branch: "develop"})), "merge"))
	equal(t, "open after the commit arrived", h.Issue(issue).Open, false)
}

// clone returns a function that runs git in a fresh clone, after writing files.
func clone(t *testing.T, h *hub.Hub, token string) func(command string, files ...string) (string, error) {
	dir, env := t.TempDir(), tools.Env(t, "GIT_TERMINAL_PROMPT=0")
	git := func(command string, files ...string) (string, error) {
		for _, file := range files {
			check(os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o755))
			check(os.WriteFile(filepath.Join(dir, file), []byte(file), 0o644))
		}
		cmd := exec.Command("git", strings.Fields("-c user.name=t -c user.email=t@hub.test "+command)...)
		cmd.Dir, cmd.Env = dir, env
		out, err := cmd.CombinedOutput()
		return string(bytes.TrimSpace(out)), err
	}
	must(git("clone " + strings.Replace(h.CloneURL(), "//", "//x-access-token:"+token+"@", 1) + " ."))
	return git
}

func TestGitTransport(t *testing.T) {
	h := hub.Start(t, hub.Options{Files: map[string]string{".github/workflows/ci.yml": "on: push\n"}})
	pull := openPull(h, "work", "", map[string]string{"a": "a"})
	fork := must(h.As("stranger").OpenForkPull(hub.NewPull{Title: "Mine", Branch: "work"}, map[string]string{"b": "b"}))
	h.Events()

	git := clone(t, h, h.AppToken("helper", nil))
	must(git("checkout work"))
	must(git("add .", "c"))
	must(git("commit -m More"))
	must(git("push --atomic origin work HEAD:refs/custom/1"))
	equal(t, "head", h.Issue(pull).Pull.Head, must(git("rev-parse HEAD")))
	equal(t, "events", eventNames(h), "push pull_request.synchronize")
	equal(t, "counts", h.Counts(), hub.Counts{Pushes: 1, Fetches: 1})

	contains(t, must(git("ls-remote origin")), h.Issue(fork).Pull.Head+"\trefs/pull/2/head")
	out, _ := git("push origin HEAD:refs/pull/2/head --force")
	contains(t, out, "hidden ref")

	must(git("add .", ".github/workflows/new.yml"))
	must(git("commit -m Workflow"))
	out, _ = git("push --porcelain --atomic origin HEAD:refs/custom/1 HEAD~:refs/custom/2")
	contains(t, out, "[remote rejected] (refusing to allow a GitHub App to create or update workflow `.github/workflows/new.yml` without `workflows` permission)")
	equal(t, "custom refs", must(h.Git("for-each-ref", "--format=%(objectname)", "refs/custom")), h.Branch("work"))

	out, _ = clone(t, h, h.ActionsToken(hub.Permissions{"contents": "read"}))("push origin HEAD:other")
	contains(t, out, "denied to github-actions[bot]")
}

func TestFaultsBeforeAndAfterTheEffect(t *testing.T) {
	h := hub.Start(t, hub.Options{})
	token := h.ActionsToken(nil)
	git := clone(t, h, token)
	for _, done := range []bool{false, true} {
		h.SetHook(func(c hub.Call) *hub.Fault {
			if c.Write && c.Done == done {
				return &hub.Fault{Status: http.StatusBadGateway}
			}
			return nil
		})
		contains(t, rest(h, token, http.MethodPost, "/issues", `{"title":"x"}`), "502 ")
		equal(t, "issue made", h.Issue(1) != nil, done)
		out, _ := git("push origin HEAD:other")
		contains(t, out, "502")
		equal(t, "branch made", h.Branch("other") != "", done)
	}
}

func TestClockAndLag(t *testing.T) {
	h := hub.Start(t, hub.Options{})
	h.Advance(48 * time.Hour)
	response, err := http.Get(h.APIURL() + "/repos/acme/widgets")
	check(err)
	defer response.Body.Close()
	equal(t, "Date is ahead", time.Until(must(http.ParseTime(response.Header.Get("Date")))) > 47*time.Hour, true)

	h.SetLag(2)
	must(h.As(hub.Admin).OpenIssue("Late", ""))
	for _, want := range []string{`"totalCount":0`, `"totalCount":0`, `"totalCount":1`} {
		contains(t, graphQL(h, h.ActionsToken(nil), inRepo("issues{totalCount}"), "{}"), want)
	}
}
