#!/bin/bash
# Usage: conda-install.sh FOLDER PACKAGE...
# Installs conda-forge packages into a new folder, if this machine has a conda client.
set -euo pipefail

folder=$(realpath --canonicalize-missing "$1")
shift
if ! client=$(type -P micromamba || type -P mamba || type -P conda); then
    echo "No conda client, so the system's version serves instead of $*"
    exit
fi
"$client" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@"
