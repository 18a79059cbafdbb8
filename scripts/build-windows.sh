#!/bin/bash
# Usage: build-windows.sh [CMAKE_OPTION]...
# Cross-builds the library and the command line for Windows into dist/windows, with the codecs' DLLs
# from conda-forge. It has CUDA if nvcc is found.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/apt-install.sh gcc-mingw-w64-x86-64-posix cmake ninja-build opencl-c-headers
packages=$PWD/.deps/windows
if [[ ! -d $packages/Library/include/CL ]]; then
    CONDA_OVERRIDE_WIN=10 CONDA_SUBDIR=win-64 scripts/conda-install.sh "$packages" \
        'libjpeg-turbo>=3.1,<4' libpng zlib libwebp-base lcms2
    scripts/copy-licenses.sh "$packages" libjpeg-turbo libpng libzlib libwebp-base lcms2 vc14_runtime
    cp --recursive /usr/include/CL "$packages/Library/include"
fi
[[ -e .deps/cuda/bin/nvcc ]] && export CUDACXX=${CUDACXX:-$PWD/.deps/cuda/bin/nvcc}

CC=x86_64-w64-mingw32-gcc-posix cmake -B build-windows -G Ninja -DCMAKE_SYSTEM_NAME=Windows \
    -DCMAKE_FIND_ROOT_PATH="$packages/Library" \
    -DCMAKE_PREFIX_PATH=/ -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY}=ONLY "$@"
cmake --build build-windows
cmake --install build-windows --strip --prefix dist/windows
cp "$packages"/Library/bin/{jpeg8,libpng16,zlib,libwebp,libwebpdemux,libwebpmux,libsharpyuv,lcms2}.dll \
    "$packages/Library/bin/vcruntime140.dll" dist/windows/bin
cp --recursive "$packages/licenses" dist/windows
