# This is what `andon init --forge gitea` writes as .gitea/workflows/andon.yml. ANDON_TOKEN
# is the token of an account with write access, called andon-bot below; see docs/gitea.md.
# ACTION_OWNER/andon@ACTION_REF is a placeholder for where the Action is published.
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
  # Your CI workflows: Andon merges or repairs a change as soon as they end.
  workflow_run:
    workflows: [CI]
    types: [completed]
  # The sweep picks up people's pushes, and whatever a dead runner left behind. It runs
  # 240 times a month. Gitea cancels one that is still running when the next is due.
  schedule:
    - cron: "17 */3 * * *"
  workflow_dispatch:
    inputs:
      issue:
        description: An issue to start. Leave it empty to sweep.

jobs:
  andon:
    # What Andon's account does starts no run, though the end of its CI does.
    if: github.actor != 'andon-bot' || github.event_name == 'workflow_run'
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      # Set up what your checks need here. Check out nothing, and restore no cache.
      - uses: https://github.com/actions/setup-go@v6
        with:
          go-version: "stable"
          cache: false
      - uses: https://github.com/ACTION_OWNER/andon@ACTION_REF
        id: andon
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          github_token: ${{ secrets.ANDON_TOKEN }}
          issue: ${{ github.event.inputs.issue }}
