name: Andon

on:
  issues:
    types: [opened, edited, closed, reopened, labeled, unlabeled]
  issue_comment:
    types: [created]
  # Not synchronize: on it Gitea cancels the pull request's earlier run, even mid-repair.
  pull_request:
    types: [<%if .Others%>opened, edited, <%end%>closed, reopened, labeled, unlabeled]
  pull_request_review:
    types: [submitted]
<%- if .CI%>
  # Your CI workflows: Andon merges or repairs a change as soon as they end.
  workflow_run:
    workflows: <%.CI%>
    types: [completed]
<%- end%>
  # The sweep picks up people's pushes, and whatever a dead runner left behind. It runs
  # <%.Sweeps%> times a month. Gitea cancels one that is still running when the next is due.
  schedule:
    - cron: "17 */<%.SweepHours%> * * *"
  workflow_dispatch:
    inputs:
      issue:
        description: An issue to start. Leave it empty to sweep.

jobs:
  andon:
    # What Andon's account does starts no run, though the end of its CI does.
    if: github.actor != 'andon-bot' || github.event_name == 'workflow_run'
<%- template "steps" .%>
          issue: ${{ github.event.inputs.issue }}
