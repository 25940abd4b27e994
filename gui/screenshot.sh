#!/bin/sh
# Takes docs/viewer.png again: examples/nan_in_one_lane.py, at the kernel that first gives Inf.
set -eu

husk=$(realpath "${1:?usage: gui/screenshot.sh BUILD_FOLDER}")/recorder/cli/husk
cd "$(dirname "$0")/.."
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
trace=$folder/nan_in_one_lane.husk

"$husk" record -o "$trace" examples/nan_in_one_lane.py >/dev/null
event=$("$husk" show "$trace" | awk '/ kernel .*Inf/ && !found++ { print $1 }')
gui/headless.sh "$husk" view "$trace" --event "$event" --screenshot docs/viewer.png
echo "Saved docs/viewer.png"
