package github_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/forge/github"
	"github.com/andon/andon/test/contract"
	"github.com/andon/andon/test/hub"
)

func TestContract(t *testing.T) {
	for name, token := range map[string]func(*hub.Hub) string{
		"GITHUB_TOKEN": func(h *hub.Hub) string { return h.ActionsToken(workflowPermissions()) },
		"personal": func(h *hub.Hub) string {
			h.AddUser("me", "write")
			return h.PersonalToken("me", nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			contract.Run(t, func(t *testing.T) contract.Repo {
				r := start(t)
				r.connect(token(r.hub))
				repo := r.contract()
				if name == "GITHUB_TOKEN" {
					repo.Team = nil // it can see none
				}
				return repo
			})
		})
	}
}

// workflowPermissions are the least that all of the adapter works with.
func workflowPermissions() hub.Permissions {
	return hub.Permissions{
		"contents": "write", "issues": "write", "pull-requests": "write", "statuses": "write", "checks": "read", "actions": "write",
	}
}

// rig is a simulated repository, and an adapter that has a GITHUB_TOKEN for it.
type rig struct {
	*testing.T
	hub   *hub.Hub
	admin hub.Person
	forge *github.Forge
}

func start(t *testing.T) *rig {
	t.Helper()
	h := hub.Start(t, hub.Options{DefaultBranch: contract.DefaultBranch})
	r := &rig{T: t, hub: h, admin: h.As(hub.Admin)}
	r.connect(h.ActionsToken(workflowPermissions()))
	return r
}

// connect replaces the adapter with one that has read nothing yet.
func (r *rig) connect(token string) { r.forge = r.adapter(token) }

func (r *rig) adapter(token string) *github.Forge {
	opts := must(github.ParseURL(r.hub.CloneURL()))
	opts.Token, opts.Backoff = token, time.Millisecond
	return must(github.New(opts))
}

func (r *rig) contract() contract.Repo {
	return contract.Repo{
		Forge: r.forge,
		Push: func(branch string, files map[string]string) string {
			return must(r.admin.Push(hub.Commit{Branch: branch, Files: files}))
		},
		DeleteBranch: func(branch string) { check(r.admin.DeleteBranch(branch)) },
		Read: func(branch, path string) string {
			content, err := r.hub.Git("show", branch+":"+path)
			if err != nil {
				return ""
			}
			return content + "\n"
		},
		Person: func(login string, role forge.Role) contract.Person {
			r.hub.AddUser(login, [...]string{"", "read", "triage", "write", "maintain", "admin"}[role])
			return person{r.hub.As(login)}
		},
		CheckRun: func(commit string, run forge.Check) {
			state := map[forge.CheckState]string{forge.CheckPending: "in_progress", forge.CheckPassed: "success", forge.CheckFailed: "failure"}
			check(r.hub.SetCheckRun(commit, hub.Check{Name: run.Name, Workflow: run.Workflow, State: state[run.State]}))
		},
		ChecksAnchors: true,
		As:            func(login string) forge.Forge { return r.adapter(r.hub.PersonalToken(login, nil)) },
		Eyes: func(number int, id string) int {
			comments := r.hub.Issue(number).Comments
			return len(comments[slices.IndexFunc(comments, func(c hub.Comment) bool { return fmt.Sprint("IC_", c.ID) == id })].Eyes)
		},
		Team: r.hub.SetTeam,
		MergeQueue: func() func(int, bool) {
			r.hub.Configure(func(s *hub.Settings) { s.MergeQueue = true })
			return func(pull int, merged bool) {
				if merged {
					check(r.hub.MergeQueued(pull))
				} else {
					check(r.hub.RejectQueued(pull))
				}
			}
		},
		RequireUpToDate: func() { r.hub.Configure(func(s *hub.Settings) { s.RequireUpToDate = true }) },
		FailJob: func(commit string, job forge.Check, log string) {
			check(r.hub.SetCheckRun(commit, hub.Check{Name: job.Name, Workflow: job.Workflow, State: "failure", Log: log}))
		},
	}
}

type person struct{ as hub.Person }

func (p person) OpenIssue(title, body string) int { return must(p.as.OpenIssue(title, body)) }
func (p person) Label(number int, name string)    { check(p.as.Label(number, name)) }
func (p person) Unlabel(number int, name string)  { check(p.as.Unlabel(number, name)) }

func (p person) EditIssue(number int, title, body string) {
	check(errors.Join(p.as.EditTitle(number, title), p.as.EditBody(number, body)))
}

func (p person) Comment(number int, body string) func(string) {
	id := must(p.as.Comment(number, body))
	return func(body string) { check(p.as.EditComment(id, body)) }
}

func (p person) Review(pull int, verdict forge.Verdict, body string) {
	event := map[forge.Verdict]string{forge.Approved: "APPROVE", forge.ChangesRequested: "REQUEST_CHANGES", forge.Commented: "COMMENT"}
	must(p.as.Review(pull, hub.NewReview{Event: event[verdict], Body: body}))
}

func (p person) OpenForkPull(branch string) int {
	return must(p.as.OpenForkPull(hub.NewPull{Title: "Mine", Branch: branch}, map[string]string{"fork.txt": "fork\n"}))
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (r *rig) refused(err error, want string) {
	r.Helper()
	if refusal, ok := errors.AsType[*forge.RefusedError](err); !ok || !strings.Contains(refusal.Reason, want) {
		r.Errorf("error = %v, want a refusal with %q", err, want)
	}
}

const branch = "andon/impl/1-work"

// work opens issue 1, and pull request 2 from branch, and returns its head.
func (r *rig) work() string {
	must(r.admin.OpenIssue("Wanted", "Please"))
	head := must(r.admin.Push(hub.Commit{Branch: branch, Files: map[string]string{"work.txt": "work\n"}}))
	must(r.admin.OpenPull(hub.NewPull{Title: "Work", Branch: branch}))
	return head
}

func (r *rig) read() (forge.Repository, forge.Issue) {
	r.Helper()
	repo, issues, err := r.forge.Issues(r.Context(), []forge.IssueQuery{{Number: 1, Branches: []string{branch}}})
	if err != nil || len(issues) != 1 {
		r.Fatalf("read %d issues: %v", len(issues), err)
	}
	return repo, issues[0]
}

func (r *rig) edit(edit forge.IssueEdit) error {
	edit.Number = 1
	_, err := r.forge.EditIssue(r.Context(), edit)
	return err
}

// requests checks how many have been made since it was last called.
func (r *rig) requests(what string, want int) {
	r.Helper()
	if calls := r.hub.Calls(); len(calls) != want {
		r.Errorf("%s took %d requests, want %d: %v", what, len(calls), want, calls)
	}
	r.hub.ResetCounts()
}

func labels(names ...string) []forge.Label {
	var all []forge.Label
	for _, name := range names {
		all = append(all, forge.Label{Name: name, Color: "336699"})
	}
	return all
}
