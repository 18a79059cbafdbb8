"""What jetpeg holds and reads, and what it tells of that: limits, counters and the log."""

import logging
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pictures import assert_same, jpeg_of, own_route, picture, pixels_of, run_python

import jetpeg

MIB = 1 << 20


def held(device):
    stats = jetpeg.stats(device)
    return stats.workspace_bytes + stats.staging_bytes + stats.pool_bytes


@pytest.mark.parametrize(
    "call",
    [
        "info(film, errors='return').kind == 'not-jpeg'",
        "decode(film, device=device, errors='return').kind == 'not-jpeg'",
        "decode(film, device=device, out=pixels, errors='return').kind == 'not-jpeg'",
        "load(film, device=device, resize=8, errors='return')[1][0].kind == 'not-jpeg'",
        "encode(pixels, device=device, metadata_from=film) == jetpeg.encode(pixels, device=device)",
    ],
    ids=["info", "decode", "decode-into-out", "load", "encode"],
)
def test_a_film_that_is_named_like_a_jpeg_is_not_read(device, call):
    Path("film.jpg").write_bytes(b"\0\0\0\x18ftypmp42")
    os.truncate("film.jpg", 600 * MIB)
    code = f"""
        import numpy, jetpeg
        device, film, pixels = "{device}", "film.jpg", numpy.zeros((8, 8, 3), "uint8")
        def bytes_read():
            return int(open("/proc/self/io").read().split()[1])
        jetpeg.load(jetpeg.encode(pixels, device=device), device=device, resize=8)
        before = bytes_read()
        print(jetpeg.{call}, bytes_read() - before < 60 << 20)
    """
    assert run_python(code) == "True True\n"


def test_many_threads_that_load_share_one_budget(kernel_device, configure):
    configure()
    Path("photo.jpg").write_bytes(jpeg_of(picture(500, 375)))
    options = {"resize": 32, "dtype": "uint8"}
    expected, together = jetpeg.load("photo.jpg", device="cpu", **options), threading.Barrier(32)

    def work(_):
        together.wait()
        batch = jetpeg.load(["photo.jpg"] * 24, device=kernel_device, **options)
        return batch, jetpeg.stats(kernel_device)

    with ThreadPoolExecutor(32) as threads:
        batches, amounts = zip(*threads.map(work, range(32)), strict=True)
    assert max(stats.workspace_bytes + stats.pool_bytes for stats in amounts) < 256e6
    assert max(stats.staging_bytes for stats in amounts) < 224 * MIB / 3  # on the host
    assert jetpeg.stats(kernel_device).peak_workspace_bytes < 256 * MIB
    for batch in batches:
        assert_same(batch[-1], expected[0])


def test_a_smaller_budget_gives_a_smaller_workspace(kernel_device, configure):
    files = [jpeg_of(picture(500, 375))] * 64

    def peak(budget):
        configure(memory_budget=budget)
        jetpeg.load(files, device=kernel_device, resize=32)
        return jetpeg.stats(kernel_device).peak_workspace_bytes

    assert peak(8 * MIB) <= 8 * MIB < peak(0)


@pytest.mark.parametrize("named", [True, False])
def test_idle_memory_is_released_and_arrays_stay_valid(device, paths, configure, named):
    configure()
    files = [jpeg_of(picture(500, 375))] * 32
    jetpeg.decode(files, device=device)
    jetpeg.load(files, device=device, resize=32).numpy()
    assert held(device) > 16 * MIB
    jetpeg.release_memory(device if named else None)
    assert held(device) < MIB
    kept = jetpeg.decode(paths[0], device=device)
    jetpeg.release_memory(device if named else None)
    assert_same(kept, pixels_of(paths[0]))


def test_requests_and_routes_are_counted(device, paths, configure):
    configure()
    jetpeg.decode(paths, device=device, route=own_route(device))
    jetpeg.decode(paths[0], device=device, route="cpu")
    stats = jetpeg.stats(device)
    assert (stats.requests, stats.merged_parts) == (2, 0)
    assert stats.parts >= 1
    assert (stats.gpu_images, stats.cpu_images) == ((0, 6) if device == "cpu" else (5, 1))
    assert stats.hybrid_images == stats.hardware_images == 0


def test_stats_can_be_made_from_the_fields_of_the_first_release():
    assert jetpeg.Stats(1, 2, 3, 4, 5, 6, 7).requests == 0


def test_the_log_says_why_a_route_was_passed_over(kernel_device, paths, caplog):
    cut = paths[2].read_bytes()[:-900]
    jetpeg.stats(kernel_device)
    with caplog.at_level(logging.INFO, "jetpeg"):
        jetpeg.decode(paths[2], device=kernel_device)
        assert not caplog.records
        with pytest.warns(jetpeg.ImageWarning):
            jetpeg.decode(cut, device=kernel_device)
    assert {(record.name, record.levelname) for record in caplog.records} == {("jetpeg", "INFO")}
    assert "route" in caplog.text


def test_remembered_options_follow_their_values(paths):
    mean = [0.0, 0.0, 0.0]
    first = jetpeg.load(paths[0], resize=(8, 8), mean=mean, device="cpu").numpy()
    mean[:] = 1, 1, 1
    assert_same(jetpeg.load(paths[0], resize=(8, 8), mean=mean, device="cpu"), first - 1)
    with pytest.raises(ValueError, match=r"resize is 8\.0"):
        jetpeg.load(paths[0], resize=(8.0, 8), mean=mean, device="cpu")
    with pytest.raises(ValueError, match=r"format is \['rgb'\]"):
        jetpeg.decode(paths[0], format=["rgb"])
