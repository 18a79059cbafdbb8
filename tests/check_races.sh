#!/bin/bash
# Usage: check_races.sh BUILD_FOLDER
# Runs the kernels in Oclgrind, and fails if it reports a race, an overrun or a wrong API call.
set -euo pipefail

# The `oclgrind` command works by preloading, which a library that opens OpenCL itself bypasses.
# So Oclgrind is made the loader's only driver instead.
OCL_ICD_VENDORS=$(dpkg --listfiles oclgrind | grep 'liboclgrind-rt-icd\.so$')
export OCL_ICD_VENDORS
export OCLGRIND_DATA_RACES=1 OCLGRIND_CHECK_API=1 OCLGRIND_MAX_ERRORS=10
# It cannot run what the optimiser emits, nor what forced inlining leaves behind.
export OCLGRIND_BUILD_OPTIONS='-cl-opt-disable -Dalways_inline=noinline'
# The self-test's images are too large for it.
export JETPEG_SELF_TEST=off JETPEG_TEST_DEVICES=opencl:0 JETPEG_TEST_FILTER='tiny_*'

# A report does not change the program's exit status.
runs_without_reports() {
    local reports
    reports=$(OCLGRIND_LOG=/dev/fd/3 "$1" 3>&1 1>&2) || return
    echo "$reports"
    [[ -z $reports ]]
}

if canary=$(runs_without_reports "$1/racy_kernel") || [[ $canary != *"data race"* ]]; then
    echo "Oclgrind missed a deliberate race" >&2
    exit 1
fi
runs_without_reports "$1/test_decode_tuning"
runs_without_reports "$1/test_decode_cuts"
runs_without_reports "$1/test_resize"
runs_without_reports "$1/test_encode_bytes"
runs_without_reports "$1/test_lossless"
for operation in convert orient threshold views warp; do
    runs_without_reports "$1/test_$operation"
done
