#!/usr/bin/env bash
# Builds the portable program, which a later job can take from the cache with no libraries.
# shellcheck source=action/common.sh
. "$(dirname "$0")/common.sh"

"$root/scripts/package" --portable "$work/build"
unpack "$work"/build/packages/heaplapse-*.tar.gz
