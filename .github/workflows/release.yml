name: Release

on:
  workflow_dispatch:
    inputs:
      version:
        description: The tag to make, such as v1.2.3 or v1.3.0-rc.1
        required: true

permissions:
  contents: read

concurrency: release

jobs:
  # It fails rather than skips, so that a run on the wrong ref is not green.
  branch:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - run: |
          if [ "$GITHUB_REF" != refs/heads/main ]; then
            echo "::error::Releases are made from main, and this run is on $GITHUB_REF. Run the workflow on main."
            exit 1
          fi

  ci:
    needs: branch
    uses: ./.github/workflows/ci.yml

  release:
    needs: [branch, ci]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
    env:
      VERSION: ${{ inputs.version }}
      REPOSITORY: ${{ github.repository }}
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          fetch-depth: 0
          persist-credentials: false
      # Nothing that another run could have written goes into a release.
      - uses: ./.github/actions/setup
        with:
          cache: false
      - run: make release
      - run: make release-check
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          gh auth setup-git
          .ci/publish
