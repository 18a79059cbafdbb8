"""What `convert` writes, against Pillow."""

import io
import struct

import numpy as np
import pytest
from harness import (
    decoded,
    encode,
    files_in,
    jetpeg,
    jpeg,
    lines,
    needs_new_pillow,
    picture,
    pnm,
    read,
    report,
    truncated_jpeg,
    write,
)
from PIL import Image

SEQUENTIAL = {
    "444": encode(picture(37, 21), subsampling=0),
    "422": encode(picture(1, 50), subsampling=1),
    "420": encode(picture(301, 199), subsampling=2),
    "gray": encode(picture(33, 17, "L")),
    "cmyk": encode(picture(20, 30, "CMYK")),
    **{f"turned{turn}": encode(picture(24, 16), orientation=turn) for turn in range(1, 9)},
}
PROGRESSIVE = encode(picture(40, 40), progressive=True)


def write_kinds():
    kinds = {**SEQUENTIAL, "progressive": PROGRESSIVE}
    for name, data in kinds.items():
        write(f"in/{name}.jpg", data)
    return kinds


def convert_folder(*arguments, status=0):
    call = ("convert", "in", "-o", "out", "--report", "report.jsonl")
    return jetpeg(*call, *arguments, status=status)


@needs_new_pillow
def test_a_mixed_folder_gives_pillows_pixels_and_a_bad_file_costs_only_itself(device):
    kinds = write_kinds()
    write("in/empty.jpg", b"")
    write("in/fake.jpg", encode(kind="GIF"))
    done = convert_folder("--format", "pnm", "--device", device, status=1)

    assert files_in("out") == sorted(f"{name}.pnm" for name in kinds)
    for name, data in kinds.items():
        assert read(f"out/{name}.pnm") == pnm(data), name
    empty, fake = (row for row in report() if row["status"] == "error")
    assert empty["message"] != fake["message"]
    assert lines(done.stderr)[:-1] == [
        f"in/empty.jpg: error: {empty['message']}",
        f"in/fake.jpg: error: {fake['message']}",
    ]
    assert {row["device"] for row in report()} == {device}


@needs_new_pillow
@pytest.mark.parametrize("route", ["gpu", "hybrid"])
def test_a_named_route_never_falls_back(kernel_device, route):
    kinds = write_kinds()
    write("in/lossless.jpg", lossless_row([1, 2, 3], 8))
    convert_folder("--format", "pnm", "--device", kernel_device, "--route", route, status=1)
    for name, data in kinds.items():
        assert read(f"out/{name}.pnm") == pnm(data), name
    assert {row["route"] for row in report() if row["status"] == "ok"} == {route}
    assert [row["input"] for row in report() if row["status"] != "ok"] == ["in/lossless.jpg"]


def test_the_hardware_route_says_why_opencl_cannot_take_it(kernel_device):
    if not kernel_device.startswith("opencl"):
        pytest.skip("the device may have JPEG engines")
    write("in/a.jpg", jpeg())
    convert_folder("--format", "pnm", "--device", kernel_device, "--route", "hardware", status=1)
    assert "CUDA" in report()[0]["message"]


@needs_new_pillow
@pytest.mark.parametrize("divisor", [2, 8])
def test_scale_gives_libjpeg_turbos_reduced_pixels(device, divisor):
    path = write("a.jpg", SEQUENTIAL["420"])
    jetpeg("convert", path, "-o", "a.ppm", "--scale", f"1/{divisor}", "--device", device)
    image = Image.open(path)
    image.draft("RGB", (image.width // divisor, image.height // divisor))
    assert image.width == -(-301 // divisor)
    assert read("a.ppm") == encode(image, "PPM")


def test_max_scans_refuses_only_files_with_more():
    scans = PROGRESSIVE.count(b"\xff\xda")
    write("a.jpg", PROGRESSIVE)
    jetpeg("check", "a.jpg", "--max-scans", str(scans))
    assert b"limit" in jetpeg("check", "a.jpg", "--max-scans", str(scans - 1), status=1).stdout


@needs_new_pillow
def test_png_holds_the_pixels_and_grey_stays_grey():
    kinds = write_kinds()
    convert_folder("--format", "png")
    for name, data in kinds.items():
        image = Image.open(f"out/{name}.png")
        assert image.format == "PNG"
        assert encode(image, "PPM") == pnm(data), name


@needs_new_pillow
def test_raw_is_always_rgb888():
    kinds = write_kinds()
    convert_folder("--format", "raw")
    for name, data in kinds.items():
        assert read(f"out/{name}.raw") == decoded(data).convert("RGB").tobytes(), name


@needs_new_pillow
def test_no_orient_gives_the_stored_pixels():
    kinds = write_kinds()
    convert_folder("--format", "pnm", "--no-orient")
    for name, data in kinds.items():
        assert read(f"out/{name}.pnm") == encode(decoded(data, orient=False), "PPM"), name


@needs_new_pillow
def test_a_crop_is_of_the_upright_picture_and_fails_only_images_too_small():
    kinds = write_kinds()
    convert_folder("--format", "pnm", "--crop", "11x9+3+5", status=1)
    del kinds["422"]
    assert len(files_in("out")) == len(kinds)
    for name, data in kinds.items():
        assert read(f"out/{name}.pnm") == encode(decoded(data).crop((3, 5, 14, 14)), "PPM"), name
    [failure] = (row for row in report() if row["status"] == "error")
    assert "crop" in failure["message"]


def test_a_truncated_file_is_a_warning_and_under_strict_an_error():
    write("cut.jpg", truncated_jpeg())
    assert b"cut.jpg: warning: " in jetpeg("convert", "cut.jpg", "-o", "a.png").stderr
    assert Image.open("a.png").size == (64, 64)
    done = jetpeg("convert", "cut.jpg", "-o", "b.png", "--strict", status=1)
    assert b"cut.jpg: error: " in done.stderr
    assert files_in(".") == ["a.png", "cut.jpg"]


def test_max_pixels_refuses_only_larger_images():
    write("in/fits.jpg", encode(picture(10, 10)))
    write("in/large.jpg", encode(picture(11, 10)))
    done = convert_folder("--format", "raw", "--max-pixels", "100", status=1)
    assert files_in("out") == ["fits.raw"]
    assert b"limit" in done.stderr


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.JPEG", b"\xff\xd8"),
        ("bare", b"\xff\xd8"),
        ("a.PNG", b"\x89PNG"),
        ("a.ppm", b"P6\n"),
        ("deep/er/a.pnm", b"P6\n"),
    ],
)
def test_the_extension_gives_the_format(name, start):
    jetpeg("convert", write("a.jpg", jpeg()), "-o", name)
    assert read(name).startswith(start)


def lossless_row(samples, precision):
    """A one-row grey lossless JPEG (ITU T.81 annex H), which Pillow cannot write."""

    def segment(marker, body):
        return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body

    bits, previous = "", 1 << (precision - 1)
    for sample in samples:
        difference, previous = sample - previous, sample
        size = abs(difference).bit_length()
        bits += f"{size:05b}"
        if 0 < size < 16:  # a difference of 32768 has no further bits
            bits += f"{(difference - (difference < 0)) % (1 << size):0{size}b}"
    bits += "1" * (-len(bits) % 8)
    scan = int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0")
    five_bit_codes = bytes([0, 0, 0, 0, 0, 17] + [0] * 11) + bytes(range(17))
    frame = struct.pack(">BHH4B", precision, 1, len(samples), 1, 1, 0x11, 0)
    headers = segment(0xC4, five_bit_codes) + segment(0xC3, frame)
    return b"\xff\xd8" + headers + segment(0xDA, bytes([1, 1, 0, 1, 0, 0])) + scan + b"\xff\xd9"


@pytest.mark.parametrize("precision", [4, 12, 16])
def test_other_precisions_keep_their_samples(precision):
    top = (1 << precision) - 1
    samples = np.linspace(0, top, 14).round().astype(int)
    data = lossless_row(samples.tolist(), precision)

    def convert(*flags):
        done = jetpeg("convert", "-", "-o", "-", "--format", *flags, input=data, status=None)
        if b"libjpeg-turbo 3" in done.stderr:
            pytest.skip("oracle too old: libjpeg-turbo 2.1 has no lossless JPEG")
        assert done.returncode == 0, done.stderr
        return done.stdout

    stored = np.dtype(">u2" if precision > 8 else "u1")
    assert convert("pnm") == b"P5\n14 1\n%d\n" % top + samples.astype(stored).tobytes()
    stretched = np.array(Image.open(io.BytesIO(convert("png"))))[0]
    assert np.array_equal(stretched >> (8 * stored.itemsize - precision), samples)
    assert stretched[-1] == np.iinfo(stored).max
    rgb = np.frombuffer(convert("raw"), np.uint8).reshape(14, 3)
    assert np.abs(rgb - samples[:, None] * 255 / top).max() <= 1
    assert convert("pnm", "--8-bit") == b"P5\n14 1\n255\n" + rgb[:, 0].tobytes()
