#!/usr/bin/env bash
# Sets the recording against the budgets, writes the summary, and updates the baseline.
# shellcheck source=action/common.sh
. "$(dirname "$0")/common.sh"

say() {
    printf '%s\n\n' "$1" | tee -a "$GITHUB_STEP_SUMMARY"
}

declare -a budgets baseline=()
load budgets
recorded=4 # as for a device that cannot be reached: the emulator may never have started
[ ! -f "$state/recorded" ] || recorded=$(<"$state/recorded")
is_default_branch=false
[[ $GITHUB_REF != "refs/heads/$DEFAULT_BRANCH" || $GITHUB_EVENT_NAME == pull_request* ]] ||
    is_default_branch=true

# What was merged is accepted, so the default branch is compared only with itself.
if $is_default_branch; then
    baseline=(--baseline "$results/run.db")
elif [ -f "$kept/baseline.db" ]; then
    baseline=(--baseline "$kept/baseline.db")
fi

status=0
heaplapse check "$results/run.db" "${baseline[@]}" --junit "$results/budgets.xml" \
    --markdown "$GITHUB_STEP_SUMMARY" --history "$kept/history.db" --label "${GITHUB_SHA:0:12}" \
    "${budgets[@]}" || status=$?

case $recorded in
0 | 5) ;; # check sees for itself what was lost
6)
    status=6
    say "**The command failed.** Its output is in the log."
    ;;
*)
    status=$recorded
    say "**The recording failed,** with exit code $recorded. The log has the cause."
    ;;
esac

if [ ${#baseline[@]} -eq 0 ]; then
    say "There is no baseline to compare with. The first run that passes on the default branch makes one."
elif ! $is_default_branch && [ -f "$results/run.db" ]; then
    # The page of what changed is an extra: the recording's own page stands if it cannot be made.
    heaplapse report "$results/run.db" "${baseline[@]}" -o "$results/run.html" || true
elif $is_default_branch && [ "$status" -eq 0 ]; then
    cp "$results/run.db" "$kept/baseline.db"
    say "This run is the new baseline."
fi

if $is_default_branch && [ -f "$kept/history.db" ]; then
    set_output keep true
fi
set_output exit-code "$status"
exit "$status"
