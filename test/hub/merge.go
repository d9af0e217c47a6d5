package hub

import (
	"cmp"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type mergeRequest struct {
	Title   string `json:"commit_title"`
	Message string `json:"commit_message"`
	SHA     string `json:"sha"`
	Method  string `json:"merge_method"`
}

var methodNames = map[string]string{"merge": "Merge commits", "squash": "Squash merges", "rebase": "Rebase merges"}

func notMergeable(message string) error { return refuse(http.StatusMethodNotAllowed, message) }

func (h *Hub) merge(a actor, issue *Issue, m mergeRequest) error {
	if err := a.mayWrite("contents", "write"); err != nil {
		return err
	}
	pull := issue.Pull
	m.Method = cmp.Or(m.Method, "merge")
	switch {
	case !issue.Open:
		return notMergeable("Pull Request is not mergeable")
	case m.SHA != "" && m.SHA != pull.Head:
		return refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case pull.Draft:
		return notMergeable("Pull Request is still a draft")
	case h.hasQueue(pull):
		return notMergeable("Changes must be made through the merge queue")
	case h.isBehind(pull):
		return notMergeable("Head branch is out of date")
	case !slices.Contains(h.settings.MergeMethods, m.Method):
		return notMergeable(cmp.Or(methodNames[m.Method], m.Method) + " are not allowed on this repository.")
	}
	if err := h.checkRequired(pull); err != nil {
		return err
	}
	return h.land(a, issue, m)
}

// isBehind is never true under a queue, which brings in the base itself.
func (h *Hub) isBehind(pull *Pull) bool {
	return h.settings.RequireUpToDate && !h.hasQueue(pull) && !h.repo.contains(pull.Head, pull.BaseSHA)
}

func (h *Hub) checkRequired(pull *Pull) error {
	for _, name := range h.settings.RequiredChecks {
		if !h.passed(pull.Head, name) {
			return notMergeable(fmt.Sprintf("Required status check %q is expected.", name))
		}
	}
	return nil
}

// land merges a pull request that has met every rule.
func (h *Hub) land(a actor, issue *Issue, m mergeRequest) error {
	pull := issue.Pull
	commit, err := h.combine(a, issue, m)
	if err != nil {
		return err
	}
	if _, err := h.repo.git("update-ref", "refs/heads/"+pull.Base, commit); err != nil {
		return err
	}
	h.markMerged(a, issue, commit)
	if h.settings.DeleteBranchOnMerge && !pull.Fork {
		if _, err := h.repo.git("update-ref", "-d", "refs/heads/"+pull.Branch); err != nil {
			return err
		}
	}
	return h.syncBranches(a)
}

// combine makes the commit that the base will point at.
func (h *Hub) combine(a actor, issue *Issue, m mergeRequest) (string, error) {
	pull := issue.Pull
	base := h.branches[pull.Base]
	if m.Method == "rebase" {
		return h.rebase(base, pull.Head)
	}
	tree, err := h.repo.git("merge-tree", "--write-tree", base, pull.Head)
	if err != nil {
		return "", errConflicts
	}
	title, parents := fmt.Sprintf("%s (#%d)", issue.Title, issue.Number), "parent "+base
	if m.Method == "merge" {
		title, parents = fmt.Sprintf("Merge pull request #%d from %s/%s", issue.Number, h.owner, pull.Branch), parents+"\nparent "+pull.Head
	}
	when, message := h.Now().Unix(), strings.TrimSpace(cmp.Or(m.Title, title)+"\n\n"+m.Message)
	commit := fmt.Appendf(nil, "tree %s\n%s\nauthor %s %d +0000\ncommitter GitHub <noreply@hub.test> %d +0000\n\n%s\n", tree, parents, identity(a.login), when, when, message)
	return h.repo.gitWith(commit, "hash-object", "-t", "commit", "-w", "--stdin")
}

var errConflicts = notMergeable("Pull Request has merge conflicts")

// rebase needs a work tree, which it throws away.
func (h *Hub) rebase(base, head string) (string, error) {
	tree := bare{root: h.repo.root, dir: filepath.Join(h.repo.root, "merge")}
	if _, err := h.repo.git("worktree", "add", "--detach", tree.dir, base); err != nil {
		return "", err
	}
	defer h.repo.git("worktree", "remove", "--force", tree.dir) //nolint:errcheck // the next merge would report it
	if _, err := tree.git("rebase", "--force-rebase", base, head); err != nil {
		return "", errConflicts
	}
	return tree.git("rev-parse", "HEAD")
}

func (h *Hub) markMerged(a actor, issue *Issue, commit string) {
	issue.Pull.Merged, issue.Pull.MergeCommit = true, commit
	h.shut(a, issue)
	if issue.Pull.Base == h.defaultBranch {
		h.closeMentioned(a, issue.Body, closer{Pull: issue.Number})
	}
}

var closingKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+([\w.-]+/[\w.-]+)?#(\d+)\b`)

// mentioned lists what text names after a closing keyword.
func (h *Hub) mentioned(s *state, text string) []*Issue {
	var found []*Issue
	for _, match := range closingKeyword.FindAllStringSubmatch(text, -1) {
		number, _ := strconv.Atoi(match[2])
		if issue := s.issue(number); issue != nil && (match[1] == "" || h.answersTo(match[1])) && !slices.Contains(found, issue) {
			found = append(found, issue)
		}
	}
	return found
}

func (h *Hub) closeMentioned(a actor, text string, by closer) {
	for _, issue := range h.mentioned(h.state, text) {
		if issue.Open {
			h.shutBy(a, issue, by)
		}
	}
}
