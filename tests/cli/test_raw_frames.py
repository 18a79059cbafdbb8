"""Files and pipes of raw frames."""

import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from harness import BINARY, TIMEOUT_SECONDS, files_in, jetpeg, read, write
from PIL import Image

SIZE = ("--raw-size", "13x7")


def frames(count):
    return np.random.default_rng(count).integers(0, 256, (count, 7, 13, 3), np.uint8)


@pytest.mark.parametrize("count", [1, 64, 300])
def test_every_frame_of_a_file_or_a_pipe_comes_out_in_order(device, count):
    film = frames(count)
    flags = (*SIZE, "--crop", "9x4+2+1", "--device", device)
    done = jetpeg("convert", write("in.rgb", film.tobytes()), "-o", "out.rgb", *flags)
    assert f"; {count} frame".encode() in done.stderr
    piped = jetpeg("convert", "-", "-o", "-", "--format", "raw", *flags, input=film.tobytes())
    assert read("out.rgb") == piped.stdout == film[:, 1:5, 2:11].tobytes()


def test_a_pipe_is_converted_before_it_ends():
    call = [BINARY, "convert", "-", "-o", "-", "--format", "raw", "--memory", "1", "-q", *SIZE]
    film = frames(4)
    with subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(film.tobytes())
        process.stdin.flush()
        assert process.stdout.read(film[0].size) == film[0].tobytes()
        process.stdin.close()
        assert process.wait(TIMEOUT_SECONDS) == 0


def test_an_interrupted_pipe_leaves_no_file():
    call = [BINARY, "convert", "-", "-o", "out.rgb", "--memory", "1", *SIZE]
    with subprocess.Popen(call, stdin=subprocess.PIPE) as process:
        process.stdin.write(frames(4).tobytes())
        process.stdin.flush()
        while not files_in("."):
            assert process.poll() is None
            time.sleep(0.001)
        process.terminate()
        assert process.wait(TIMEOUT_SECONDS) == -signal.SIGTERM
    assert files_in(".") == []


def test_frames_that_look_like_a_jpeg_are_still_frames():
    write("a.jpg", b"\xff\xd8\xff")
    jetpeg("convert", "a.jpg", "--raw-size", "1x1", "-o", "a.ppm")
    assert read("a.ppm") == b"P6\n1 1\n255\n\xff\xd8\xff"


def test_png_frames_are_numbered_in_a_folder_and_only_one_fits_a_file():
    film = frames(3)
    write("in/a.b.RGB", film.tobytes())
    write("in/notes.txt", b"words")
    jetpeg("convert", "in", "-o", "out", "--format", "png", *SIZE)
    assert files_in("out") == [f"a.b-00000{number}.png" for number in (1, 2, 3)]
    assert np.array_equal([Image.open(f"out/{name}") for name in files_in("out")], film)
    assert b"one frame" in jetpeg("convert", "in/a.b.RGB", "-o", "a.png", *SIZE, status=1).stderr
    assert not Path("a.png").exists()
    jetpeg("convert", "-", "-o", "a.png", *SIZE, input=film[0].tobytes())
    assert read("a.png") == read("out/a.b-000001.png")


@pytest.mark.parametrize("source", ["in.rgb", "-"])
@pytest.mark.parametrize(
    ("length", "cause"),
    [(0, "no frame"), (5, "5 bytes are not a whole number of 13x7"), (27301, "27301 bytes")],
)
def test_a_wrong_length_is_named_and_leaves_no_file(source, length, cause):
    write("in.rgb", bytes(length))
    done = jetpeg("convert", source, "-o", "out.rgb", *SIZE, input=bytes(length), status=1)
    assert cause in done.stderr.decode()
    assert files_in(".") == ["in.rgb"]


@pytest.mark.parametrize("length", [300, 20 << 20])
def test_a_raw_file_without_its_size_asks_for_it(length):
    done = jetpeg("convert", write("in.rgb", bytes(length)), "-o", "a.png", status=1)
    assert b"--raw-size" in done.stderr


def test_an_endless_pipe_stops_when_the_output_is_full():
    assert (
        b"No space left"
        in jetpeg(
            "convert", "/dev/zero", "-o", "/dev/full", "--format", "raw", *SIZE, status=1
        ).stderr
    )
