#!/bin/bash
# Usage: run.sh BUILD_FOLDER PYTEST [ARGUMENT...]
# Runs the Python tests of this folder.
set -euo pipefail

JETPEG_BUILD=$(realpath "$1")
export JETPEG_BUILD
shift

# Python loads the library, so a sanitizer's runtime must be there first. Python itself leaks.
sanitizer=$(ldd "$JETPEG_BUILD/libjetpeg_npp.so" | awk '/lib[at]san/ { print $3 }')
if [[ $sanitizer ]]; then export LD_PRELOAD="$sanitizer libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0; fi
exec "$@" "$(dirname "$0")"
