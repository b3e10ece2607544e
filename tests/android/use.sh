#!/usr/bin/env bash
# Installs the app, and opens a page every second for a minute.
#
# usage: use.sh true|false    (whether it leaks)
set -euo pipefail

app=com.example.leaky
adb install -r "$(dirname "$0")/build/outputs/apk/release/leaky-release.apk"
adb shell am start -W -n "$app/.HomeActivity"
for _ in $(seq 60); do
    adb shell am start -n "$app/.PageActivity" --ez leak "$1" >/dev/null
    sleep 1
done
