package item

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
)

// Phase is a part of an issue that has its own branch and pull request.
type Phase string

// The phases.
const (
	Spec           Phase = "spec"
	Plan           Phase = "plan"
	Implementation Phase = "implementation"
)

// Phases lists every phase, in order.
func Phases() []Phase { return []Phase{Spec, Plan, Implementation} }

// PhaseOf is the phase that a stage writes, or "" for one that only reads.
func PhaseOf(stage config.Stage) Phase {
	if stage == config.StageLearn {
		return Implementation
	}
	for _, phase := range Phases() {
		if phase.Stage() == stage {
			return phase
		}
	}
	return ""
}

// Stage is the stage that writes this phase's change.
func (p Phase) Stage() config.Stage {
	if p == Implementation {
		return config.StageImplement
	}
	return config.Stage(p)
}

// IsDocument reports whether the phase's change is one Markdown file.
func (p Phase) IsDocument() bool { return p == Spec || p == Plan }

func (p Phase) valid() bool { return slices.Contains(Phases(), p) }

// BranchStem is the name of a phase's branch, less the slug.
func (p Phase) BranchStem(issue int) string {
	folder := string(p)
	if p == Implementation {
		folder = "impl"
	}
	return fmt.Sprintf("%s%s/%d-", forge.BranchPrefix, folder, issue)
}

// Branch is the name of a phase's branch.
func (l Ledger) Branch(p Phase) string {
	switch handed := l.Handed(); {
	case handed != nil && p == Implementation:
		return handed.Branch
	case l.Foreign == nil:
		return p.BranchStem(l.Issue) + l.Slug
	case p == Implementation:
		return l.Foreign.Branch
	}
	return ""
}

// Branches lists the issue's own branch for every phase; none before the issue starts.
func (l Ledger) Branches() []string {
	if !l.Started() || l.Foreign != nil {
		return nil
	}
	return []string{l.Branch(Spec), l.Branch(Plan), l.Branch(Implementation)}
}

// Document is the path of a document phase's file.
func (l Ledger) Document(p Phase) string {
	folder := map[Phase]string{Spec: l.Folders.Specs, Plan: l.Folders.Plans}[p]
	return fmt.Sprintf("%s/%d-%s.md", cmp.Or(folder, usualFolder(p)), l.Issue, l.Slug)
}

func usualFolder(p Phase) string { return "docs/andon/" + string(p) + "s" }

// FoldersOf is the configured folders, less those that are the usual ones.
func FoldersOf(documents config.Documents) Folders {
	unusual := func(p Phase, folder string) string {
		if folder = path.Clean(folder); folder == usualFolder(p) {
			return ""
		}
		return folder
	}
	return Folders{Specs: unusual(Spec, documents.Specs), Plans: unusual(Plan, documents.Plans)}
}

// IssueOfBranch is the issue that one of Andon's branches belongs to, or 0.
func IssueOfBranch(branch string) int {
	digits, _, _ := strings.Cut(branch[strings.LastIndex(branch, "/")+1:], "-")
	issue, _ := strconv.Atoi(digits)
	for _, phase := range Phases() {
		if issue > 0 && strings.HasPrefix(branch, phase.BranchStem(issue)) {
			return issue
		}
	}
	return 0
}
