#!/bin/bash
# Usage: apt-install.sh PACKAGE...
# Installs those of the Debian packages that are missing, so sudo is asked for only when needed.
set -euo pipefail

if ! command -v apt-get >/dev/null; then
    echo "Not a Debian system: assuming that you have installed the like of $*"
    exit
fi

missing=()
for package in "$@"; do
    status=$(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null || true)
    [[ $status == installed* ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
if ! command -v "${as_root[0]}" >/dev/null; then
    echo "Without root or sudo: assuming that you have installed the like of ${missing[*]}"
    exit
fi
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get update --quiet=2
"${as_root[@]}" apt-get install --quiet=2 --no-install-recommends "${missing[@]}"
