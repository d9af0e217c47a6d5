package item

import "slices"

// Revision is an author's answer to requests that had line comments.
type Revision struct {
	// Lines are the IDs of those comments.
	Lines []string
	// Commit is where it left the branch. It is empty until that has been pushed.
	Commit  string
	Changed bool
	// from is where the branch was before.
	from string
}

// ID names a revision by its first line comment.
func (r Revision) ID() string { return r.Lines[0] }

// Replied is a revision whose line comments have had their replies, or whose
// replies the forge refused.
type Replied struct {
	Pull     int    `json:"pull"`
	Revision string `json:"revision"`
	Refused  string `json:"refused,omitempty"`
}

// revise notes that an author, who was given the requests, has left commit.
func (w *Work) revise(requests []Signal, commit string) {
	revision := Revision{Changed: commit != w.Head, from: w.Published}
	for _, request := range requests {
		revision.Lines = append(revision.Lines, request.Lines...)
	}
	if len(revision.Lines) > 0 {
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
