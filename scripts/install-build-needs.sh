#!/bin/bash
# Installs what `make` needs: Debian packages, and libjpeg-turbo 3 into .deps/.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/apt-install.sh gcc libc6-dev cmake ninja-build pkg-config libjpeg-dev libpng-dev \
    libwebp-dev libheif-dev liblcms2-dev libcmocka-dev opencl-c-headers ocl-icd-libopencl1 \
    python3-dev patchelf
[[ -e .deps/libjpeg-turbo/lib/libjpeg.so ]] ||
    scripts/conda-install.sh .deps/libjpeg-turbo 'libjpeg-turbo>=3.1,<4'
