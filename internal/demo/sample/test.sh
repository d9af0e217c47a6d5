#!/bin/sh
set -eu
project=$PWD
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

expect() {
	want=$1
	shift
	got=$(sh "$project/count.sh" "$@")
	[ "$got" = "$want" ] || { echo "FAIL: count.sh $*: got $got, want $want"; exit 1; }
}

. "$project/tests/count.sh"
