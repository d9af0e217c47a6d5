# Save as .github/workflows/andon.yml, add the ANTHROPIC_API_KEY secret, and turn on
# Settings > Actions > General > Allow GitHub Actions to create and approve pull requests.
name: Andon

on:
  issues:
    types: [opened, edited, closed, reopened, labeled, unlabeled]
  issue_comment:
    types: [created]
  pull_request:
    types: [closed, reopened, synchronize, labeled, unlabeled]
  pull_request_review:
    types: [submitted, dismissed]
  # To merge an approved change as soon as CI passes, name your CI workflow here.
  workflow_run:
    workflows: [CI]
    types: [completed]
    branches: [andon/**]
  # The sweep picks up whatever a lost event or a dead runner left behind.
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
      || github.event.pull_request && github.event.pull_request.head.repo.full_name == github.repository && (
        startsWith(github.event.pull_request.head.ref, 'andon/')
        || contains(join(github.event.pull_request.labels.*.name), 'andon')
        || startsWith(github.event.label.name, 'andon'))
      || github.event_name == 'issues' && (
        github.event.action == 'opened' || github.event.action == 'reopened'
        || github.event.action == 'closed' && contains(join(github.event.issue.labels.*.name), 'andon:')
        || startsWith(github.event.label.name, 'andon'))
      || contains(github.event.comment.body, '/andon')
      || contains(github.event.issue.labels.*.name, 'andon:awaiting-info')
      || github.event.comment && contains(join(github.event.issue.labels.*.name), 'review')
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      # Set up your project's toolchain here if the runner lacks it. No checkout is needed.
      - uses: andon/andon@main
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          issue: ${{ inputs.issue }}
