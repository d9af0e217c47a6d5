package item

import (
	"cmp"
	"slices"
)

// Revision is an author's answer to requests that had line comments, or that it declined.
type Revision struct {
	// ID is that of the first request, and Lines are those of the comments.
	ID    string
	Lines []string
	// Commit is where it left the branch. It is empty until that has been pushed.
	Commit  string
	Changed bool
	// Excuse is the author's account of why it changed nothing.
	Excuse string
	// from is where the branch was before.
	from string
}

// Replied is a revision whose line comments have had their replies, or whose
// replies the forge refused.
type Replied struct {
	Pull     int    `json:"pull"`
	Revision string `json:"revision"`
	Refused  string `json:"refused,omitempty"`
}

// revise notes that an author, who was given the requests, has left commit.
func (w *Work) revise(requests []Signal, commit, excuse string) {
	revision := Revision{Changed: commit != w.Head, Excuse: excuse, from: w.Published}
	for _, request := range requests {
		revision.ID, revision.Lines = cmp.Or(revision.ID, request.ID), append(revision.Lines, request.Lines...)
	}
	if len(revision.Lines) > 0 || excuse != "" && revision.ID != "" {
		w.Revisions = append(w.Revisions, revision)
	}
}

// showRevisions notes that the branch has all that came of them. A later repair may have undone one.
func (w *Work) showRevisions() {
	for i, r := range w.Revisions {
		if r.Commit == "" {
			w.Revisions[i].Commit, w.Revisions[i].Changed = w.Published, r.Changed && w.Published != r.from
		}
	}
}

func (w *Work) dropUnpushedRevisions() {
	w.Revisions = slices.DeleteFunc(w.Revisions, func(r Revision) bool { return r.Commit == "" })
}
