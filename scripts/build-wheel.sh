#!/bin/bash
# Usage: build-wheel.sh [FOLDER [abi3|free-threaded]...]
# Builds manylinux_2_28 wheels with CUDA 12 into FOLDER (default: dist), by default both kinds.
# The compilers and the libraries that the wheels carry are conda-forge's, and go into .deps/.
set -euo pipefail
folder=$(realpath --canonicalize-missing "${1:-dist}")
kinds=("${@:2}")
((${#kinds[@]})) || kinds=(abi3 free-threaded)
cd "$(dirname "$0")/.."

if [[ ! $(type -P micromamba mamba conda) ]]; then
    echo "Building a wheel needs micromamba, mamba or conda on the path" >&2
    exit 1
fi

tools=$PWD/.deps/manylinux
carried=(libjpeg-turbo libpng libzlib libwebp-base lcms2)

install_tools() {
    scripts/install-build-needs.sh
    scripts/apt-install.sh g++
    [[ -e .deps/cuda/bin/nvcc ]] || scripts/conda-install.sh .deps/cuda cuda-nvcc-impl=12.9
    [[ -e $tools/licenses ]] && return
    scripts/conda-install.sh "$tools" gcc_impl_linux-64=14 sysroot_linux-64=2.28 python=3.11 pip \
        opencl-headers cuda-nvtx-dev=12.9 zlib 'libjpeg-turbo>=3.1,<4' "${carried[@]}"
    "$tools/bin/pip" install --quiet --root-user-action=ignore auditwheel patchelf
    # One copy for every Python: it empties a build folder that another copy has used.
    "$tools/bin/pip" install --quiet --root-user-action=ignore --target "$tools/backend" scikit-build-core
    # This compiler would write its own folder into the search path of all that it links.
    sed -i 's/%{!static:-rpath [^}]*}//' "$tools"/lib/gcc/*/*/specs
    scripts/copy-licenses.sh "$tools" "${carried[@]}"
}

python_for() {
    case $1 in
    abi3) python=$tools/bin/python ;;
    free-threaded)
        python=$PWD/.deps/free-threaded/bin/python
        [[ -e $python ]] || scripts/conda-install.sh .deps/free-threaded python-freethreading=3.14 pip
        ;;
    *) echo "The kinds of wheel are abi3 and free-threaded" >&2 && exit 2 ;;
    esac
}

# The kinds share a build folder, so that the kernels are compiled once.
build() {
    local settings=(build-dir=build-wheel cmake.define.CMAKE_PREFIX_PATH="$tools"
        cmake.define.CMAKE_C_COMPILER="$tools/bin/x86_64-conda-linux-gnu-gcc"
        cmake.define.CMAKE_BUILD_RPATH="$tools/lib"
        cmake.define.CMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link=$tools/lib"
        cmake.define.NVTX_INCLUDE_DIR="$tools/targets/x86_64-linux/include"
        cmake.define.JETPEG_NVCC="$PWD/.deps/cuda/bin/nvcc"
        cmake.define.JETPEG_BUNDLED_LICENSES="$tools/licenses")
    [[ ! -e build-wheel/CMakeCache.txt ]] || sed -i '/^\(\/\/.*\|_\?Python.*\)$/d' build-wheel/CMakeCache.txt
    PYTHONPATH=$tools/backend "$python" -m pip wheel --quiet --no-deps --no-build-isolation \
        --wheel-dir "$work/built" "${settings[@]/#/--config-settings=}" .
    # auditwheel adds the libraries, and refuses any that needs a newer glibc.
    LD_LIBRARY_PATH=$tools/lib auditwheel repair --plat manylinux_2_28_x86_64 --only-plat \
        --wheel-dir "$work" "$work"/built/*.whl
    rm "$work"/built/*.whl
    if (($(stat --format=%s "$work"/*.whl) >= 15000000)); then
        echo "The wheel is over its limit of 15 MB" >&2
        exit 1
    fi
    mv --verbose "$work"/*.whl "$folder"
}

install_tools
export PATH=$tools/bin:$PATH
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
mkdir -p "$folder"
for kind in "${kinds[@]}"; do
    python_for "$kind"
    build
done
