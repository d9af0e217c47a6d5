# Agent Factory's flow. Every issue is triaged, anyone's. Work starts on a label, and
# goes through a plan unless it is small.
trigger: {on_open: triage, strangers: triage}
routes: {quick: [], medium: [plan], large: [plan]}
review: {lenses: [compliance, bugs, security, contribution, harden], update_others: true}
