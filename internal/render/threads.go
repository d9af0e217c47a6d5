package render

import (
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// Settlements close the threads of findings that are settled.
func Settlements(issue int, step flow.Resolve) []forge.ThreadReply {
	var replies []forge.ThreadReply
	for _, settled := range step.Threads {
		says := "Fixed as of " + step.Commit + "."
		if settled.Dismissed {
			says = "Dismissed by a maintainer."
		}
		marker := item.Marker{Kind: item.MarkSettled, Issue: issue, Stamp: settled.Finding}
		replies = append(replies, forge.ThreadReply{Thread: settled.Thread, Body: marker.String() + "\n" + says, Resolve: true})
	}
	return replies
}

// Replies say what came of people's line comments: in their threads or, on a
// forge that has none, in one comment, which also has the agent's reason for
// changing nothing. Only their authors can say that they are settled.
func Replies(issue int, reply flow.Reply) (replies []forge.ThreadReply, comment string) {
	marker := item.Marker{Kind: item.MarkReply, Issue: issue, Stamp: reply.Revision}.String() + "\n"
	outcome := "the result was pushed as " + reply.Commit + "."
	if !reply.Changed {
		outcome = "no change came of it. The branch was left at " + reply.Commit + "."
	}
	var places []string
	for _, to := range reply.To {
		if to.Thread == "" {
			places = append(places, forge.Location(to.Path, to.Line))
		} else {
			replies = append(replies, forge.ThreadReply{Thread: to.Thread, Body: marker + "This was passed to the agent, and " + outcome})
		}
	}
	var p page
	switch {
	case len(places) > 0:
		p.add("What was written on these lines was passed to the agent, and "+outcome, list(places, code))
	case reply.Excuse != "":
		p.add("What was asked was passed to the agent, and " + outcome)
	default:
		return replies, ""
	}
	if reply.Excuse != "" {
		p.add("The agent says:", prose(reply.Excuse))
	}
	return replies, marker + p.String()
}
