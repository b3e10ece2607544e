#!/usr/bin/env bash
# Installs the release that the action's tag names. If there is none, it gives the cache key of a build.
# shellcheck source=action/common.sh
. "$(dirname "$0")/common.sh"

[ "$(uname -s)" = Linux ] ||
    fail "the action needs a Linux runner" "Use ubuntu-latest, or install heaplapse and run it yourself."
set_output prefix "$prefix"
echo "$prefix/bin" >>"$GITHUB_PATH"

tarball=heaplapse-${ACTION_REF#v}-linux-$(uname -m).tar.gz
release=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF
mkdir -p "$work/download"
cd "$work/download"

if [[ $ACTION_REF =~ ^v[0-9]+\.[0-9]+\.[0-9]+$ ]] &&
    curl -fsSL --retry 3 -O "$release/$tarball" && curl -fsSL --retry 3 -O "$release/SHA256SUMS"; then
    grep -qxF "$(sha256sum "$tarball")" SHA256SUMS ||
        fail "$tarball does not have the release's checksum" \
            "Run the job again. If it stays so, name a commit in place of the tag, which builds from source."
    unpack "$tarball"
else
    cd "$root"
    digest=$(find . \( -name .git -o -name node_modules -o -path './build*' \) -prune -o -type f -print0 |
        LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum)
    set_output build-key "heaplapse-$(uname -m)-$(getconf GNU_LIBC_VERSION | tr ' ' -)-${digest%% *}"
fi
