package hub

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
)

// ActionsBot is the login that GITHUB_TOKEN acts as.
const ActionsBot = "github-actions[bot]"

// Permissions are a token's, as in a workflow's permissions block:
// {"issues": "write", "checks": "read"}. Nil grants all that the kind of token
// can have.
type Permissions map[string]string

type account struct {
	id       int64
	login    string
	role     string // one of roles
	roleName string // differs from role if it is a custom role
	deleted  bool
}

var roles = []string{"", "read", "triage", "write", "maintain", "admin"}

func (a *account) bot() bool { return strings.HasSuffix(a.login, "[bot]") }

func (a *account) atLeast(role string) bool {
	return slices.Index(roles, a.role) >= slices.Index(roles, role)
}

// actor is an account and the limits of the token that it came with.
type actor struct {
	*account
	permissions Permissions
	app         *App    // if it came with an App's JWT
	minted      *Minted // if an App asked for its token
}

// account finds an account, or makes one that has no role.
func (h *Hub) account(login string) *account {
	key := strings.ToLower(login)
	if h.accounts[key] == nil {
		h.accounts[key] = &account{id: h.nextID(), login: login}
	}
	return h.accounts[key]
}

// AddUser gives a person a role: "read", "triage", "write", "maintain" or
// "admin". The empty role makes them a stranger again.
func (h *Hub) AddUser(login, role string) { h.AddCustomUser(login, role, role) }

// AddCustomUser gives a person a custom role, which builds on a usual one.
func (h *Hub) AddCustomUser(login, roleName, base string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	a := h.account(login)
	a.role, a.roleName = base, roleName
}

// DeleteUser deletes an account. What it wrote stays, with no author.
func (h *Hub) DeleteUser(login string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.account(login).deleted = true
}

// PersonalToken acts as a person, within both their role and permissions.
func (h *Hub) PersonalToken(login string, permissions Permissions) string {
	return h.mint("github_pat_", login, permissions)
}

// ActionsToken is a GITHUB_TOKEN. It raises no events and cannot change workflows.
func (h *Hub) ActionsToken(permissions Permissions) string {
	return h.mint("ghs_", ActionsBot, permissions)
}

// AppToken is an installation token that acts as slug[bot]. It can change
// workflows only if permissions names "workflows".
func (h *Hub) AppToken(slug string, permissions Permissions) string {
	return h.mint("ghs_", slug+"[bot]", permissions)
}

// Revoke makes a token expire.
func (h *Hub) Revoke(token string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.tokens, token)
}

func (h *Hub) mint(prefix, login string, permissions Permissions) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	token := prefix + rand.Text()
	h.tokens[token] = actor{account: h.account(login), permissions: permissions}
	return token
}

func (h *Hub) authenticate(r *http.Request) (actor, bool) {
	_, token, ok := r.BasicAuth()
	if !ok {
		_, token, _ = strings.Cut(r.Header.Get("Authorization"), " ")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	a, ok := h.tokens[token]
	switch {
	case !ok:
		return h.authenticateApp(token)
	case a.minted != nil:
		return a, h.Now().Before(a.minted.Expires) && !a.minted.from.suspended
	}
	return a, true
}

func (h *Hub) visibleTo(a actor) bool {
	if a.minted != nil {
		return slices.ContainsFunc(a.minted.Repos, h.answersTo)
	}
	return a.app == nil && (!h.settings.Private || a.bot() || a.atLeast("read"))
}

// holds reports whether the token has a permission at a level.
func (a actor) holds(scope, level string) bool {
	granted := a.permissions[scope]
	if scope == "workflows" && a.bot() {
		return granted == "write" && a.login != ActionsBot
	}
	return a.permissions == nil || granted == "write" || granted == level
}

// mayRead refuses a token that cannot read scope. GitHub is more lenient with
// public repositories; the simulator is not, so that what passes here passes in both.
func (a actor) mayRead(scope string) error { return a.need(scope, "read") }

// mayWrite refuses a token that cannot write scope, and a person below role.
func (a actor) mayWrite(scope, role string) error {
	if err := a.need(scope, "write"); err != nil {
		return err
	}
	if !a.bot() && !a.atLeast(role) {
		return refuse(http.StatusForbidden, a.login+" does not have the correct permissions to do this")
	}
	return nil
}

// mayChange is mayWrite for an issue or pull request, whose author needs no role.
func (a actor) mayChange(issue *Issue, author, role string) error {
	if author == a.login {
		role = ""
	}
	return a.mayWrite(issue.scope(), role)
}

func (a actor) need(scope, level string) error {
	if a.holds(scope, level) {
		return nil
	}
	holder := "personal access token"
	if a.bot() {
		holder = "integration"
	}
	return &Refusal{
		Status:  http.StatusForbidden,
		Message: "Resource not accessible by " + holder,
		accepts: strings.ReplaceAll(scope, "-", "_") + "=" + level,
	}
}

func (i *Issue) scope() string {
	if i.Pull != nil {
		return "pull-requests"
	}
	return "issues"
}

// Refusal is GitHub saying no, with its HTTP status and its words.
type Refusal struct {
	Status  int
	Message string
	accepts string // for X-Accepted-GitHub-Permissions
}

func (r *Refusal) Error() string { return r.Message }

func refuse(status int, message string) error { return &Refusal{Status: status, Message: message} }
func invalid(message string) error            { return refuse(http.StatusUnprocessableEntity, message) }
func notFound() error                         { return refuse(http.StatusNotFound, "Not Found") }
