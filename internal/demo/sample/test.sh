#!/bin/sh
set -eu
count=$PWD/count.sh
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

expect() {
	want=$1
	shift
	got=$(sh "$count" "$@")
	[ "$got" = "$want" ] || { echo "FAIL: count.sh $*: got $got, want $want"; exit 1; }
}

printf 'one two\nthree\n' >poem.txt
expect 'poem.txt: 2 lines, 3 words' poem.txt
