package item

import (
	"slices"
	"time"

	"github.com/andon/andon/internal/forge"
)

// Snapshot is the world outside the ledger, at one moment.
type Snapshot struct {
	forge.Repository
	Issue forge.Issue
	// Roles has the role of everyone whose acts could matter, by login.
	Roles map[string]forge.Role

	// Base is the branch that the issue builds on, and BaseCommit its tip.
	Base, BaseCommit string
	// Branches has the tip of each of the issue's branches that exists.
	Branches map[string]string
	CI       CI
	// Conflicting means that the implementation no longer merges with the base.
	Conflicting bool
	// BaseGreen means that the base's CI passes. It is read for the repair of a red base alone.
	BaseGreen bool
	// Copilot is how its work on the issue's pull request stands, if it has one open.
	Copilot forge.Sessions
	// Reviewer is the login of the separate identity that reviews, if there is one.
	Reviewer string
	// Files are those that the issue names as its documents, and the base has.
	Files []string
	// Mislaid are the phases whose pull request is merged, and whose document the base lacks.
	Mislaid []Phase

	// SpentToday is by all issues of the repository.
	SpentToday float64
	// Installed is when Andon began to watch for new issues; zero if it has not.
	Installed time.Time

	// Asked is the trusted operator of this run, if they said to start the issue.
	Asked string
	// Busy means that another run holds the lease.
	Busy bool
	// Archived means that the ledger came from the archive.
	Archived bool
	// Damage says why a stored ledger could not be read.
	Damage string
}

// CI is what the base branch's files say about the repository's own checks.
type CI struct {
	Configured bool
	// Own names the workflow files that run Andon, whose runs prove nothing.
	Own []string
}

// Ours reports whether Andon has acted under this author's login.
func (s Snapshot) Ours(l Ledger, author forge.Actor) bool {
	return author.Login != "" && (author.Login == s.Viewer || author.Login == s.Reviewer || slices.Contains(l.Logins, author.Login))
}

// StatusComments lists Andon's status comments, oldest first. A race can make
// more than one; the first is the one to keep.
func (s Snapshot) StatusComments(l Ledger) []forge.Comment {
	var found []forge.Comment
	for _, comment := range s.Issue.Comments {
		if s.Ours(l, comment.Author) && FindMarker(comment.Body).Kind == MarkStatus {
			found = append(found, comment)
		}
	}
	return found
}

// Pull is the pull request that counts for a branch: an open one, else a
// merged one, else the latest. It may be nil.
func (s Snapshot) Pull(branch string, past Past) *forge.Pull {
	rank := func(p *forge.Pull) int {
		return slices.Index([]forge.PullState{forge.PullClosed, forge.PullMerged, forge.PullOpen}, p.State)
	}
	var best *forge.Pull
	for i := range s.Issue.Pulls {
		pull := &s.Issue.Pulls[i]
		over := pull.State == forge.PullMerged && pull.Number <= past.Merged || pull.State == forge.PullClosed && pull.Number <= max(past.Closed, past.Merged)
		if pull.Branch == branch && !over && (best == nil || rank(pull) >= rank(best)) {
			best = pull
		}
	}
	return best
}
