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
// forge that has none, in one comment. Only their authors can say that they are settled.
func Replies(issue int, reply flow.Reply) (replies []forge.ThreadReply, comment string) {
	marker := item.Marker{Kind: item.MarkReply, Issue: issue, Stamp: reply.Revision}.String() + "\n"
	outcome := "the result was pushed as " + reply.Commit + "."
	if !reply.Changed {
		outcome = "no change came of it. The branch was left at " + reply.Commit + "."
	}
	if reply.To[0].Thread == "" {
		var places []string
		for _, to := range reply.To {
			places = append(places, forge.Location(to.Path, to.Line))
		}
		return nil, marker + "What was written on these lines was passed to the agent, and " + outcome + "\n\n" + list(places, code)
	}
	for _, to := range reply.To {
		replies = append(replies, forge.ThreadReply{Thread: to.Thread, Body: marker + "This was passed to the agent, and " + outcome})
	}
	return replies, ""
}
