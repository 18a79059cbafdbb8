#!/bin/bash
# Usage: test-extras.sh BUILD_FOLDER
# Tests the Python package with PyTorch and Ray, and as installed from a wheel and from git.
set -euo pipefail
cd "$(dirname "$0")/.."

extras=$PWD/.deps/extras
install_extras() {
    [[ -e $extras/installed ]] && return
    # conda-forge has PyTorch without CUDA, at a fifth of the size.
    scripts/conda-install.sh "$extras" python=3.12 pip 'pytorch=*=cpu_generic*' 'torchvision=*=cpu*'
    "$extras/bin/python" -m pip install --quiet --no-compile --root-user-action=ignore \
        opencv-python-headless pytest 'ray[data]'
    touch "$extras/installed"
}

# These builds are about packaging. nvcc and the optimiser, which take minutes, made the build folder.
export CMAKE_ARGS=-DJETPEG_CUDA=OFF SKBUILD_CMAKE_BUILD_TYPE=None
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
install_extras &
scripts/build-wheel.sh "$work"
wait $!

# Ray starts dozens of processes, and each would compile its modules again.
unset PYTHONDONTWRITEBYTECODE
JETPEG_TEST_INSTALL="$(echo "$work"/*.whl) git+file://$PWD"
export JETPEG_TEST_INSTALL PYTHONPATH=$PWD/$1/python
"$extras/bin/python" -m pytest tests/python/test_{installed,ray,torch}.py | tee "$work/log"
if grep --quiet '^SKIPPED' "$work/log"; then
    echo "With everything installed, no test may skip" >&2
    exit 1
fi
