#!/bin/bash
# Usage: run.sh BUILD_FOLDER SECONDS [TARGET...]
# Fuzzes each target for that long. Its corpus, and any input that fails, stay in the build folder.
set -euo pipefail

build=$1 seconds=$2
shift 2
(($#)) || set -- markers exif xmp iptc metadata pnm splitter

for target; do
    cmake --build "$build" --target make_seeds "fuzz_$target"
    mkdir -p "$build/corpus/$target"
    "$build/make_seeds" "$target" "$build/corpus/$target"
    "$build/fuzz_$target" "$build/corpus/$target" -max_total_time="$seconds" -timeout=10 \
        -artifact_prefix="$build/$target-" -print_final_stats=1
done
