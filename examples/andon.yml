# This is what `andon init` writes for a repository whose CI workflow is called CI. To
# install by hand, save it as .github/workflows/andon.yml and follow docs/install.md.
# ACTION_OWNER/andon@ACTION_REF is a placeholder for where the Action is published.
name: Andon

on:
  issues:
    types: [opened, edited, closed, reopened, labeled, unlabeled]
  issue_comment:
    types: [created]
  pull_request:
    types: [closed, reopened, synchronize, labeled, unlabeled, review_requested]
  pull_request_review:
    types: [submitted, dismissed]
  pull_request_review_comment:
    types: [created]
  # Your CI workflows: Andon merges or repairs a change as soon as they end.
  workflow_run:
    workflows: [CI]
    types: [completed]
    branches: [andon/**]
  # The sweep picks up whatever a lost event or a dead runner left behind. It runs
  # 120 times a month, which is billed as at least 120 minutes.
  schedule:
    - cron: "17 */6 * * *"
  workflow_dispatch:
    inputs:
      issue:
        description: An issue to start. Leave it empty to sweep.

permissions:
  contents: write
  issues: write
  pull-requests: write
  statuses: write
  checks: read
  actions: write # to run a failed CI job once more; read will do without that

# There is no concurrency group: Andon's lease keeps runs apart, and a group would
# hold back the very run that says stop.
jobs:
  andon:
    # Events that plainly need nothing start no runner. A fork's get no secrets.
    if: >-
      !github.event.issue && !github.event.pull_request
      || (github.event.issue || github.event.pull_request.head.repo.full_name == github.repository) && (
        github.event_name == 'issues' && (
          github.event.action == 'opened' || github.event.action == 'reopened'
          || github.event.action == 'edited' && contains(github.event.issue.labels.*.name, 'andon:awaiting-info')
          || github.event.action == 'closed' && contains(join(github.event.issue.labels.*.name), 'andon:')
            && !contains(github.event.issue.labels.*.name, 'andon:done'))
        || github.event.label && github.event.sender.type != 'Bot' && (
          github.event.label.name == 'andon' || startsWith(github.event.label.name, 'andon:')
          && !endsWith(github.event.label.name, 'ing') && !endsWith(github.event.label.name, 'in-review'))
        || github.event.comment && github.event.sender.type != 'Bot' && !startsWith(github.event.comment.body, '<!-- andon:') && (
          contains(github.event.comment.body, '/andon')
          || contains(github.event.issue.labels.*.name, 'andon:awaiting-info')
          || !github.event.issue.pull_request && contains(join(github.event.issue.labels.*.name), 'andon:')
            && contains(join(github.event.issue.labels.*.name), 'review'))
        || github.event.pull_request && contains(fromJSON('["closed", "reopened", "synchronize", "submitted", "dismissed"]'), github.event.action)
          && (github.event.review.state != 'commented' || github.event.review.body) && (
          startsWith(github.event.pull_request.head.ref, 'andon/')
          || contains(join(github.event.pull_request.labels.*.name), 'andon:'))
        || startsWith(github.event.pull_request.head.ref, 'copilot/') && github.event.action == 'review_requested')
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      # Set up what your checks need here. Check out nothing, and restore no cache.
      - uses: ACTION_OWNER/andon@ACTION_REF
        id: andon
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          issue: ${{ inputs.issue }}
