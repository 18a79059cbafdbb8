#!/bin/bash
# Usage: test-extras.sh BUILD_FOLDER [models]
# Tests the wheel on mocks of NVIDIA's drivers, and the Python package with PyTorch, Ray and aiohttp,
# and as installed from the wheel and from git. With `models`, tests it with published models and
# trainers instead.
set -euo pipefail
cd "$(dirname "$0")/.."

extras=$PWD/.deps/extras
from_pip=(aiohttp matplotlib opencv-python-headless pytest 'ray[data]'
    accelerate datasets lightning timm transformers webdataset)

# The file `installed` lists what pip gave, so that a folder that lacks a package catches up.
install_extras() {
    if [[ ! -e $extras/installed ]]; then
        # conda-forge has PyTorch without CUDA, at a fifth of the size.
        scripts/conda-install.sh "$extras" python=3.12 pip 'pytorch=*=cpu_generic*' 'torchvision=*=cpu*'
    elif [[ $(<"$extras/installed") == "${from_pip[*]}" ]]; then
        return
    fi
    # Held to conda's PyTorch, pip cannot bring in one with CUDA.
    "$extras/bin/python" -m pip list --format=freeze | grep -E '^torch(vision)?==' >"$extras/held"
    "$extras/bin/python" -m pip install --quiet --no-compile --root-user-action=ignore \
        --constraint "$extras/held" "${from_pip[@]}"
    echo "${from_pip[*]}" >"$extras/installed"
}

if [[ ${2:-} == models ]]; then
    install_extras
    JETPEG_TEST_MODELS=1 JETPEG_TEST_DEVICES=cpu PYTHONPATH=$PWD/$1/python \
        exec "$extras/bin/python" -m pytest tests/python/test_real_models.py
fi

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
    'importorskip|JETPEG_TEST_INSTALL' tests/python/test_*.py)
"$extras/bin/python" -m pytest "${files[@]}" | tee "$work/log"
if grep '^SKIPPED' "$work/log" | grep --invert-match 'no device of the kind cuda'; then
    echo "With everything installed, a test may skip only for want of a GPU" >&2
    exit 1
fi
