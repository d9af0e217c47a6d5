#!/bin/sh
# Prints how many lines and words a file has.
set -eu

file=$1
lines=$(($(wc -l <"$file")))
words=$(($(wc -w <"$file")))

echo "$file: $lines lines, $words words"
