# Save as .gitea/workflows/andon.yml (on Forgejo, .forgejo/workflows/andon.yml), and
# add the ANTHROPIC_API_KEY secret. docs/gitea.md says what the runner needs.
name: Andon

on:
  issues:
    types: [opened, edited, closed, reopened, labeled, unlabeled]
  issue_comment:
    types: [created]
  # Not synchronize: on it Gitea cancels the pull request's earlier run, even mid-repair.
  pull_request:
    types: [closed, reopened, labeled, unlabeled]
  pull_request_review:
    types: [submitted]
  # The sweep picks up CI results, people's pushes, and whatever a dead runner left behind.
  schedule:
    - cron: "*/20 * * * *"
  workflow_dispatch:
    inputs:
      issue:
        description: An issue to start. Leave it empty to sweep.

jobs:
  andon:
    # Other people's pull requests need nothing, and would only gain a check.
    if: github.event_name == 'issue_comment' || !github.event.pull_request || startsWith(github.event.pull_request.head.label, 'andon/')
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: https://github.com/actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      # Set up your project's toolchain here if the runner lacks it. No checkout is needed.
      - uses: https://github.com/andon/andon@main
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          # Without this secret Andon acts as gitea-actions, whose pushes start no CI.
          github_token: ${{ secrets.ANDON_TOKEN || github.token }}
          issue: ${{ github.event.inputs.issue }}
