#!/usr/bin/env bash
# Records while the command runs. The exit code is left in a file, since the emulator's step would lose it.
# shellcheck source=action/common.sh
. "$(dirname "$0")/common.sh"

declare -a package command options
load package
load command
load options

status=0
heaplapse record --package "${package[0]}" -o "$results/run.pftrace" "${options[@]}" \
    -- "${command[@]}" || status=$?
echo "$status" >"$state/recorded"
