// Package contract is the one suite that every forge adapter must pass. It
// knows only forge.Forge, and a Repo through which people and git act.
package contract

import (
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/andon/andon/internal/forge"
)

// DefaultBranch is not "main", so that no adapter can assume it.
const DefaultBranch = "trunk"

// Repo is a fresh repository whose DefaultBranch has one commit. Its functions
// fail the test themselves. The cases that need what is nil or false are skipped.
type Repo struct {
	// Forge acts as someone with at least the write role.
	Forge forge.Forge
	// Push commits files to a branch, which it makes from DefaultBranch if need
	// be, and returns the commit.
	Push func(branch string, files map[string]string) string
	// DeleteBranch deletes a branch.
	DeleteBranch func(branch string)
	// Read is the content of a file on a branch, or "" if there is none.
	Read func(branch, path string) string

	// Person makes another person, with RoleNone, RoleRead, RoleWrite or RoleAdmin.
	Person func(login string, role forge.Role) Person
	// CheckRun reports the result of a job in a workflow.
	CheckRun func(commit string, run forge.Check)
	// ChecksAnchors is whether line comments must lie inside the diff.
	ChecksAnchors bool

	// Cannot lists what the forge lacks, though the functions above and below are set.
	Cannot []Ability
	// As is the forge under the token of someone that Person made.
	As func(login string) forge.Forge
	// Eyes counts the "eyes" reactions on a comment of an issue or pull request.
	Eyes func(number int, comment string) int
	// Team makes a team that Forge can see, of people that Person made.
	Team func(name string, members ...string)
	// MergeQueue gives DefaultBranch a queue, and returns a way to end a wait in it.
	MergeQueue func() (leave func(pull int, merged bool))
	// RequireUpToDate makes DefaultBranch take only branches that include it.
	RequireUpToDate func()
	// FailJob reports a failed job of the forge's own CI.
	FailJob func(commit string, job forge.Check, log string)
}

// Ability is something that a forge may lack.
type Ability string

// The abilities that Repo.Cannot can name.
const (
	Search        Ability = "search"
	Closers       Ability = "links from pull requests to the issues that they close"
	PullsAsIssues Ability = "pull requests that can be read as issues"
	Ranges        Ability = "line comments on a range"
	OldLines      Ability = "line comments on the old version of a file"
	Threads       Ability = "threads that can be resolved"
)

// Person is someone other than Andon. Their methods fail the test themselves.
type Person interface {
	OpenIssue(title, body string) int
	EditIssue(number int, title, body string)
	Label(number int, name string)
	Unlabel(number int, name string)
	// Comment works on issues and pull requests, and returns a way to edit the comment.
	Comment(number int, body string) (edit func(body string))
	Review(pull int, verdict forge.Verdict, body string)
	// OpenForkPull opens a pull request from a branch of their fork.
	OpenForkPull(branch string) int
}

// Run runs every case in parallel, each on a repository that open makes.
func Run(t *testing.T, open func(*testing.T) Repo) {
	for _, cases := range []map[string]func(suite){issueCases, pullCases, peopleCases, reviewCases, ciCases} {
		for name, run := range cases {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				run(suite{t, open(t)})
			})
		}
	}
}

// suite is one case's test and repository.
type suite struct {
	*testing.T
	Repo
}

func (s suite) need(has bool, what string) {
	s.Helper()
	if !has {
		s.Skipf("this forge has no %s", what)
	}
}

func (s suite) can(ability Ability) bool { return !slices.Contains(s.Cannot, ability) }

func (s suite) needs(ability Ability) {
	s.Helper()
	s.need(s.can(ability), string(ability))
}

func (s suite) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s suite) fails(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Errorf("error = %v, want %v", err, want)
	}
}

func (s suite) refused(err error) {
	s.Helper()
	if _, ok := errors.AsType[*forge.RefusedError](err); !ok {
		s.Errorf("error = %v, want a refusal", err)
	}
}

func equal[T any](s suite, what string, got, want T) {
	s.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func each[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for i, element := range list {
		out[i] = f(element)
	}
	return out
}

func (s suite) open(title string) int {
	s.Helper()
	number, err := s.Forge.CreateIssue(s.Context(), title, "About "+title)
	s.ok(err)
	return number
}

func (s suite) repository() forge.Repository {
	s.Helper()
	repo, _, err := s.Forge.Issues(s.Context(), nil)
	s.ok(err)
	return repo
}

func (s suite) issue(number int, branches ...string) forge.Issue {
	s.Helper()
	_, issues, err := s.Forge.Issues(s.Context(), []forge.IssueQuery{{Number: number, Branches: branches}})
	s.ok(err)
	equal(s, "issues read", len(issues), 1)
	return issues[0]
}

func (s suite) edit(edit forge.IssueEdit) forge.Comment {
	s.Helper()
	comment, err := s.Forge.EditIssue(s.Context(), edit)
	s.ok(err)
	return comment
}

func labels(names ...string) []forge.Label {
	return each(names, func(name string) forge.Label {
		return forge.Label{Name: name, Color: "336699", Description: "About " + name}
	})
}

func bodies(comments []forge.Comment) []string {
	return each(comments, func(c forge.Comment) string { return c.Body })
}

// history writes each label event as "+name login" or "-name login".
func history(events []forge.LabelEvent) []string {
	return each(events, func(e forge.LabelEvent) string {
		if e.Added {
			return "+" + e.Label + " " + e.By.Login
		}
		return "-" + e.Label + " " + e.By.Login
	})
}
