#!/usr/bin/env bash
# Splits the inputs into words, and refuses bad ones before an emulator is started.
# shellcheck source=action/common.sh
. "$(dirname "$0")/common.sh"

# save NAME TEXT: quotes and backslashes mean what they do in a shell, and nothing else does.
save() {
    xargs --no-run-if-empty printf '%s\0' <<<"$2" >"$state/$1" ||
        fail "the input '$1' has a quote that is not closed" "Close it, or put a backslash before it."
}

rm -rf "$state" "$results" "$kept"
mkdir -p "$state" "$results" "$kept"
one_line=${INPUT_COMMAND//$'\\\n'/ }
save package "$INPUT_PACKAGE"
save command "$one_line"
save budgets "${INPUT_BUDGETS//$'\\\n'/ }"
save options "${INPUT_OPTIONS//$'\\\n'/ }"

declare -a package command budgets
load package
load command
load budgets
[ ${#package[@]} -eq 1 ] || fail "the input 'package' must be one name" "Such as com.example.app."
[ ${#command[@]} -gt 0 ] || fail "the input 'command' is empty" "Give what runs your tests."
[ ${#budgets[@]} -gt 0 ] || fail "the input 'budgets' is empty" "Leave it out, or give --no-leaks."
use_a_script="No shell reads it. Put the commands in a script, and name that."
[ "$(grep -c '[^[:space:]]' <<<"$one_line")" -eq 1 ] ||
    fail "the input 'command' has several lines" "$use_a_script"
for word in "${command[@]}"; do
    case $word in
    '&&' | '||' | '|' | ';' | '>' | '>>' | '<' | '&' | '2>&1')
        fail "the input 'command' has '$word'" "$use_a_script"
        ;;
    esac
done

# Options are checked before the input, which is not there yet, is opened.
status=0
complaint=$(heaplapse check "$results/run.db" --baseline "$results/run.db" \
    --history "$kept/history.db" "${budgets[@]}" 2>&1) || status=$?
if [ "$status" -eq 2 ]; then
    echo "$complaint" >&2
    exit 2
fi

digest=$(printf '%s\0' "$INPUT_NAME" "${package[0]}" "$INPUT_API_LEVEL" | sha256sum)
set_output kept-key "heaplapse-kept-${digest:0:16}"
set_output kept "$kept"
set_output results "$results"
set_output record "$root/action/record.sh"
