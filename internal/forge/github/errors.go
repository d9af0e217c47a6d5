package github

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

// The permissions that calls need, spelled as in a workflow.
const (
	readsMetadata  = "metadata: read"
	readsIssues    = "issues: read"
	readsPulls     = "pull-requests: read"
	readsChecks    = "checks: read"
	readsActions   = "actions: read"
	writesActions  = "actions: write"
	writesIssues   = "issues: write"
	writesPulls    = "pull-requests: write"
	writesStatuses = "statuses: write"
	writesContents = "contents: write"
	// Changing a draft or resolving a thread needs contents too, though GitHub does not document it.
	writesPullState = writesPulls + " and " + writesContents
)

func refused(format string, args ...any) error {
	return &forge.RefusedError{Reason: fmt.Sprintf(format, args...)}
}

func lacking(permission string) error {
	return refused("the GitHub token lacks a permission; grant it %s (for GITHUB_TOKEN, under permissions in the workflow)", permission)
}

// explain says what failed, and turns GitHub's refusals into the forge's errors.
func (f *Forge) explain(doing, permission string, err error) error {
	if err == nil {
		return nil
	}
	if reply, ok := errors.AsType[*rest.ErrorResponse](err); ok {
		err = f.explainReply(reply, permission)
	} else if problems, ok := errors.AsType[problems](err); ok && !problems.transient() {
		err = f.explainProblems(problems, permission)
	}
	return fmt.Errorf("%s: %w", doing, err)
}

func (f *Forge) explainReply(reply *rest.ErrorResponse, permission string) error {
	said := words(reply)
	switch status := reply.Response.StatusCode; {
	case status >= http.StatusInternalServerError:
		return fmt.Errorf("GitHub answered %s", reply.Response.Status)
	case status == http.StatusUnauthorized:
		return refused("GitHub did not accept the token, which is wrong or has expired; give Andon a new one with %s", permission)
	case strings.Contains(said, "GitHub Actions is not permitted"):
		return refused(`GitHub Actions may not create pull requests in %s; turn on "Allow GitHub Actions to create and approve pull requests" `+
			"at %s/%s/settings/actions, or give Andon an App's or a person's token", f.name(), f.opts.ServerURL, f.name())
	case status == http.StatusForbidden:
		return forbidden(said, permission)
	case status == http.StatusNotFound:
		// GitHub also says this to a token that may not see the thing.
		return fmt.Errorf("%w in %s, or the token lacks %s", forge.ErrNotFound, f.name(), permission)
	}
	return rejected(said)
}

func (f *Forge) explainProblems(all problems, permission string) error {
	var missing []string
	for _, p := range all {
		if p.Type == "FORBIDDEN" && notAccessible(p.Message) || p.Type == "INSUFFICIENT_SCOPES" {
			missing = append(missing, p.permission(permission))
		}
	}
	slices.Sort(missing)
	switch p := all[0]; {
	case len(missing) > 0:
		return lacking(strings.Join(slices.Compact(missing), ", "))
	case p.Type == "FORBIDDEN":
		return forbidden(p.Message, permission)
	case p.Type == "NOT_FOUND" && strings.Contains(p.Message, "to a Repository"):
		return refused("GitHub has no repository %s that this token can see; check the name, and the token's access to it", f.name())
	case p.Type == "NOT_FOUND":
		return forge.ErrNotFound
	default:
		return rejected(p.Message)
	}
}

func notAccessible(said string) bool { return strings.HasPrefix(said, "Resource not accessible") }

func forbidden(said, permission string) error {
	if notAccessible(said) {
		return lacking(permission)
	}
	return refused("GitHub refused: %s; use an account with the write role, and a token with %s", strings.TrimSuffix(said, "."), permission)
}

func rejected(said string) error {
	return refused("GitHub refused: %s; put that right on GitHub, then try again", strings.TrimSuffix(said, "."))
}

// words is what GitHub said, from the details if it gave any.
func words(reply *rest.ErrorResponse) string {
	var details []string
	for _, detail := range reply.Errors {
		if detail.Message == "" {
			detail.Message = detail.Field + " is " + detail.Code
		}
		details = append(details, detail.Message)
	}
	switch {
	case len(details) > 0:
		return strings.Join(details, "; ")
	case reply.Message != "":
		return reply.Message
	}
	return reply.Response.Status
}

// answered reports whether err is a REST reply with the status and, if any are
// given, one of the phrases.
func answered(err error, status int, phrases ...string) bool {
	reply, ok := errors.AsType[*rest.ErrorResponse](err)
	return ok && reply.Response.StatusCode == status && (len(phrases) == 0 ||
		slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(words(reply), phrase) }))
}
