# hookdeck's flow. A label starts an issue, which is implemented and verified with no
# documents, and any comment on the pull request revises it. Andon always reviews, so
# this keeps that to one lens and no fix round.
trigger: {on_open: ignore, on_comment: revise}
routes: {quick: [], medium: [], large: []}
review: {lenses: [bugs], max_rounds: 0}
