package gitea

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/andon/andon/internal/forge"
)

// reply is an answer other than success.
type reply struct {
	status              int
	message, retryAfter string
}

func (r *reply) Error() string {
	return strings.TrimSpace(fmt.Sprintf("Gitea answered %d %s", r.status, http.StatusText(r.status)))
}

// answered reports whether err is a reply with the status and, if one is given, the phrase.
func answered(err error, status int, phrase ...string) bool {
	r, ok := errors.AsType[*reply](err)
	return ok && r.status == status && strings.Contains(r.message, strings.Join(phrase, ""))
}

// hidden reports whether a thing is missing or closed to this token.
func hidden(err error) bool {
	r, ok := errors.AsType[*reply](err)
	return ok && r.status < http.StatusInternalServerError
}

func lacksScope(err error) bool { return answered(err, http.StatusForbidden, "required scope") }

func unlessGone(err error) error {
	if answered(err, http.StatusNotFound) {
		return nil
	}
	return err
}

// transient reports whether a request may do better next time. It may also have
// taken effect.
func transient(err error) bool {
	if r, ok := errors.AsType[*reply](err); ok {
		// Two merges at once fail like this, though neither is at fault.
		return r.status >= http.StatusInternalServerError || r.message == "merge push out of date"
	}
	_, sent := errors.AsType[*url.Error](err)
	_, refusal := errors.AsType[*forge.RefusedError](err)
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return sent && !refusal && !distrusted
}

func notJSON(err error) bool {
	_, syntax := errors.AsType[*json.SyntaxError](err)
	return syntax
}

func refused(format string, args ...any) error {
	return &forge.RefusedError{Reason: fmt.Sprintf(format, args...)}
}

// scopes are those that a token needs.
const scopes = "write:repository, write:issue, read:user and read:organization"

// explain says what failed, and turns Gitea's refusals into the forge's errors.
func (f *Forge) explain(doing string, err error) error {
	if err == nil {
		return nil
	}
	if r, ok := errors.AsType[*reply](err); ok {
		err = f.explainReply(r)
	} else if refusal, ok := errors.AsType[*forge.RefusedError](err); ok {
		err = refusal
	} else if notJSON(err) {
		err = refused("%s does not answer as Gitea does; check the URL", f.opts.ServerURL)
	}
	return fmt.Errorf("%s: %w", doing, err)
}

func (f *Forge) explainReply(r *reply) error {
	said := strings.TrimSuffix(cmp.Or(r.message, http.StatusText(r.status)), ".")
	switch {
	case transient(r):
		return r
	case r.status < http.StatusBadRequest:
		return refused("%s sent the request elsewhere, perhaps to a login page; give Andon an address at which the API takes a token", f.opts.ServerURL)
	case r.status == http.StatusUnauthorized:
		return refused("Gitea did not accept the token, which is wrong or has expired; give Andon a new one with %s", scopes)
	case lacksScope(r):
		needed := scopes
		if named := regexp.MustCompile(`required=\[([^\]]+)\]`).FindStringSubmatch(said); named != nil {
			needed = named[1]
		}
		return refused("the Gitea token lacks a scope; make a new one that also has %s", needed)
	case r.status == http.StatusForbidden:
		return refused("Gitea refused: %s; use an account with write access to %s", said, f.name())
	case r.status == http.StatusNotFound:
		return fmt.Errorf("%w in %s", forge.ErrNotFound, f.name())
	}
	return refused("Gitea refused: %s; put that right on Gitea, then try again", said)
}
