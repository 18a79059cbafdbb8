#!/bin/bash
# Usage: check_exports.sh HEADER SHARED_LIBRARY STATIC_LIBRARY
# Each library exports the functions that the header declares, and nothing else.
set -euo pipefail

declared=$(grep '^JP_API' "$1" | grep -o 'jp_[a-z0-9_]*(' | tr -d '(' | sort)

compare() {
    nm --defined-only --format=just-symbols "$@" | sort |
        diff --unified --label declared --label "$2" <(echo "$declared") -
}

compare --dynamic "$2"
compare --extern-only "$3"
