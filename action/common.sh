# What the action's steps share. Each step is a process of its own, so they meet in files.
# shellcheck shell=bash disable=SC2034
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$RUNNER_TEMP/heaplapse
prefix=$work/prefix # the installed program
state=$work/state   # the inputs as lists of words, and how the recording ended
results=$work/results
kept=$work/kept # the baseline and the history, in GitHub's cache between runs
PATH=$prefix/bin:$PATH

fail() {
    echo "error: $1" >&2
    echo "  $2" >&2
    exit 2
}

set_output() {
    echo "$1=$2" >>"$GITHUB_OUTPUT"
}

# load NAME: reads an input's words into the array of that name.
load() {
    mapfile -d '' "$1" <"$state/$1"
}

unpack() {
    rm -rf "$prefix"
    mkdir -p "$prefix"
    tar -xzf "$1" -C "$prefix" --strip-components=1
}
