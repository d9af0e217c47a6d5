// Package hub simulates one GitHub repository: the REST and GraphQL APIs under
// GitHub Enterprise Server's URLs, git over HTTP, and the events that would
// start workflow runs.
//
// Requests and replies are held to GitHub's published schemas. A request that
// breaks one, or asks for something that is not simulated, is recorded in
// Violations. The package shares no code with the adapter that it tests.
package hub

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andon/andon/test/tools"
)

// Options describe the repository as it starts.
type Options struct {
	Owner, Repo   string // "acme" and "widgets" if empty
	DefaultBranch string // "trunk" if empty, so that nothing can assume "main"
	// Files are the contents of the first commit; a README if nil.
	Files map[string]string
}

// Settings are what an administrator can change.
type Settings struct {
	// Private hides the repository from people without a role.
	Private bool
	// MergeMethods are the allowed ones of "merge", "squash" and "rebase".
	MergeMethods []string
	// ActionsCreatePulls lets GITHUB_TOKEN create and approve pull requests.
	ActionsCreatePulls  bool
	DeleteBranchOnMerge bool
	// RequiredChecks must have passed before a pull request is merged.
	RequiredChecks []string
	// RequireUpToDate refuses to merge a branch that lacks the tip of its base.
	RequireUpToDate bool
	// MergeQueue makes the default branch take pull requests only through a queue.
	MergeQueue bool
}

// Hub is a running simulator. Its methods are safe for concurrent use.
type Hub struct {
	// URL is the server's, as in GITHUB_SERVER_URL.
	URL string

	server  *httptest.Server
	storage *httptest.Server
	schemas *schemas
	routes  *http.ServeMux
	served  feature
	repo    bare
	skew    atomic.Int64
	traffic traffic

	mu            sync.Mutex
	owner, name   string
	formerNames   []string
	defaultBranch string
	settings      Settings
	created       time.Time
	lastID        int64
	accounts      map[string]*account
	tokens        map[string]actor
	teams         map[string][]string
	branches      map[string]string
	events        []Event
	reruns        []Rerun
	*state
	lag    int
	behind []pastState

	apps      appsState
	manifests manifestsState
	admin     adminState
	projects  projectsState
	polling   pollingState
	copilot   copilotState
}

// Admin is the login of the administrator that every repository starts with.
const Admin = "admin"

// New starts a simulator on loopback. The caller must Close it.
func New(opts Options) (*Hub, error) {
	schemas, err := loadSchemas()
	if err != nil {
		return nil, err
	}
	h := &Hub{
		schemas:       schemas,
		owner:         cmp.Or(opts.Owner, "acme"),
		name:          cmp.Or(opts.Repo, "widgets"),
		defaultBranch: cmp.Or(opts.DefaultBranch, "trunk"),
		settings:      Settings{MergeMethods: []string{"merge", "squash", "rebase"}, ActionsCreatePulls: true},
		lastID:        1000,
		accounts:      map[string]*account{},
		tokens:        map[string]actor{},
		teams:         map[string][]string{},
		state:         &state{checks: map[string][]Check{}},
	}
	h.created = h.Now()
	h.served = allFeatures()
	h.routes = restMux(h.served.routes)
	h.AddUser(Admin, "admin")
	if opts.Files == nil {
		opts.Files = map[string]string{"README.md": "# " + h.name + "\n"}
	}
	if err := h.initRepo(opts.Files); err != nil {
		return nil, errors.Join(err, os.RemoveAll(h.repo.root))
	}
	h.storage = httptest.NewServer(http.HandlerFunc(h.serveLog))
	h.server = httptest.NewUnstartedServer(http.HandlerFunc(h.serve))
	h.URL = "http://" + h.server.Listener.Addr().String()
	h.server.Start()
	return h, nil
}

// Start is New for a test, which fails at its end if there was a violation.
func Start(tb testing.TB, opts Options) *Hub {
	tb.Helper()
	tools.Package(tb, openAPIFile)
	tools.Package(tb, graphQLFile)
	h, err := New(opts)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := h.Close(); err != nil {
			tb.Error(err)
		}
	})
	return h
}

// Close stops the server and deletes the repository. Its error lists the violations.
func (h *Hub) Close() error {
	h.server.Close()
	h.storage.Close()
	errs := []error{os.RemoveAll(h.repo.root)}
	for _, v := range h.Violations() {
		errs = append(errs, fmt.Errorf("GitHub simulator: %s", v))
	}
	return errors.Join(errs...)
}

// APIURL is the REST root, as in GITHUB_API_URL.
func (h *Hub) APIURL() string { return h.URL + "/api/v3" }

// GraphQLURL is as in GITHUB_GRAPHQL_URL.
func (h *Hub) GraphQLURL() string { return h.URL + "/api/graphql" }

// FullName is "owner/repo", as in GITHUB_REPOSITORY.
func (h *Hub) FullName() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.fullName()
}

// CloneURL is where git finds the repository.
func (h *Hub) CloneURL() string { return h.URL + "/" + h.FullName() + ".git" }

// DefaultBranch is the name of the default branch.
func (h *Hub) DefaultBranch() string { return h.defaultBranch }

func (h *Hub) fullName() string { return h.owner + "/" + h.name }
func (h *Hub) webURL() string   { return h.URL + "/" + h.fullName() }

// Now is the simulator's clock. Like GitHub's, it shows whole seconds.
func (h *Hub) Now() time.Time {
	return time.Now().Add(time.Duration(h.skew.Load())).UTC().Truncate(time.Second)
}

// Advance moves the clock, which keeps running.
func (h *Hub) Advance(d time.Duration) { h.skew.Add(int64(d)) }

// Configure changes the repository's settings.
func (h *Hub) Configure(change func(*Settings)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(&h.settings)
}

// Rename renames or transfers the repository. The old name still leads to it:
// by redirect in REST, and silently in GraphQL and git.
func (h *Hub) Rename(owner, repo string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.formerNames = append(h.formerNames, h.fullName())
	h.owner, h.name = owner, repo
}

func (h *Hub) answersTo(fullName string) bool {
	return sameName(fullName)(h.fullName()) || slices.ContainsFunc(h.formerNames, sameName(fullName))
}

func (h *Hub) nextID() int64 {
	h.lastID++
	return h.lastID
}
