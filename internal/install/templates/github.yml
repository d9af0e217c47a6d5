name: Andon

on:
  issues:
    types: [opened, edited, closed, reopened, labeled, unlabeled]
  issue_comment:
    types: [created]
  pull_request:
    types: [<%if .Others%>opened, ready_for_review, <%end%>closed, reopened, synchronize, labeled, unlabeled, review_requested]
  pull_request_review:
    types: [submitted, dismissed]
  pull_request_review_comment:
    types: [created]
<%- if .CI%>
  # Your CI workflows: Andon merges or repairs a change as soon as they end.
  workflow_run:
    workflows: <%.CI%>
    types: [completed]
<%- if not .RedBase%>
    branches: [andon/**<%if .Copilot%>, copilot/**<%end%>]
<%- end%>
<%- end%>
<%- if .OtherCI%>
  # CI outside Actions ends with one of these.
  check_suite:
    types: [completed]
  status:
<%- end%>
  # The sweep picks up whatever a lost event or a dead runner left behind. It runs
  # <%.Sweeps%> times a month, which is billed as at least <%.Sweeps%> minutes.
  schedule:
    - cron: "17 */<%.SweepHours%> * * *"
  workflow_dispatch:
    inputs:
      issue:
        description: An issue to start. Leave it empty to sweep.

permissions:
<%- if .App%>
  contents: read # Andon acts as the App
<%- else%>
  contents: write
  issues: write
  pull-requests: write
  statuses: write
  checks: read
<%- if .CI%>
  actions: write # to run a failed CI job once more; read will do without that
<%- else%>
  actions: read
<%- end%>
<%- end%>

# There is no concurrency group: Andon's lease keeps runs apart, and a group would
# hold back the very run that says stop.
jobs:
  andon:
    # Events that plainly need nothing start no runner. A fork's get no secrets.
    if: >-
      !github.event.issue && !github.event.pull_request
<%- if .RedBase%> && (!github.event.workflow_run
        || startsWith(github.event.workflow_run.head_branch, 'andon/')
<%- if .Copilot%> || startsWith(github.event.workflow_run.head_branch, 'copilot/')<%end%>
        || github.event.workflow_run.event == 'push' && github.event.workflow_run.head_branch == <%.RedBase%>)
<%- end%>
<%- if .OtherCI%> && !github.event.check_suite && github.event_name != 'status'
      || startsWith(github.event.check_suite.head_branch, 'andon/')
      || github.event_name == 'status' && github.event.state != 'pending' && !startsWith(github.event.context, 'andon/')
        && contains(join(github.event.branches.*.name), 'andon/')
<%- end%>
      || (github.event.issue || github.event.pull_request.head.repo.full_name == github.repository) && (
        github.event_name == 'issues' && (
          github.event.action == 'opened' || github.event.action == 'reopened'
          || github.event.action == 'edited' && contains(github.event.issue.labels.*.name, '<%.Prefix%>:awaiting-info')
          || github.event.action == 'closed' && contains(join(github.event.issue.labels.*.name), '<%.Prefix%>:')
            && !contains(github.event.issue.labels.*.name, '<%.Prefix%>:done'))
        || github.event.label<%if not .Bots%> && github.event.sender.type != 'Bot'<%end%> && (
          github.event.label.name == '<%.Trigger%>' || startsWith(github.event.label.name, '<%.Prefix%>:')
          && !endsWith(github.event.label.name, 'ing') && !endsWith(github.event.label.name, 'in-review'))
        || github.event.comment<%if not .Bots%> && github.event.sender.type != 'Bot'<%end%> && !startsWith(github.event.comment.body, '<!-- andon:') && (
          contains(github.event.comment.body, '/andon')
<%- if .Remarks%>
          || contains(github.event.issue.body, '<!-- andon:pull')
<%- end%>
          || contains(github.event.issue.labels.*.name, '<%.Prefix%>:awaiting-info')
          || !github.event.issue.pull_request && contains(join(github.event.issue.labels.*.name), '<%.Prefix%>:')
            && contains(join(github.event.issue.labels.*.name), 'review'))
        || github.event.pull_request && contains(fromJSON('["closed", "reopened", "synchronize", "submitted", "dismissed"]'), github.event.action)
          && (github.event.review.state != 'commented' || github.event.review.body
<%- if .Remarks%>
            || github.event.sender.type != 'Bot' && contains(github.event.pull_request.body, '<!-- andon:pull')
<%- end%>) && (
          startsWith(github.event.pull_request.head.ref, 'andon/')
          || contains(join(github.event.pull_request.labels.*.name), '<%.Prefix%>:'))
        || startsWith(github.event.pull_request.head.ref, 'copilot/') && <%if .Copilot%>(github.event.action == 'closed' || <%end%>github.event.action == 'review_requested'<%if .Copilot%>)<%end%>
<%- if .Others%>
        || github.event_name == 'pull_request' && !github.event.pull_request.draft && github.actor != 'dependabot[bot]'
          && !startsWith(github.event.pull_request.head.ref, 'andon/')
          && contains(fromJSON('["opened", "ready_for_review", "reopened", "synchronize"]'), github.event.action)
<%- end%>)
<%- template "steps" .%>
          issue: ${{ inputs.issue }}
