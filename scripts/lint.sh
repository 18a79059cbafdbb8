#!/bin/bash
# Usage: lint.sh BUILD_FOLDER
# Checks the format of every source file and runs the linters. The folder must be configured.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/apt-install.sh git jq clang-format-14 clang-tidy-14 shellcheck

sources() {
    git ls-files --cached --others --exclude-standard -- "$@"
}

sources '*.c' '*.h' '*.cl' | xargs clang-format-14 --dry-run --Werror
sources '*.sh' .ci/run | xargs shellcheck
.deps/venv/bin/ruff format --check
.deps/venv/bin/ruff check
sources '*.py' ':!tests' | xargs .deps/venv/bin/mypy

# clang-tidy 14 misreads va_list when it is given two commands for one file.
mkdir -p "$1/lint"
jq 'unique_by(.file)' "$1/compile_commands.json" >"$1/lint/compile_commands.json"

# Only the files that this build compiles have their flags, and generated ones are not ours to tidy.
sources '*.c' | grep --line-regexp --fixed-strings \
    --file=<(jq --raw-output --arg root "$PWD/" '.[].file | ltrimstr($root)' "$1/compile_commands.json") |
    xargs --max-procs="$(nproc)" --max-args=1 clang-tidy-14 --quiet -p "$1/lint" 2>&1 |
    sed '/^[0-9]* warnings\? generated\.$/d'
