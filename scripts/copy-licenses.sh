#!/bin/bash
# Usage: copy-licenses.sh CONDA_FOLDER PACKAGE...
# Gathers the licences of packages that were just installed into CONDA_FOLDER/licenses.
set -euo pipefail

mkdir "$1/licenses"
for package in "${@:2}"; do
    source=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$1/conda-meta/$package"-[0-9]*)
    cp --recursive "$source/info/licenses" "$1/licenses/$package"
done
find "$1/" -name README.ijg -path '*/doc/*' -exec cp {} "$1/licenses/libjpeg-turbo" \;
