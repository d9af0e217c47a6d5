# hookdeck's flow. A label starts an issue, which is implemented and verified with no
# documents. Andon always reviews, so this keeps that to one lens and no fix round.
trigger: {on_open: ignore}
routes: {quick: [], medium: [], large: []}
review: {lenses: [bugs], max_rounds: 0}
