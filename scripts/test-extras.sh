#!/bin/bash
# Usage: test-extras.sh BUILD_FOLDER
# Tests the wheel on mocks of NVIDIA's drivers, and the Python package with PyTorch, Ray and aiohttp,
# and as installed from the wheel and from git.
set -euo pipefail
cd "$(dirname "$0")/.."

extras=$PWD/.deps/extras
from_pip=(aiohttp opencv-python-headless pytest 'ray[data]')

# The file `installed` lists what pip gave, so that a folder that lacks a package catches up.
install_extras() {
    if [[ ! -e $extras/installed ]]; then
        # conda-forge has PyTorch without CUDA, at a fifth of the size.
        scripts/conda-install.sh "$extras" python=3.12 pip 'pytorch=*=cpu_generic*' 'torchvision=*=cpu*'
    elif [[ $(<"$extras/installed") == "${from_pip[*]}" ]]; then
        return
    fi
    "$extras/bin/python" -m pip install --quiet --no-compile --root-user-action=ignore "${from_pip[@]}"
    echo "${from_pip[*]}" >"$extras/installed"
}

# These builds are about packaging, and the optimiser takes a minute.
export SKBUILD_CMAKE_BUILD_TYPE=None
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
install_extras &
scripts/build-wheel.sh "$work" abi3
wait $!
JETPEG_TEST_WHEEL=$(echo "$work"/*.whl) .deps/venv/bin/pytest tests/system
export CMAKE_ARGS=-DJETPEG_CUDA=OFF

# Ray starts dozens of processes, and each would compile its modules again.
unset PYTHONDONTWRITEBYTECODE
JETPEG_TEST_INSTALL="$(echo "$work"/*.whl) git+file://$PWD"
export JETPEG_TEST_INSTALL PYTHONPATH=$PWD/$1/python
# This PyTorch could not use a CUDA device that jetpeg finds.
export JETPEG_TEST_DEVICES=${JETPEG_TEST_DEVICES:-cpu}
mapfile -t files < <(grep --files-with-matches --word-regexp --extended-regexp \
    'importorskip|JETPEG_TEST_INSTALL' tests/python/test_*.py bench/tests/test_torch_*.py)
"$extras/bin/python" -m pytest "${files[@]}" | tee "$work/log"
if grep '^SKIPPED' "$work/log" | grep --invert-match 'no device of the kind cuda'; then
    echo "With everything installed, a test may skip only for want of a GPU" >&2
    exit 1
fi
