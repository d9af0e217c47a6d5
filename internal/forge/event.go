package forge

import "time"

// EventKind is what happened, as far as Andon cares.
type EventKind string

// The kinds of event. Anything else that a forge sends is EventOther.
const (
	EventOther     EventKind = "other"
	EventOpened    EventKind = "opened"
	EventEdited    EventKind = "edited"
	EventClosed    EventKind = "closed"
	EventReopened  EventKind = "reopened"
	EventLabeled   EventKind = "labeled"
	EventUnlabeled EventKind = "unlabeled"
	EventCommented EventKind = "commented" // a new comment, in the conversation or on a line
	EventPushed    EventKind = "pushed"    // a pull request's head moved
	EventReady     EventKind = "ready"     // a draft was marked ready
	EventReviewed  EventKind = "reviewed"  // a review was submitted or dismissed
	EventChecked   EventKind = "checked"   // CI finished on Branch
	EventSweep     EventKind = "sweep"     // a schedule or a manual dispatch
)

// Event is a webhook or workflow payload. It only names an item and says what
// to look for: nothing in it is trusted or acted on.
type Event struct {
	Kind   EventKind
	Sender Actor
	// At is when the issue or pull request was last updated, by the payload.
	At time.Time
	// Number, Body and Labels are those of the issue or pull request.
	Number int
	OnPull bool
	Body   string
	Labels []string
	// Branch is the head branch, where the payload has it and it is not a fork's.
	Branch string
	Draft  bool
	// Label was added or removed. It is empty where the forge does not say which.
	Label string
	// Comment has the ID that a read gives the same comment.
	Comment Comment
	// InReview means that it is on a line, and its review has an event too.
	InReview bool
	// Bare is a review with no verdict and no text, as a lone line comment or a reply makes.
	Bare bool
}
