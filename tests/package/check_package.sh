#!/bin/bash
# Usage: check_package.sh BUILD_FOLDER LIBDIR
# Builds the example against an installed copy, through CMake and pkg-config, shared and static.
# Each program must give the pixels of the installed command line.
set -euxo pipefail

build=$1
libdir=$2
here=$(dirname "$(realpath "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Moving the copy shows that it holds no path to itself; its search paths must be relative too.
cmake --install "$build" --prefix "$scratch/staged"
mv staged prefix
readelf --dynamic prefix/bin/jetpeg "prefix/$libdir/libjetpeg.so" >dynamic.txt
[[ $(<dynamic.txt) != *'[/'* && $(<dynamic.txt) != *:/* ]]

cmake -S "$here" -B . -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix"
cmake --build .

export PKG_CONFIG_PATH=$scratch/prefix/$libdir/pkgconfig
read -ra compile <<<"$CC $CFLAGS $(pkg-config --cflags jetpeg)"
read -ra shared <<<"$(pkg-config --libs jetpeg) -Wl,-rpath,$scratch/prefix/$libdir"
read -ra static <<<"$(pkg-config --static --libs jetpeg | sed 's/-ljetpeg/-l:libjetpeg.a/')"
"${compile[@]}" "$here/../../examples/decode.c" "${shared[@]}" -o pkgconfig_shared
"${compile[@]}" "$here/../../examples/decode.c" "${static[@]}" -o pkgconfig_static

"$build/make_samples" .
prefix/bin/jetpeg convert icon.jpg -o expected.ppm --format pnm
for program in {cmake,pkgconfig}_{shared,static}; do
    rm -f icon.jpg.ppm
    "./$program" icon.jpg
    cmp icon.jpg.ppm expected.ppm
done

# A program written for NPP finds its header, the library and, through that, jetpeg.
read -ra npp <<<"$(pkg-config --cflags --libs jetpeg_npp) -Wl,-rpath,$scratch/prefix/$libdir"
echo '#include <npp.h>
int main(void) { int step; Npp8u *rows = nppiMalloc_8u_C1(2, 2, &step); nppiFree(rows); return !rows; }' >npp.c
"${compile[@]}" npp.c "${npp[@]}" -o npp
JETPEG_DEVICE=cpu ./npp

# The installed command finds its libraries, and those find jetpeg. A sanitizer cannot be preloaded.
if [[ $CFLAGS != *sanitize* ]]; then
    "${compile[@]}" -Iprefix/include/jetpeg-compat -DLOOKS_UP "$here/../system/nvjpeg_program.c" -ldl -o nvjpeg
    JETPEG_DEVICE=cpu prefix/bin/jetpeg run ./nvjpeg icon.jpg libnvjpeg.so.12
    tail --bytes="$(stat --format=%s pixels.rgb)" expected.ppm | cmp - pixels.rgb
fi

# Beside a libjpeg of another ABI, the static library names the cause and blames no file.
if [[ -e prefix/$libdir/jetpeg/libjpeg.so.8 && -e $($CC -print-file-name=libjpeg.so.62) ]]; then
    "${compile[@]}" "$here/../../examples/decode.c" -Wl,--no-as-needed -l:libjpeg.so.62 "${static[@]}" -o beside_62
    if ./beside_62 icon.jpg >said.txt 2>&1; then exit 1; fi
    grep 'another libjpeg' said.txt
fi

test -s prefix/share/man/man1/jetpeg.1 -a -s prefix/share/bash-completion/completions/jetpeg
rm "prefix/$libdir"/libjetpeg.so*
./cmake_static icon.jpg
./pkgconfig_static icon.jpg
