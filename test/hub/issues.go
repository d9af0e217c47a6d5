package hub

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxBody      = 65536
	maxTitle     = 256
	defaultColor = "ededed"
)

var hexColor = regexp.MustCompile(`^[0-9a-fA-F]{6}$`)

func atMost(field, text string, limit int) error {
	if utf8.RuneCountInString(text) > limit {
		return invalid(fmt.Sprintf("%s is too long (maximum is %d characters)", field, limit))
	}
	return nil
}

func filled(field, text string, limit int) error {
	if strings.TrimSpace(text) == "" {
		return invalid(field + " can't be blank")
	}
	return atMost(field, text, limit)
}

func checkText(title, body string) error {
	if err := filled("Title", title, maxTitle); err != nil {
		return err
	}
	return atMost("Body", body, maxBody)
}

func (h *Hub) add(a actor, title, body string, pull *Pull) *Issue {
	issue := &Issue{
		Number: len(h.issues) + 1, Title: title, Body: body,
		Author: a.login, Open: true, CreatedAt: h.Now(), Pull: pull,
	}
	h.issues = append(h.issues, issue)
	return issue
}

func (h *Hub) record(a actor, issue *Issue, event TimelineEvent) {
	event.ID, event.By, event.At = h.nextID(), a.login, h.Now()
	issue.Timeline = append(issue.Timeline, event)
}

func (h *Hub) openIssue(a actor, title, body string) (*Issue, error) {
	if err := a.mayWrite("issues", ""); err != nil {
		return nil, err
	}
	if err := checkText(title, body); err != nil {
		return nil, err
	}
	issue := h.add(a, title, body, nil)
	h.emitItem(a, issue, payload{Action: "opened"})
	return issue, nil
}

func (h *Hub) edit(a actor, issue *Issue, title, body string) error {
	if err := a.mayChange(issue, issue.Author, "write"); err != nil {
		return err
	}
	if err := checkText(title, body); err != nil {
		return err
	}
	var changed changes
	if title != issue.Title {
		changed.Title = &change{issue.Title}
		h.record(a, issue, TimelineEvent{Kind: "RenamedTitleEvent", From: issue.Title, To: title})
	}
	if body != issue.Body {
		changed.Body = &change{issue.Body}
		issue.Edits = append(issue.Edits, Edit{a.login, h.Now()})
	}
	if changed != (changes{}) {
		issue.Title, issue.Body = title, body
		h.emitItem(a, issue, payload{Action: "edited", Changes: &changed})
	}
	return nil
}

func (h *Hub) setOpen(a actor, issue *Issue, open bool) error {
	if err := a.mayChange(issue, issue.Author, "triage"); err != nil {
		return err
	}
	switch {
	case issue.Open == open:
		return nil
	case !open:
		h.shut(a, issue)
		return nil
	case issue.Pull != nil:
		if err := h.revive(issue); err != nil {
			return err
		}
	}
	issue.Open, issue.ClosedAt = true, time.Time{}
	h.record(a, issue, TimelineEvent{Kind: "ReopenedEvent"})
	h.emitItem(a, issue, payload{Action: "reopened"})
	return nil
}

func (h *Hub) shut(a actor, issue *Issue) { h.shutBy(a, issue, closer{}) }

func (h *Hub) shutBy(a actor, issue *Issue, by closer) {
	issue.Open, issue.ClosedAt = false, h.Now()
	if issue.Pull != nil {
		issue.Pull.Queued = false
	}
	h.record(a, issue, TimelineEvent{Kind: "ClosedEvent", Closer: by})
	h.emitItem(a, issue, payload{Action: "closed"})
}

func (h *Hub) createLabel(a actor, label Label) (Label, error) {
	for _, err := range []error{
		a.mayWrite("issues", "write"),
		filled("Name", label.Name, 50),
		atMost("Description", label.Description, 100),
	} {
		if err != nil {
			return Label{}, err
		}
	}
	if !hexColor.MatchString(label.Color) {
		return Label{}, invalid("Color is invalid")
	}
	if h.label(label.Name) != nil {
		return Label{}, invalid("Name has already been taken")
	}
	label.ID = h.nextID()
	h.labels = append(h.labels, label)
	return label, nil
}

// replaceLabel renames a label everywhere, or deletes it if to is empty.
func (h *Hub) replaceLabel(a actor, from, to string) error {
	if err := a.mayWrite("issues", "write"); err != nil {
		return err
	}
	label := h.label(from)
	if label == nil {
		return notFound()
	}
	if other := h.label(to); other != nil && other != label {
		return invalid("Name has already been taken")
	}
	from, label.Name = label.Name, to
	h.labels = slices.DeleteFunc(h.labels, func(l Label) bool { return l.Name == "" })
	for _, issue := range h.where(func(*Issue) bool { return true }) {
		if name := find(issue.Labels, sameName(from)); name != nil {
			*name = to
		}
		issue.Labels = slices.DeleteFunc(issue.Labels, sameName(""))
		for i := range issue.Timeline {
			if issue.Timeline[i].Label == from {
				issue.Timeline[i].Label = to
			}
		}
	}
	return nil
}

func (h *Hub) setLabel(a actor, issue *Issue, label Label, on bool) error {
	if err := a.mayWrite(issue.scope(), "triage"); err != nil {
		return err
	}
	if slices.Contains(issue.Labels, label.Name) == on {
		return nil
	}
	kind, action := "LabeledEvent", "labeled"
	if on {
		if len(issue.Labels) == 100 {
			return invalid("Labels cannot have more than 100 labels")
		}
		issue.Labels = append(issue.Labels, label.Name)
	} else {
		kind, action = "UnlabeledEvent", "unlabeled"
		issue.Labels = slices.DeleteFunc(issue.Labels, sameName(label.Name))
	}
	h.record(a, issue, TimelineEvent{Kind: kind, Label: label.Name})
	h.emitItem(a, issue, payload{Action: action, Label: h.labelJSON(label)})
	return nil
}

func (h *Hub) addComment(a actor, issue *Issue, body string) (Comment, error) {
	if err := a.mayWrite(issue.scope(), ""); err != nil {
		return Comment{}, err
	}
	if err := filled("Body", body, maxBody); err != nil {
		return Comment{}, err
	}
	comment := Comment{ID: h.nextID(), Body: body, Author: a.login, At: h.Now()}
	issue.Comments = append(issue.Comments, comment)
	h.emitComment(a, issue, comment, "created")
	return comment, nil
}

func (s *state) comment(id int64) (*Issue, *Comment) {
	for _, issue := range s.issues {
		if issue == nil {
			continue
		}
		if comment := find(issue.Comments, func(c Comment) bool { return c.ID == id }); comment != nil {
			return issue, comment
		}
	}
	return nil, nil
}

func (h *Hub) editComment(a actor, id int64, body string) error {
	issue, comment := h.comment(id)
	if comment == nil {
		return notFound()
	}
	if err := a.mayChange(issue, comment.Author, "write"); err != nil {
		return err
	}
	if err := filled("Body", body, maxBody); err != nil {
		return err
	}
	if body != comment.Body {
		comment.Body = body
		comment.Edits = append(slices.Clip(comment.Edits), Edit{a.login, h.Now()})
		h.emitComment(a, issue, *comment, "edited")
	}
	return nil
}

func react(a actor, issue *Issue, comment *Comment) error {
	if err := a.mayWrite(issue.scope(), ""); err != nil {
		return err
	}
	if !slices.Contains(comment.Eyes, a.login) {
		comment.Eyes = append(slices.Clip(comment.Eyes), a.login)
	}
	return nil
}

func (h *Hub) deleteComment(a actor, id int64) error {
	issue, comment := h.comment(id)
	if comment == nil {
		return notFound()
	}
	if err := a.mayChange(issue, comment.Author, "write"); err != nil {
		return err
	}
	h.emitComment(a, issue, *comment, "deleted")
	issue.Comments = slices.DeleteFunc(issue.Comments, func(c Comment) bool { return c.ID == id })
	return nil
}
