#!/usr/bin/env bash
# Puts Andon on the runner, for action.yml.
#
# A release's commit holds release.txt, with the hashes of its archives and of the
# source that they were built from. So the ref that a workflow names, of whatever
# kind, settles which bytes run, and nothing is taken on the release server's word.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
release=$root/action/release.txt

fail() {
	echo "::error::$*"
	exit 2
}

# A workflow's env may hold any secret, so curl and go get only these.
machine='PATH LD_LIBRARY_PATH HOME TMPDIR SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy'
toolchain='GOROOT GOPATH GOCACHE GOMODCACHE GOTMPDIR GOENV XDG_CACHE_HOME XDG_CONFIG_HOME
	GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOINSECURE GOAUTH NETRC GIT_SSL_CAINFO
	GOENV_ROOT ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR'

# with_only NAMES [NAME=VALUE...] COMMAND... runs a command with no other variable.
with_only() {
	local name kept=(-i)
	for name in $1; do
		[ -z "${!name+set}" ] || kept+=("$name=${!name}")
	done
	/usr/bin/env "${kept[@]}" "${@:2}"
}

# macOS may have only shasum.
sha256=(sha256sum)
command -v sha256sum >/dev/null || sha256=(shasum -a 256)
digest() { "${sha256[@]}" | cut -d' ' -f1; }

source_hash() (
	cd "$root"
	find go.mod go.sum cmd internal -type f -print0 | LC_ALL=C sort -z | xargs -0 "${sha256[@]}" | digest
)

platform() {
	uname -sm | tr 'A-Z ' 'a-z_' | sed -e s/x86_64/amd64/ -e s/aarch64/arm64/
}

recorded() { awk -v name="$1" '$2 == name { print $1 }' "$release"; }

# describe URL CHECKSUMS prints the release.txt for archives that will be at URL.
describe() {
	local source
	source=$(source_hash)
	printf '%s  url\n%s  source\n' "$1" "$source"
	cat "$2"
}

# download installs the release of this very source, or sets the output
# build_key, which names what has to be built instead.
download() {
	local bin=$RUNNER_TEMP/andon-bin archive source url want
	case $(platform) in
	linux_* | darwin_*) ;;
	*) fail "Andon runs on Linux and macOS, and this runner is $(uname -s). Change the job's runs-on." ;;
	esac
	archive=andon_$(platform).tar.gz
	source=$(source_hash)
	rm -rf "$bin"
	mkdir -p "$bin"

	if [ ! -f "$release" ] || [ "$(recorded source)" != "$source" ]; then
		echo "This version of the Action is not a release. Name a release's tag or commit to skip the build."
	elif want=$(recorded "$archive") && [ -z "$want" ]; then
		echo "The release has no $archive."
	elif url=$(recorded url)/$archive && ! with_only "$machine" curl --disable --fail --silent --show-error --location \
		--retry 1 --connect-timeout 10 --speed-time 20 --speed-limit 10000 --output "$bin/$archive" "$url"; then
		echo "::warning::$url could not be downloaded, so Andon is built from the same source."
		rm -f "$bin/$archive"
	elif [ "$(digest <"$bin/$archive")" != "$want" ]; then
		rm "$bin/$archive"
		fail "$url does not have the SHA-256 $want that this version of the Action records. Nothing from it was run. Run the job again, and if it still differs, tell Andon's maintainers."
	else
		tar -xzf "$bin/$archive" -C "$bin" andon
		rm "$bin/$archive"
		echo "Installed $url"
		return
	fi
	echo "build_key=andon-$(platform)-$source" >>"$GITHUB_OUTPUT"
}

# build compiles Andon, unless the cache had it. The runner's Go fetches the
# version in go.mod, and the project's own settings for Go are kept out.
build() {
	local program=$RUNNER_TEMP/andon-bin/andon
	[ ! -x "$program" ] || return 0
	command -v go >/dev/null || fail "Andon has to be built here, and the runner has no Go. Use a release of the Action, or add actions/setup-go before this step."
	with_only "$machine $toolchain" CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off GOFLAGS='-trimpath -buildvcs=false' \
		go build -C "$root" -ldflags='-s -w' -o "$program" ./cmd/andon
	echo "built=true" >>"$GITHUB_OUTPUT"
}

case ${1-} in
describe | download | build) "$@" ;;
*) fail "usage: install.sh download | build | describe URL CHECKSUMS" ;;
esac
