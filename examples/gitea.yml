# Save as .gitea/workflows/andon.yml (on Forgejo, .forgejo/workflows/andon.yml). Add
# the secrets ANTHROPIC_API_KEY and ANDON_TOKEN, the token of an account with write access
# that is called andon-bot below. docs/gitea.md has its scopes, and what the runner needs.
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
  # To merge an approved change as soon as CI passes, name your CI workflow here.
  workflow_run:
    workflows: [CI]
    types: [completed]
  # The sweep picks up people's pushes, and whatever a dead runner left behind. Gitea
  # cancels a sweep that is still running when the next one is due.
  schedule:
    - cron: "17 */3 * * *"
  workflow_dispatch:
    inputs:
      issue:
        description: An issue to start. Leave it empty to sweep.

jobs:
  andon:
    # What Andon does itself starts no runner, though the end of its CI does.
    if: github.actor != 'andon-bot' || github.event_name == 'workflow_run'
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
          # Gitea does not let the job's own token open a pull request.
          github_token: ${{ secrets.ANDON_TOKEN }}
          issue: ${{ github.event.inputs.issue }}
