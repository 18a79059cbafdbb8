#!/bin/bash
# Builds the wheel for free-threaded Python, and runs the package's tests on it without the GIL.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
scripts/build-wheel.sh "$work" free-threaded
.deps/free-threaded/bin/python -m venv "$work/env"
"$work/env/bin/pip" install --quiet pillow pytest "$work"/*.whl
"$work/env/bin/python" -c 'import sys, jetpeg; assert not sys._is_gil_enabled()'
# Those two need a build folder.
"$work/env/bin/pytest" tests/python --ignore=tests/python/test_{benchmark,manual}.py
