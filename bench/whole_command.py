"""The row thumbnails/folder, under the flags and the report that version 0.1.0 gave it."""

import argparse
import importlib
import json
import sys
from pathlib import Path

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets")
    parser.add_argument("--count", dest="batch", default="2000")
    parser.add_argument("--runs", dest="repeats", default="3")
    parser.add_argument("--device", dest="devices", default="cpu")
    parser.add_argument("--jetpeg", default="build/jetpeg")
    parser.add_argument("--json", type=Path)
    given = vars(parser.parse_args())
    path, sys.path[0] = given.pop("json"), str(Path(__file__).parents[1])
    bench = importlib.import_module("bench.__main__")
    flags = [f"--{name}={value}" for name, value in given.items()]
    lines = bench.run(bench.parse_options(["thumbnails/folder", *flags])).lines
    if path:
        seconds = {line.side: [line.figure.value] for line in lines if line.figure}
        path.write_text(json.dumps({"files": int(given["batch"]), "seconds": seconds}))
    sys.exit("\n".join(line.trouble for line in lines if line.is_ours and line.trouble) or None)
