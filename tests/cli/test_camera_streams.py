"""Streams of JPEG frames, and raw frames of YUV, beside ffmpeg's own."""

import os
import subprocess

import numpy as np
import pytest
from containers import segment, with_segments, xmp_of
from harness import (
    BINARY,
    TIMEOUT_SECONDS,
    decoded,
    encode,
    files_in,
    jetpeg,
    jpeg,
    noise,
    picture,
    read,
    write,
)

WIDTH, HEIGHT, COUNT = 96, 64, 5
SIZE = f"{WIDTH}x{HEIGHT}"
LAYOUTS = {"nv12": "nv12", "i420": "yuv420p", "yuyv": "yuyv422", "gray": "gray"}
FILM = b"".join(picture(WIDTH, HEIGHT, seed=seed).tobytes() for seed in range(COUNT))
EXACT = "flags=accurate_rnd+full_chroma_int+bilinear"
REPEATED_CHROMA = "flags=accurate_rnd+full_chroma_int+neighbor"


def ffmpeg(data, reading, writing):
    call = f"ffmpeg -v error {reading} -i - {writing} -".split()
    return subprocess.run(call, input=data, check=True, capture_output=True).stdout


def raw(layout):
    return f"-f rawvideo -pix_fmt {layout} -s {SIZE}"


def convert(data, kind, *flags, status=0):
    return jetpeg("convert", "-", "-o", "-", "--format", kind, *flags, input=data, status=status)


def distance(first, second):
    assert len(first) == len(second)
    return np.abs(np.frombuffer(first, "u1").astype(int) - np.frombuffer(second, "u1")).mean()


def pixels_of(*frames):
    return b"".join(decoded(frame).tobytes() for frame in frames)


@pytest.mark.parametrize("wrapper", ["mjpeg", "mpjpeg"])
def test_ffmpegs_streams_give_every_frame(device, wrapper):
    bare = ffmpeg(FILM, raw("rgb24"), "-f mjpeg")
    frames = [b"\xff\xd8" + rest for rest in bare.split(b"\xff\xd8")[1:]]
    stream = ffmpeg(FILM, raw("rgb24"), f"-f {wrapper}")
    assert len(frames) == COUNT
    assert convert(stream, "raw", "--frames", "--device", device).stdout == pixels_of(*frames)


def test_ffmpeg_reads_the_stream_that_is_written(device):
    stream = convert(FILM, "mjpeg", "--raw-size", SIZE, "--device", device).stdout
    rgb = ffmpeg(stream, "-f mjpeg", f"-vf scale={EXACT} -f rawvideo -pix_fmt rgb24")
    assert distance(rgb, FILM) < 3


def test_frames_are_numbered_in_a_folder():
    write("camera.mjpeg", jpeg(0) + jpeg(1))
    jetpeg("convert", "camera.mjpeg", "--frames", "-o", "out/", "--format", "png")
    assert files_in("out") == ["camera-000001.png", "camera-000002.png"]
    assert pixels_of(read("out/camera-000002.png")) == pixels_of(jpeg(1))


def test_skip_existing_writes_only_the_missing_frames():
    write("camera.mjpeg", jpeg(0) + jpeg(1))
    write("out/camera-000001.png", b"kept")
    jetpeg(
        "convert", "camera.mjpeg", "--frames", "-o", "out/", "--format", "png", "--skip-existing"
    )
    assert read("out/camera-000001.png") == b"kept"
    assert pixels_of(read("out/camera-000002.png")) == pixels_of(jpeg(1))


def test_each_frame_comes_out_before_the_next_goes_in(device):
    call = [BINARY, "convert", "-", "--frames", "-o", "-", "--format", "raw", "--device", device]
    with subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for frame in map(jpeg, range(3)):
            process.stdin.write(b"--edge\r\nContent-Type: image/jpeg\r\n\r\n" + frame)
            process.stdin.flush()
            assert process.stdout.read(48 * 32 * 3) == pixels_of(frame)
        process.stdin.close()
        assert process.wait(TIMEOUT_SECONDS) == 0


@pytest.mark.parametrize("kept", [slice(5), slice(30), slice(200), slice(900), slice(100, None)])
def test_a_damaged_frame_costs_only_itself(device, kept):
    stream = jpeg(0) + encode(noise(48, 32))[kept] + jpeg(1) + jpeg(2)
    done = convert(stream, "raw", "--frames", "--strict", "--device", device, status=1)
    assert done.stdout == pixels_of(*map(jpeg, range(3)))
    assert b"frame 2: error" in done.stderr


def test_memory_does_not_grow_with_the_stream():
    def peak_kilobytes(megabytes):
        call = [BINARY, "convert", "-", "--frames", "-o", "/dev/null", "--format", "raw", "-q"]
        frame = with_segments(jpeg(), *[segment(0xEF, bytes(65500))] * 16)
        process = subprocess.Popen([*call, "--memory", "12M"], stdin=subprocess.PIPE, env=lean)
        for _ in range(megabytes):
            process.stdin.write(frame)
        process.stdin.close()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        assert process.returncode == 0
        return usage.ru_maxrss

    lean = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=1"}
    assert peak_kilobytes(300) < peak_kilobytes(30) + 40_000


def test_further_frames_are_named_without_the_option(device):
    done = convert(jpeg(0) + jpeg(1), "raw", "--device", device)
    assert done.stdout == pixels_of(jpeg(0))
    assert b"--frames" in done.stderr
    multipart = b"--edge\r\nContent-Type: image/jpeg\r\n\r\n" + jpeg()
    assert b"--frames" in convert(multipart, "raw", status=1).stderr


def with_appended(attributes, appended):
    xmp = b"http://ns.adobe.com/xap/1.0/\0" + xmp_of(attributes.format(len(appended)))
    return with_segments(jpeg(), segment(0xE1, xmp)) + appended


@pytest.mark.parametrize(
    "photo",
    [
        encode(kind="MPO", save_all=True, append_images=[picture(seed=1)]),
        with_appended('Item:Semantic="GainMap" Item:Length="{}"', jpeg(1)),
        with_appended('GCamera:MicroVideoOffset="{}"', b"\0\0\0\x18ftypmp42" + jpeg(1)),
        with_segments(jpeg(), segment(0xE1, b"Exif\0\0" + jpeg(1))),
    ],
    ids=["mpo", "gain map", "motion photo", "thumbnail"],
)
def test_a_photographs_own_further_pictures_are_no_frames(photo):
    alone = convert(photo, "raw", "-q")
    assert (alone.stdout, alone.stderr) == (pixels_of(jpeg()), b"")
    assert convert(photo * 2, "raw", "--frames").stdout == pixels_of(jpeg(), jpeg())


@pytest.mark.parametrize("layout", ["nv12", "i420", "yuyv"])
@pytest.mark.parametrize(("matrix", "levels"), [("bt601", "limited"), ("bt709", "full")])
def test_raw_yuv_agrees_with_ffmpeg_in_and_out(device, layout, matrix, levels):
    there = f"-vf scale={EXACT}:out_color_matrix={matrix}:out_range={levels}"
    back = f"-vf scale={REPEATED_CHROMA}:in_color_matrix={matrix}:in_range={levels}"
    theirs = ffmpeg(FILM, raw("rgb24"), f"{there} -f rawvideo -pix_fmt {LAYOUTS[layout]}")
    rgb = ffmpeg(theirs, raw(LAYOUTS[layout]), f"{back} -f rawvideo -pix_fmt rgb24")
    flags = ("--raw-size", SIZE, "--matrix", matrix, "--range", levels, "--device", device)
    assert distance(convert(FILM, layout, *flags).stdout, theirs) < 0.5
    assert distance(convert(theirs, "raw", "--raw-format", layout, *flags).stdout, rgb) < 0.5


def test_grey_frames_agree_with_ffmpeg_in_and_out(device):
    theirs = ffmpeg(FILM, raw("rgb24"), raw("gray"))
    flags = ("--raw-size", SIZE, "--device", device)
    assert distance(convert(FILM, "gray", *flags).stdout, theirs) < 0.5
    back = convert(theirs, "raw", "--raw-format", "gray", *flags).stdout
    assert back == np.frombuffer(theirs, "u1").repeat(3).tobytes()


def test_the_layouts_of_4_2_0_hold_the_same_samples(device):
    i420 = ffmpeg(FILM, raw("rgb24"), raw("yuv420p"))
    nv12 = convert(i420, "nv12", "--raw-size", SIZE, "--raw-format", "i420", "--device", device)
    assert nv12.stdout == ffmpeg(i420, raw("yuv420p"), raw("nv12"))


def test_the_outputs_range_and_matrix_may_differ_from_the_inputs():
    def yuv(matrix, levels):
        return convert(
            FILM, "i420", "--raw-size", SIZE, "--matrix", matrix, "--range", levels
        ).stdout

    flags = ("--raw-format", "i420", "--output-matrix", "bt709", "--output-range", "full")
    changed = convert(yuv("bt601", "limited"), "i420", "--raw-size", SIZE, *flags).stdout
    assert distance(changed, yuv("bt709", "full")) < 1


def test_limited_frames_are_stretched_to_jpegs_range(device):
    nv12 = ffmpeg(FILM, raw("rgb24"), raw("nv12"))
    stream = convert(nv12, "mjpeg", "--raw-size", SIZE, "--raw-format", "nv12", "--device", device)
    assert distance(convert(stream.stdout, "raw", "--frames").stdout, FILM) < 3


@pytest.mark.parametrize("layout", ["nv12", "i420"])
def test_resized_yuv_agrees_with_ffmpeg(device, layout):
    film = ffmpeg(FILM, raw("rgb24"), raw(LAYOUTS[layout]))
    theirs = ffmpeg(film, raw(LAYOUTS[layout]), f"-vf scale=50:30:{EXACT} -f rawvideo")
    flags = ("--raw-size", SIZE, "--raw-format", layout, "--resize", "50x30", "--device", device)
    assert distance(convert(film, layout, *flags, "--filter", "bilinear").stdout, theirs) < 0.5
