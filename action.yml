name: Andon
description: Turns an issue into a verified, reviewed pull request with coding agents
branding:
  icon: git-pull-request
  color: yellow

inputs:
  anthropic_api_key:
    description: An Anthropic API key, for Claude Code.
  claude_code_oauth_token:
    description: A token from `claude setup-token`, in place of anthropic_api_key.
  openai_api_key:
    description: An OpenAI API key, for Codex.
  copilot_token:
    description: A user's token that may assign issues to Copilot.
  github_token:
    description: The token that Andon acts with when it is given no App.
    default: ${{ github.token }}
  github_app_token:
    description: A ready-made token to act with. It wins over the App's key and github_token.
  github_app_client_id:
    description: The client ID of the GitHub App to act as.
  github_app_private_key:
    description: That App's private key, from which Andon makes and renews its tokens.
  github_app_review_token:
    description: A second identity's token. With it, reviews approve or request changes.
  github_app_review_client_id:
    description: The client ID of a second App to review as, in place of that token.
  github_app_review_private_key:
    description: The second App's private key.
  push_token:
    description: A token for pushes, such as one that may change workflows. Beside the default token it also opens pull requests, so that their CI starts.
  ssh_signing_key:
    description: An SSH private key, without a passphrase, to sign commits with.
  commit_author:
    description: Who Andon's commits are by, as `Name <email>`.
  project_token:
    description: A token that can reach the GitHub project, which the default token cannot.
  config:
    description: YAML, or the path of a YAML file, that overrides .andon/config.yml key by key.
  wake:
    description: YAML with the repository's trigger.label, trigger.on_comment and review.others, which tell whether an event needs anything. It overrides nothing.
  issue:
    description: An issue to advance, whatever the event. Under workflow_dispatch it is also started.
  mode:
    description: execute, or resolve to do all that needs no agent and only name the stage that is due.
    default: execute
  stages:
    description: The stages that this job may run, such as "triage, spec, plan". Empty means all.
  upload_logs:
    description: Whether to keep the run's redacted logs and transcripts as an artifact. true, false, or auto for private repositories only.
    default: auto

outputs:
  stage:
    description: The last stage that this run ran (triage, spec, plan, implement, verify or review), or none.
    value: ${{ steps.andon.outputs.stage }}
  due:
    description: The stages that are due and were left to another job by mode or stages, with commas between.
    value: ${{ steps.andon.outputs.due }}
  executed:
    description: true if this run changed anything.
    value: ${{ steps.andon.outputs.executed }}
  result:
    description: success, blocked (halted for a person), skipped (nothing to do) or error.
    value: ${{ steps.andon.outputs.result }}
  state:
    description: The issue's state after the run, such as review-approved.
    value: ${{ steps.andon.outputs.state }}
  issue:
    description: The number of the issue that the run was about, if any.
    value: ${{ steps.andon.outputs.issue }}
  pr_number:
    description: The number of that issue's pull request, if it has one.
    value: ${{ steps.andon.outputs.pr_number }}
  cost_usd:
    description: What this run spent on models, in US dollars.
    value: ${{ steps.andon.outputs.cost_usd }}
  duration_seconds:
    description: How long Andon ran, in whole seconds.
    value: ${{ steps.andon.outputs.duration_seconds }}
  logs:
    description: A folder with the run's redacted logs and transcripts, or empty if nothing ran.
    value: ${{ steps.andon.outputs.logs }}

runs:
  using: composite
  steps:
    # Only the step that runs Andon is given the secret inputs. Every step inherits
    # the workflow's env, which install.sh keeps from curl and go.
    - name: Download Andon
      id: download
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" download
    - name: Choose the cache and the upload
      id: services
      shell: bash
      env:
        BUILD_KEY: ${{ steps.download.outputs.build_key }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        PRIVATE: ${{ github.event.repository.private }}
        UPLOAD_LOGS: ${{ inputs.upload_logs }}
      run: bash "$GITHUB_ACTION_PATH/action/services.sh"
    # A runner fetches every action that is named here, whatever its `if`, and fails
    # the job if it cannot. One in the workspace is read only when its step runs.
    - name: Put the Action's parts in the workspace
      id: parts
      if: steps.services.outputs.restore || steps.services.outputs.artifact
      shell: bash
      run: cd "$GITHUB_WORKSPACE" && rm -rf .andon-action && cp -R "$GITHUB_ACTION_PATH/action" .andon-action
    - name: Restore the build
      if: steps.services.outputs.restore
      continue-on-error: true
      uses: ./.andon-action/cache
      with:
        do: restore
        key: ${{ steps.download.outputs.build_key }}
    - name: Build Andon
      id: build
      if: steps.download.outputs.build_key
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" build
    # Before any agent has run on this machine.
    - name: Save the build
      if: steps.services.outputs.save && steps.build.outputs.built
      continue-on-error: true
      uses: ./.andon-action/cache
      with:
        do: save
        key: ${{ steps.download.outputs.build_key }}
    - name: Run Andon
      id: andon
      shell: bash
      env:
        INPUT_ANTHROPIC_API_KEY: ${{ inputs.anthropic_api_key }}
        INPUT_CLAUDE_CODE_OAUTH_TOKEN: ${{ inputs.claude_code_oauth_token }}
        INPUT_OPENAI_API_KEY: ${{ inputs.openai_api_key }}
        INPUT_COPILOT_TOKEN: ${{ inputs.copilot_token }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github_token }}
        INPUT_GITHUB_APP_TOKEN: ${{ inputs.github_app_token }}
        INPUT_GITHUB_APP_CLIENT_ID: ${{ inputs.github_app_client_id }}
        INPUT_GITHUB_APP_PRIVATE_KEY: ${{ inputs.github_app_private_key }}
        INPUT_GITHUB_APP_REVIEW_TOKEN: ${{ inputs.github_app_review_token }}
        INPUT_GITHUB_APP_REVIEW_CLIENT_ID: ${{ inputs.github_app_review_client_id }}
        INPUT_GITHUB_APP_REVIEW_PRIVATE_KEY: ${{ inputs.github_app_review_private_key }}
        INPUT_PUSH_TOKEN: ${{ inputs.push_token }}
        INPUT_SSH_SIGNING_KEY: ${{ inputs.ssh_signing_key }}
        INPUT_COMMIT_AUTHOR: ${{ inputs.commit_author }}
        INPUT_PROJECT_TOKEN: ${{ inputs.project_token }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_WAKE: ${{ inputs.wake }}
        INPUT_ISSUE: ${{ inputs.issue }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_STAGES: ${{ inputs.stages }}
        # An App's token looks just like the job's own, which can do less.
        ANDON_GIVEN_TOKEN: ${{ inputs.github_token != github.token }}
      # exec lets a cancelled job's signal reach Andon, which then saves the work.
      run: exec "$RUNNER_TEMP/andon-bin/andon" action
    # A full artifact store must not fail a run that did its work.
    - name: Upload the logs
      if: always() && steps.services.outputs.artifact && steps.andon.outputs.logs
      continue-on-error: true
      uses: ./.andon-action/upload
      with:
        name: ${{ steps.services.outputs.artifact }}
        path: ${{ steps.andon.outputs.logs }}
    - name: Leave the workspace as it was
      if: always() && steps.parts.outcome == 'success'
      shell: bash
      run: rm -rf "$GITHUB_WORKSPACE/.andon-action"
