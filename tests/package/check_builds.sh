#!/bin/bash
# Usage: check_builds.sh BUILD_FOLDER
# Builds jetpeg inside another project, with link-time optimisation and the system's libjpeg, and
# links that copy's archive by pkg-config's flags. Each program must give the build folder's pixels.
set -euxo pipefail

build=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cmake -S "$here/parent" -B . -G Ninja -DJETPEG_CUDA=OFF -DCMAKE_C_FLAGS=-flto
cmake --build .
cmake --install . --prefix prefix
read -ra flags <<<"$(PKG_CONFIG_PATH=$(echo prefix/lib*/pkgconfig) pkg-config --static --cflags --libs jetpeg)"
cc "$here/../../examples/decode.c" "${flags[@]/#-ljetpeg/-l:libjetpeg.a}" -o by_pkg_config

"$build/make_samples" .
"$build/jetpeg" convert icon.jpg -o expected.ppm
for program in with_jetpeg with_jetpeg_static by_pkg_config; do
    rm -f icon.jpg.ppm
    OCL_ICD_VENDORS=$scratch "./$program" icon.jpg
    cmp icon.jpg.ppm expected.ppm
done
