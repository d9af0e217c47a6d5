package store

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/andon/andon/internal/git"
)

const (
	networkTries = 4
	// raceTries is higher, since every issue in flight moves the shared ref.
	raceTries = 20
)

func newPace() *backoff.ExponentialBackOff {
	pace := backoff.NewExponentialBackOff()
	pace.InitialInterval, pace.Multiplier, pace.MaxInterval = 100*time.Millisecond, 2, 3*time.Second
	return pace
}

func retries() []backoff.RetryOption {
	return []backoff.RetryOption{backoff.WithBackOff(newPace()), backoff.WithMaxTries(networkTries)}
}

// RefusedError is a fetch or push that the remote turned down.
type RefusedError struct {
	Reason string
	// Workflows means that the credential may not change workflow files.
	Workflows bool
}

func (e *RefusedError) Error() string { return e.Reason }

// passing reports whether git's failure may be gone on the next try.
func passing(err error) bool {
	_, refused := errors.AsType[*RefusedError](explain(err))
	_, fromGit := errors.AsType[*git.Error](err)
	return fromGit && !refused
}

// explain tells a refusal, with its remedy, from a fault. A remote gives
// its reasons only in words.
func explain(err error) error {
	failed, ok := errors.AsType[*git.Error](err)
	if !ok {
		return err
	}
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(failed.Reason, phrase) })
	}
	switch {
	case failed.Refused:
		return &RefusedError{Reason: failed.Reason}
	case says("exists; cannot create"):
		return &RefusedError{Reason: failed.Reason + "\nGit cannot have a branch inside another's name. Rename the branch that is in the way."}
	case says("possible repository corruption"):
		return &RefusedError{Reason: "the repository lacks some of its history's files; in a partial clone, get them with: git config --unset remote.origin.partialclonefilter && git fetch --refetch"}
	case says("cannot lock ref", "failed to lock"):
		return err
	case says("create or update workflow"):
		return &RefusedError{Reason: failed.Reason + "\nThis token may not push workflow files that differ from the default branch's.", Workflows: true}
	case failed.Status == http.StatusUnauthorized:
		return &RefusedError{Reason: "the forge did not accept the token; check that it is right and has not expired"}
	case failed.Status == http.StatusForbidden:
		return &RefusedError{Reason: "the token may not " + failed.Command + " here (" + failed.Reason + "); unless that says otherwise, grant it the permission contents: write"}
	case failed.Status == http.StatusNotFound:
		return &RefusedError{Reason: "the repository was not found; check its URL, and that the token can see it"}
	case says("[remote rejected]"):
		return &RefusedError{Reason: failed.Reason}
	}
	return err
}
