package forge

import "context"

// Unlinked is a forge that heeds a pull request's closing keywords only if its
// base is the default branch, so that Issue.Closers lacks all others.
type Unlinked interface {
	// UnlinkedClosers lists, by issue, the open pull requests whose text says that they close it.
	UnlinkedClosers(ctx context.Context, issues []int) (map[int][]Closer, error)
}
