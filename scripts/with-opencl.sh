#!/bin/bash
# Usage: with-opencl.sh intel|rusticl PROGRAM [ARGUMENT]...
# Runs a program with that driver as its only OpenCL platform. Drivers are unpacked into .deps/.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
folder=$root/.deps/opencl-$1

# Debian 12's Mesa is too old, so this takes Debian 13's, with all that it needs.
unpack_mesa() {
    mkdir -p "$folder"/apt/{lists,archives}/partial
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
        "http://deb.debian.org/debian trixie main" >"$folder/apt/sources.list"
    local apt=(apt-get --quiet=2 -oDir::Etc::SourceList="$folder/apt/sources.list"
        -oDir::Etc::SourceParts=- -oDir::State="$folder/apt" -oDir::State::status=/dev/null
        -oDir::Cache="$folder/apt" -oAPT::Sandbox::User="$(id --user --name)")
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends mesa-opencl-icd
    for package in "$folder"/apt/archives/*.deb; do dpkg --extract "$package" "$folder"; done
    ln -s llvm-19/lib "$folder/usr/lib/lib" # where Mesa looks for the headers of a clang that has moved
    rm -rf "$folder/apt"
}

case $1 in
intel)
    [[ -d $folder/etc/OpenCL ]] || "$root/scripts/conda-install.sh" "$folder" intel-opencl-rt
    OCL_ICD_VENDORS=$folder/etc/OpenCL/vendors exec "${@:2}"
    ;;
rusticl)
    "$root/scripts/apt-install.sh" libclc-15 # Mesa looks for it at a fixed path
    [[ -d $folder/etc/OpenCL ]] || unpack_mesa
    libraries=$folder/usr/lib/x86_64-linux-gnu
    RUSTICL_ENABLE=llvmpipe OCL_ICD_VENDORS=$libraries/libRusticlOpenCL.so.1 \
        exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "${@:2}"
    ;;
*)
    echo "The drivers are intel and rusticl" >&2
    exit 2
    ;;
esac
