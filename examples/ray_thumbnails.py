#!/usr/bin/env python3
"""Makes a thumbnail of every JPEG file under a folder or a bucket, on Ray.

The output is Parquet, with a row of `path`, `thumbnail` and `error` for each file.
"""

import argparse
from pathlib import Path

import ray

from jetpeg.ray import Thumbnails


def location(text: str) -> str:
    """Ray's workers have working folders of their own."""
    return text if "://" in text else str(Path(text).resolve())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=location, help="a folder or URL that every node can read")
    parser.add_argument("output", type=location, help="one that every node can write")
    parser.add_argument(
        "--address", default="local", help="a cluster's (default: start a local Ray)"
    )
    parser.add_argument("--fit", type=int, default=256, help="the longer side (default: 256)")
    parser.add_argument("--batch-size", type=int, default=64)
    arguments = parser.parse_args()

    ray.init(arguments.address)
    resources = ray.cluster_resources()
    gpus = int(resources.get("GPU", 0))
    # Without GPUs, half the cores decode, and the others read and write.
    actors = gpus or max(1, int(resources["CPU"]) // 2)
    files = ray.data.read_binary_files(arguments.input, include_paths=True)
    thumbnails = files.map_batches(
        Thumbnails,
        fn_constructor_kwargs={"fit": arguments.fit, "quality": 85},
        batch_size=arguments.batch_size,
        compute=ray.data.ActorPoolStrategy(size=actors),
        **({"num_gpus": 1} if gpus else {"num_cpus": 1}),
    )
    thumbnails.write_parquet(arguments.output)


if __name__ == "__main__":
    main()
