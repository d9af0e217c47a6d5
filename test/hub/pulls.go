package hub

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// NewPull is a pull request to open. Base defaults to the default branch.
type NewPull struct {
	Title  string `json:"title"`
	Body   string `json:"body"`
	Branch string `json:"head"`
	Base   string `json:"base"`
	Draft  bool   `json:"draft"`
}

func pullRef(number int) string { return fmt.Sprintf("refs/pull/%d/head", number) }

// openPull opens a pull request from a branch or, if forkHead is set, from that
// commit in the author's fork.
func (h *Hub) openPull(a actor, n NewPull, forkHead string) (*Issue, error) {
	if err := a.mayWrite("pull-requests", ""); err != nil {
		return nil, err
	}
	if a.login == ActionsBot && !h.settings.ActionsCreatePulls {
		return nil, refuse(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")
	}
	if err := checkText(n.Title, n.Body); err != nil {
		return nil, err
	}
	pull := &Pull{
		Branch: strings.TrimPrefix(n.Branch, h.owner+":"), Base: cmp.Or(n.Base, h.defaultBranch),
		Fork: forkHead != "", Draft: n.Draft,
	}
	pull.Head, pull.BaseSHA = cmp.Or(forkHead, h.branches[pull.Branch]), h.branches[pull.Base]
	switch {
	case pull.Head == "":
		return nil, invalid("head is invalid")
	case pull.BaseSHA == "":
		return nil, invalid("base is invalid")
	case h.hasOpenTwin(pull):
		return nil, invalid(fmt.Sprintf("A pull request already exists for %s:%s.", h.owner, pull.Branch))
	case h.repo.contains(pull.BaseSHA, pull.Head):
		return nil, invalid(fmt.Sprintf("No commits between %s and %s", pull.Base, pull.Branch))
	}
	if _, err := h.repo.git("update-ref", pullRef(len(h.issues)+1), pull.Head); err != nil {
		return nil, err
	}
	issue := h.add(a, n.Title, n.Body, pull)
	h.emitItem(a, issue, payload{Action: "opened"})
	return issue, nil
}

func (s *state) openPulls() []*Issue {
	return s.where(func(i *Issue) bool { return i.Open && i.Pull != nil })
}

func (s *state) hasOpenTwin(pull *Pull) bool {
	return !pull.Fork && slices.ContainsFunc(s.openPulls(), func(i *Issue) bool {
		return !i.Pull.Fork && i.Pull.Branch == pull.Branch && i.Pull.Base == pull.Base
	})
}

// revive readies a closed pull request for reopening.
func (h *Hub) revive(issue *Issue) error {
	pull := issue.Pull
	tip := h.branches[pull.Branch]
	switch {
	case pull.Merged:
		return invalid("state cannot be changed. The pull request has been merged.")
	case pull.Fork:
		return nil
	case tip == "":
		return invalid("state cannot be changed. The " + pull.Branch + " branch has been deleted.")
	case !h.repo.contains(tip, pull.Head):
		return invalid("state cannot be changed. The " + pull.Branch + " branch was force-pushed or recreated.")
	case h.hasOpenTwin(pull):
		return invalid("state cannot be changed. There is already an open pull request from " + pull.Branch + ".")
	}
	pull.Head = tip
	_, err := h.repo.git("update-ref", pullRef(issue.Number), tip)
	return err
}

func (h *Hub) setDraft(a actor, issue *Issue, draft bool) error {
	// An installation token needs contents: write as well, which GitHub does not document.
	if err := cmp.Or(a.mayChange(issue, issue.Author, "write"), a.need("contents", "write")); err != nil {
		return err
	}
	if !issue.Open {
		return invalid("Pull request is closed")
	}
	if issue.Pull.Draft == draft {
		return nil
	}
	issue.Pull.Draft = draft
	action := "ready_for_review"
	if draft {
		action = "converted_to_draft"
	}
	h.emitItem(a, issue, payload{Action: action})
	return nil
}

// NewReview is a review to submit. Commit defaults to the head.
type NewReview struct {
	// Event is APPROVE, REQUEST_CHANGES or COMMENT. Without it the review stays pending.
	Event    string        `json:"event"`
	Body     string        `json:"body"`
	Commit   string        `json:"commit_id"`
	Comments []LineComment `json:"comments"`
}

var reviewStates = map[string]string{
	"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED", "": "PENDING",
}

func (h *Hub) addReview(a actor, issue *Issue, n NewReview) (Review, error) {
	if err := a.mayWrite("pull-requests", ""); err != nil {
		return Review{}, err
	}
	n.Commit = cmp.Or(n.Commit, issue.Pull.Head)
	if err := h.checkReview(a, issue, n); err != nil {
		return Review{}, err
	}
	review := Review{
		ID: h.nextID(), State: reviewStates[n.Event], Body: n.Body,
		Author: a.login, Commit: n.Commit, At: h.Now(), Comments: n.Comments,
	}
	issue.Pull.Reviews = append(issue.Pull.Reviews, review)
	h.openThreads(issue.Pull, review)
	if n.Event != "" {
		h.emitReview(a, issue, review, "submitted")
	}
	return review, nil
}

func (h *Hub) checkReview(a actor, issue *Issue, n NewReview) error {
	switch own := issue.Author == a.login; {
	case reviewStates[n.Event] == "":
		return invalid("Unknown review event " + n.Event)
	case own && n.Event == "APPROVE":
		return invalid("Review Can not approve your own pull request")
	case own && n.Event == "REQUEST_CHANGES":
		return invalid("Review Can not request changes on your own pull request")
	case n.Event == "APPROVE" && a.login == ActionsBot && !h.settings.ActionsCreatePulls:
		return invalid("GitHub Actions is not permitted to approve pull requests.")
	case n.Event != "APPROVE" && n.Event != "" && n.Body == "" && len(n.Comments) == 0:
		return invalid("Body can't be blank")
	case !h.repo.contains(issue.Pull.Head, n.Commit):
		return invalid("The commitOID is not part of the pull request")
	}
	for _, comment := range n.Comments {
		if err := cmp.Or(filled("Body", comment.Body, maxBody), h.checkAnchor(issue.Pull, n.Commit, comment)); err != nil {
			return err
		}
	}
	return atMost("Body", n.Body, maxBody)
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

func (h *Hub) checkAnchor(pull *Pull, commit string, comment LineComment) error {
	// A renamed file is shown against its old self, so git must be given both names.
	span, paths := pull.BaseSHA+"..."+commit, []string{":(literal)" + comment.Path}
	renames, err := h.repo.git("diff", "-z", "-M", "--name-status", "--diff-filter=R", span)
	if err != nil {
		return err
	}
	for fields := strings.Split(renames, "\x00"); len(fields) >= 3; fields = fields[3:] {
		if fields[2] == comment.Path {
			paths = append(paths, ":(literal)"+fields[1])
		}
	}
	diff, err := h.repo.git(append([]string{"diff", "-M", "--unified=3", span, "--"}, paths...)...)
	if err != nil {
		return err
	}
	if diff == "" {
		return invalid("Path could not be resolved")
	}
	side := 3
	if comment.Side == "LEFT" {
		side = 1
	}
	for _, hunk := range hunkHeader.FindAllStringSubmatch(diff, -1) {
		start, _ := strconv.Atoi(hunk[side])
		length, _ := strconv.Atoi(cmp.Or(hunk[side+1], "1"))
		if comment.Line >= start && comment.Line < start+length {
			return checkRange(comment, start)
		}
	}
	return invalid("Line could not be resolved")
}

func checkRange(comment LineComment, hunkStart int) error {
	switch {
	case comment.StartLine == 0:
		return nil
	case cmp.Or(comment.StartSide, "RIGHT") != cmp.Or(comment.Side, "RIGHT"):
		return fmt.Errorf("a range across both sides %w", errUnserved)
	case comment.StartLine >= comment.Line:
		return invalid("Pull request review thread start line must precede the end line.")
	case comment.StartLine < hunkStart:
		return invalid("Pull request review thread start line must be part of the same hunk as the line.")
	}
	return nil
}

func (h *Hub) dismissReview(a actor, issue *Issue, id int64) error {
	if err := a.mayWrite("pull-requests", "write"); err != nil {
		return err
	}
	review := find(issue.Pull.Reviews, func(r Review) bool { return r.ID == id })
	if review == nil {
		return notFound()
	}
	review.State = "DISMISSED"
	h.emitReview(a, issue, *review, "dismissed")
	return nil
}
