#!/usr/bin/env bash
# Decides which of GitHub's services this run uses, as outputs for action.yml:
# restore and save for the cache, and artifact, the name to upload the logs under.
set -euo pipefail

output() { echo "$1" >>"$GITHUB_OUTPUT"; }

asked=$(echo "${UPLOAD_LOGS:-auto}" | tr '[:upper:]' '[:lower:]')
case $asked in
true | false) upload=$asked ;;
auto) upload=$PRIVATE ;;
*)
	echo "::error::The upload_logs input must be auto, true or false."
	exit 2
	;;
esac

# Gitea, act and GitHub Enterprise Server cannot be counted on to run GitHub's
# actions for these, or to keep one branch's cache from another's.
if [[ -n ${ACT-} || ($GITHUB_SERVER_URL != https://github.com && $GITHUB_SERVER_URL != https://*.ghe.com) ]]; then
	[ "$asked" != true ] || echo "::warning::Andon cannot upload logs from this runner. Add a step that uploads the folder in its logs output."
	exit 0
fi

# A matrix's jobs share a name, and a job may use the Action twice.
if [ "$upload" = true ]; then
	output "artifact=andon-logs-$GITHUB_JOB-$GITHUB_RUN_ATTEMPT-$(od -An -N6 -tx1 /dev/urandom | tr -d ' ')"
fi

# A run writes only the cache of its own ref, and reads that one first. CI on an
# agent's work can therefore plant an entry for its branch or pull request, but not
# for the default branch. Restoring one can overwrite any file, so checking it
# afterwards would be too late: only the default branch's runs restore at all.
if [[ -n $BUILD_KEY && ($GITHUB_EVENT_NAME == schedule || $GITHUB_REF == "refs/heads/$DEFAULT_BRANCH") ]]; then
	case $GITHUB_EVENT_NAME in
	schedule | workflow_dispatch | push) output restore=true && output save=true ;;
	# GitHub lets these read the cache and not write it.
	issues | issue_comment | workflow_run) output restore=true ;;
	esac
fi
