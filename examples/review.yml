# Save beside andon.yml to review other people's pull requests as they are opened. Put
# `review: {others: true}` in .andon/config.yml too, so that the sweep reviews forks,
# whose own workflow runs get no secrets.
# ACTION_OWNER/andon@ACTION_REF is a placeholder for where the Action is published.
name: Andon review

on:
  pull_request:
    types: [opened, ready_for_review, reopened, synchronize, closed]

permissions:
  contents: write
  issues: write
  pull-requests: write
  statuses: write
  checks: read
  actions: read

jobs:
  review:
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository
      && !startsWith(github.event.pull_request.head.ref, 'andon/')
      && !github.event.pull_request.draft
      && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: ACTION_OWNER/andon@ACTION_REF
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          config: "review: {others: true}"
