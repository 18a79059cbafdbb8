#!/bin/bash
# Usage: check_older_libjpeg.sh BUILD_FOLDER
# A build for libjpeg-turbo 3 works in a process that has loaded 2.1 under the same name, as Ubuntu's
# libraries do, and says why it then lacks 12 bits. Needs a conda client.
set -euxo pipefail
jetpeg=$(realpath "$1")/jetpeg
cd "$(dirname "$0")/.."
deps=$PWD/.deps
[[ -d $deps/older-libjpeg ]] || scripts/conda-install.sh "$deps/older-libjpeg" 'libjpeg-turbo=2.1'
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

with_older() {
    LD_BIND_NOW=1 LD_PRELOAD=$deps/older-libjpeg/lib/libjpeg.so.8 "$jetpeg" "$@"
}

"${jetpeg%/*}/make_samples" .
with_older devices | grep 'older than 3'
for route in cpu hybrid; do
    device=${route/hybrid/opencl}
    "$jetpeg" convert icon.jpg -o new.jpg --progressive --device cpu --overwrite
    with_older convert icon.jpg -o old.jpg --progressive --device "$device" --route $route --overwrite
    cmp new.jpg old.jpg
done

"$jetpeg" convert icon.jpg -o icon.ppm
"$deps/libjpeg-turbo/bin/cjpeg" -precision 12 -outfile deep.jpg icon.ppm
"$jetpeg" check deep.jpg --device cpu
if with_older check deep.jpg --device cpu >said.txt 2>&1; then exit 1; fi
grep 'has loaded an older one' said.txt
