# Agent Factory's flow. Every issue is triaged, anyone's. Work starts on a label, and
# goes through a plan unless it is small.
trigger: {on_open: triage, strangers: triage}
routes: {quick: [], medium: [plan], large: [plan]}
review: {lenses: [compliance, bugs, security, contribution, harden], others: true, update_others: true}
health: {enabled: true}
learn: {enabled: true}
evals: {enabled: true}
red_base: {enabled: true}
