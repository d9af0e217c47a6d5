# Shopfloor's flow. Every new issue of a maintainer's is triaged onto one of three
# routes, and a person merges each spec, plan and change. These are Andon's defaults.
routes: {quick: [], medium: [plan], large: [spec, plan]}
gates: {spec: merge, plan: merge, implementation: merge}
