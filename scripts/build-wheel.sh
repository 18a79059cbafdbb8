#!/bin/bash
# Usage: build-wheel.sh [FOLDER [PIP_OPTION]...]
# Builds a wheel that carries libjpeg-turbo 3 and libpng, into FOLDER (default: dist).
set -euo pipefail
folder=$(realpath --canonicalize-missing "${1:-dist}")
cd "$(dirname "$0")/.."

scripts/install-build-needs.sh
turbo=$PWD/.deps/libjpeg-turbo
if [[ ! -e $turbo/lib/libjpeg.so ]]; then
    echo "The wheel needs libjpeg-turbo 3: put micromamba, mamba or conda on the path" >&2
    exit 1
fi
tools=$PWD/.deps/wheel-tools
if [[ ! -e $tools/bin/auditwheel ]]; then
    scripts/apt-install.sh python3-venv
    python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet auditwheel patchelf scikit-build-core
fi
export PATH=$tools/bin:$PATH

work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$work" \
    --config-settings=cmake.define.CMAKE_PREFIX_PATH="$turbo" \
    --config-settings=cmake.define.JETPEG_BUNDLED_LICENSES="$turbo/share/doc/libjpeg-turbo" "${@:2}" .

# auditwheel adds the libraries that the command needs.
auditwheel repair --wheel-dir "$work/repaired" "$work"/*.whl
if (($(stat --format=%s "$work"/repaired/*.whl) >= 15000000)); then
    echo "The wheel is over its limit of 15 MB" >&2
    exit 1
fi
mkdir -p "$folder"
mv --verbose "$work"/repaired/*.whl "$folder"
