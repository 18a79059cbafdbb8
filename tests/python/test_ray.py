"""jetpeg.ray, on a cluster of two nodes that the tests start on loopback."""

import os
import runpy
import signal
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pictures import assert_same, file_of, jpeg_of, picture
from PIL import Image

import jetpeg
from jetpeg._devices import context_for

# Ray reads these when it is imported. The second keeps its nodes on loopback.
os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
ray = pytest.importorskip("ray", reason="Ray is not installed")

EXAMPLE = Path(__file__).parents[2] / "examples" / "ray_thumbnails.py"


@pytest.fixture(scope="module")
def cluster():
    from ray.cluster_utils import Cluster

    # A short path, because sockets are made in it.
    with (
        tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home,
        pytest.MonkeyPatch.context() as patch,
    ):
        # Without this file Ray asks the clouds' metadata services where it is, statistics or not.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        patch.setenv("HOME", home)
        patch.setenv("RAY_TMPDIR", home)
        patch.setenv("RAY_worker_niceness", "0")  # or a busy machine starves the workers
        started = Cluster()
        try:
            started.add_node(num_cpus=2, node_ip_address="127.0.0.1", include_dashboard=False)
            started.add_node(num_cpus=2, node_ip_address="127.0.0.1")
            yield started
        finally:
            ray.shutdown()
            started.shutdown()


def ending_once(stage, at, notes):
    """A stage whose first actor to meet the file `at` is killed. Actors note their nodes."""

    class Ending(stage):
        def __init__(self, **options):
            super().__init__(**options)
            (notes / f"node-{ray.get_runtime_context().get_node_id()}").touch()

        def __call__(self, batch):
            deadline = time.monotonic() + 60
            while len(list(notes.glob("node-*"))) < 2 and time.monotonic() < deadline:
                time.sleep(0.1)
            result = super().__call__(batch)
            if at in batch["path"] and not (notes / "ended").exists():
                (notes / "ended").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return result

    return Ending


def test_the_example_writes_every_image_once_though_an_actor_is_ended(
    cluster, tmp_path, monkeypatch
):
    from pyarrow import parquet

    import jetpeg.ray

    photos, output = tmp_path / "photos", tmp_path / "output"
    photos.mkdir()
    kinds = [jpeg_of(picture(160 + 8 * kind, 120, kind)) for kind in range(7)]
    files = {str(photos / f"{number:02}.jpg"): kinds[number % 7] for number in range(40)}
    files[str(photos / "bad.jpg")] = b"not a picture"
    for path, data in files.items():
        Path(path).write_bytes(data)

    stage = ending_once(jetpeg.ray.Thumbnails, str(photos / "25.jpg"), tmp_path)
    monkeypatch.setattr(jetpeg.ray, "Thumbnails", stage)
    options = ["--address", cluster.address, "--fit", "64", "--batch-size", "4"]
    monkeypatch.setattr(sys, "argv", [str(EXAMPLE), "photos", "output", *options])
    ray.shutdown()
    runpy.run_path(str(EXAMPLE), run_name="__main__")

    assert (tmp_path / "ended").exists()
    assert len(list(tmp_path.glob("node-*"))) == 2
    rows = parquet.read_table(output).to_pylist()
    assert sorted(row["path"] for row in rows) == sorted(files)
    small = jetpeg.resize(jetpeg.decode(kinds, device="cpu"), fit=64)
    thumbnails = dict(zip(kinds, jetpeg.encode(small, quality=85), strict=True))
    for row in rows:
        assert row["thumbnail"] == thumbnails.get(files[row["path"]], b"")
        assert bool(row["error"]) == row["path"].endswith("bad.jpg")


def test_load_gives_model_input_and_a_reason_for_a_bad_row(cluster, paths):
    from jetpeg.ray import Load

    ray.init(cluster.address, ignore_reinit_error=True)
    sources = [str(paths[0]), "/absent.jpg", None]
    rows = ray.data.from_items(
        [{"id": id, "file": s} for id, s in enumerate(sources)], override_num_blocks=1
    )
    steps = {"resize": 32, "crop": 24, "mean": 0.5}
    loaded = rows.map_batches(
        Load,
        fn_constructor_kwargs={"column": "file", **steps},
        batch_size=3,
        compute=ray.data.ActorPoolStrategy(size=1),
    )
    good, absent, null = loaded.take_all()
    assert (good["id"], good["error"]) == (0, "")
    assert_same(good["image"], jetpeg.load(paths[0], device="cpu", **steps)[0])
    assert "No such file" in absent["error"]
    assert "empty" in null["error"]
    assert not np.any(absent["image"])


def test_process_gives_a_processors_keys_as_columns(cluster, paths):
    transformers = pytest.importorskip("transformers", reason="transformers is not installed")
    from jetpeg.ray import Process

    ray.init(cluster.address, ignore_reinit_error=True)
    processor, sources = transformers.Qwen2VLImageProcessorPil(), [*map(str, paths[1:3]), None]
    rows = ray.data.from_items([{"bytes": source} for source in sources], override_num_blocks=1)
    one = ray.data.ActorPoolStrategy(size=1)
    *good, null = rows.map_batches(
        Process, fn_constructor_args=[processor], batch_size=3, compute=one
    ).take_all()
    for row, source in zip(good, sources[:2], strict=True):
        expected = processor(source)
        assert_same(row["pixel_values"], expected["pixel_values"])
        assert_same(row["image_grid_thw"], expected["image_grid_thw"][0])
    assert null["error"]
    assert not np.any(null["pixel_values"])


def test_an_actor_whose_gpu_cuda_cannot_use_works_on_the_cpu(paths, monkeypatch):
    from jetpeg.ray import Load

    monkeypatch.setattr("jetpeg.ray.context_for", lambda _: context_for("cuda:99"))
    actor = SimpleNamespace(get_assigned_resources=lambda: {"GPU": 1.0})
    monkeypatch.setattr(ray, "get_runtime_context", lambda: actor)
    with pytest.warns(RuntimeWarning, match="passed over the actor's GPU for the CPU: no device"):
        stage = Load(resize=(8, 8))
    loaded = stage({"bytes": np.array([paths[0].read_bytes()], object)})
    assert_same(loaded["image"], jetpeg.load([paths[0]], device="cpu", resize=(8, 8)))


def test_the_stages_read_other_formats_and_name_a_bad_row(monkeypatch, configure):
    from jetpeg.ray import Load, Thumbnails, WebThumbnails

    actor = SimpleNamespace(get_assigned_resources=dict)
    monkeypatch.setattr(ray, "get_runtime_context", lambda: actor)
    files = [file_of(Image.fromarray(picture(40, 20)), kind) for kind in ("PNG", "BMP")]
    batch = {"bytes": np.array([*files, b"junk"], object)}
    for stage in (Load(resize=8), Thumbnails(8), WebThumbnails(8, format="webp")):
        rows = stage(batch)
        assert [bool(reason) for reason in rows["error"]] == [False, False, True]
    assert list(rows["thumbnail"]) == [
        *jetpeg.thumbnail(files, 8, format="webp", device="cpu"),
        b"",
    ]
