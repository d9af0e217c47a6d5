package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

// mergeMethods are in order of preference: a squash keeps repairs out of the base's history.
var mergeMethods = [...]string{"squash", "merge", "rebase"}

// Merge merges a pull request. One that is already merged at merge.Head is a success.
func (f *Forge) Merge(ctx context.Context, merge forge.Merge) error {
	return f.explain(fmt.Sprintf("merge pull request #%d", merge.Pull), writesContents, f.merge(ctx, merge))
}

func (f *Forge) merge(ctx context.Context, merge forge.Merge) error {
	if merge.Head == "" {
		return forge.ErrMoved // GitHub would take this as leave to merge any head
	}
	if f.known.queues.get(merge.Pull) == nil {
		if _, err := f.pullNow(ctx, merge.Pull, ""); err != nil {
			return err
		}
	}
	// Trying to merge first would let an administrator's token jump the queue.
	if *f.known.queues.get(merge.Pull) {
		if err := f.enqueue(ctx, merge); *f.known.queues.get(merge.Pull) {
			return err
		}
		return f.mergeNow(ctx, merge) // the queue is gone since the read
	}
	if err := f.mergeNow(ctx, merge); !answered(err, http.StatusMethodNotAllowed) || !*f.known.queues.get(merge.Pull) {
		return err
	}
	return f.enqueue(ctx, merge) // the queue is new since the read
}

// enqueue leaves the method and the message to the queue, which takes no others.
func (f *Forge) enqueue(ctx context.Context, merge forge.Merge) error {
	o := newOperation("mutation Enqueue")
	o.add("enqueuePullRequest(input: {pullRequestId: %s, expectedHeadOid: %s}) { clientMutationId }",
		o.id(f.known.pulls.get(merge.Pull)), o.variable("GitObjectID!", merge.Head))
	// A repeat is refused, and a refusal's reason is then read from the pull request.
	err := f.write(ctx, f.post(ctx, o, &struct{}{}), nil)
	if err == nil {
		return forge.ErrQueued
	}
	switch now, lookErr := f.pullNow(ctx, merge.Pull, ""); {
	case lookErr != nil:
		return lookErr
	case now.HeadRefOID != merge.Head:
		return forge.ErrMoved
	case now.State == "MERGED":
		return nil
	case now.IsInMergeQueue:
		return forge.ErrQueued
	}
	return err
}

func (f *Forge) mergeNow(ctx context.Context, merge forge.Merge) error {
	var now pullNode
	merged := func(func() time.Time) (bool, error) {
		var err error
		now, err = f.pullNow(ctx, merge.Pull, "")
		return now.State == "MERGED" && now.HeadRefOID == merge.Head, err
	}
	var err error
	// A branch rule can forbid a method that the repository's settings allow.
	for _, method := range f.methodsToTry() {
		err = f.write(ctx, func() (*rest.Response, error) {
			_, response, err := f.client.PullRequests.Merge(ctx, f.opts.Owner, f.opts.Repo, merge.Pull, fitBody(merge.Body),
				&rest.PullRequestOptions{CommitTitle: merge.Title, SHA: merge.Head, MergeMethod: method, DontDefaultIfBlank: true})
			return response, err
		}, merged)
		if !answered(err, http.StatusMethodNotAllowed, "are not allowed", "merge method", "merge commits") {
			break
		}
	}
	switch {
	case answered(err, http.StatusConflict):
		return forge.ErrMoved
	case answered(err, http.StatusMethodNotAllowed):
		// GitHub gives this answer to a closed or conflicting pull request before it compares heads.
		switch done, lookErr := merged(nil); {
		case done:
			return nil
		case lookErr == nil && now.HeadRefOID != merge.Head:
			return forge.ErrMoved
		}
	}
	return err
}

// methodsToTry puts last the methods that the latest read showed to be forbidden.
func (f *Forge) methodsToTry() []string {
	var methods []string
	if allowed := f.known.mergeMethods.Load(); allowed != nil {
		methods = slices.Clone(*allowed)
	}
	for _, method := range mergeMethods {
		if !slices.Contains(methods, method) {
			methods = append(methods, method)
		}
	}
	return methods
}
