package flow

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// Conversation is the part of an issue that an agent may read.
type Conversation struct {
	Title, Body string
	Remarks     []Remark
	// unvouched means that it has a stranger's text that nobody has accepted.
	unvouched bool
}

// Remark is one comment.
type Remark struct {
	Author, Text string
}

// conversation admits trusted people's comments, and others' only if they
// stood unchanged when a trusted person vouched for the issue. With reporter
// it also admits the reporter's replies, which only triage may read.
func (d *decider) conversation(reporter bool) Conversation {
	issue := d.s.Issue
	c := Conversation{Title: issue.Title, Body: issue.Body, unvouched: d.h.Vouch.Vouches == "" || d.editedByStranger()}
	for _, comment := range issue.Comments {
		said := comment.Body
		if signal, isCommand := command(comment); isCommand {
			said = signal.Text
			if !slices.Contains([]item.Verb{item.Start, item.Reply, item.Resume, item.Revise}, signal.Verb) {
				continue
			}
		}
		switch {
		case said == "", item.FindMarker(comment.Body).Kind != "":
			continue
		case d.trustedComment(comment):
		case comment.Author.Bot:
			continue
		case lastWritten(comment).Before(d.h.Vouch.At):
		case reporter && comment.Author == issue.Author:
			c.unvouched = true
		default:
			continue
		}
		c.Remarks = append(c.Remarks, Remark{Author: comment.Author.Login, Text: said})
	}
	return c
}

func (c Conversation) digest() string {
	parts := []string{c.Title, c.Body}
	for _, remark := range c.Remarks {
		parts = append(parts, remark.Text)
	}
	return digest(parts...)
}

func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

// vouch is the digest of the text that the signal's author had in view. If a
// stranger has edited it since, that text is gone, and nothing will match.
func (d *decider) vouch(s item.Signal) string {
	if !isAsked(s) && d.strangerEditedSince(s.At) {
		return "superseded"
	}
	return digest(d.s.Issue.Title, d.s.Issue.Body)
}

// editedByStranger reports whether the title or body is no longer what a
// trusted person vouched for or wrote.
func (d *decider) editedByStranger() bool {
	issue, vouch := d.s.Issue, d.h.Vouch
	if vouch.Vouches == "" || vouch.Vouches == digest(issue.Title, issue.Body) {
		return false
	}
	explained := slices.ContainsFunc(issue.Edits, func(e forge.Edit) bool { return !e.At.Before(vouch.At) })
	return d.strangerEditedSince(vouch.At) || !explained && !d.trusted(issue.Author)
}

// warned reports whether the author of a signal had been shown the halt that
// asks them to accept the text. An edit wakes nothing, so often they have not.
func (d *decider) warned(s item.Signal, halt State) bool {
	shown, since := d.shown()
	return shown == halt && !s.At.Before(since) && !d.strangerEditedSince(since.Add(time.Nanosecond))
}

func (d *decider) strangerEditedSince(since time.Time) bool {
	return slices.ContainsFunc(d.s.Issue.Edits, func(e forge.Edit) bool { return !e.At.Before(since) && !d.trusted(e.By) })
}
