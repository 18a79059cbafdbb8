"""JPEG files as outputs, and the metadata that outputs keep."""

import io

import pytest
from harness import (
    ORIENTATION_TAG,
    decoded,
    encode,
    files_in,
    jetpeg,
    jpeg,
    needs_new_pillow,
    picture,
    read,
    report,
    write,
)
from PIL import Image

MAKE_TAG = 0x010F


def profile(space, size=70_000):
    """A header and no tags, padded so that a JPEG file needs two chunks for it."""
    header = size.to_bytes(4, "big") + b"none\2\0\0\0mntr" + space + b"XYZ " + bytes(12) + b"acsp"
    white = bytes.fromhex("0000f6d6000100000000d32d")
    return (header.ljust(68, b"\0") + white).ljust(132, b"\0") + b"x" * (size - 132)


def described_jpeg():
    exif = Image.Exif()
    exif[ORIENTATION_TAG], exif[MAKE_TAG] = 6, "Pinhole"
    return encode(exif=exif, icc_profile=profile(b"RGB "), comment="note", dpi=(300, 300))


def convert(data, *flags):
    return jetpeg("convert", "-", "-o", "-", *flags, input=data).stdout


def opened(data):
    return Image.open(io.BytesIO(data))


@needs_new_pillow
@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("", {}),
        (
            "--quality 35 --subsampling 444 --optimize",
            {"quality": 35, "subsampling": 0, "optimize": 1},
        ),
        ("--subsampling 422 --restart 3", {"subsampling": 1, "restart_marker_blocks": 3}),
        ("--progressive", {"progressive": True}),
    ],
)
def test_a_folder_gives_pillows_bytes(device, flags, settings):
    files = {
        "a.JPG": encode(picture(131, 77)),
        "gray.jpeg": encode(picture(33, 17, "L")),
        "cmyk.jpg": encode(picture(20, 30, "CMYK")),
        "alpha.png": encode(picture(19, 23, "RGBA"), "PNG"),
        "plain.ppm": encode(picture(1, 1), "PPM"),
    }
    for name, data in files.items():
        write(f"in/{name}", data)
    route = "cpu" if device == "cpu" else "gpu"
    call = ("convert", "in", "-o", "out", "--report", "report.jsonl")
    jetpeg(*call, "--device", device, "--route", route, *flags.split())
    encoders = {row["route"] for row in report() if row["input"].endswith((".png", ".ppm"))}
    assert encoders == {route}
    for name, data in files.items():
        image = decoded(data)
        wanted = {"quality": 90, **settings, **({"subsampling": -1} if image.mode == "L" else {})}
        assert read(f"out/{name.split('.')[0]}.jpg") == encode(image, **wanted), name


@pytest.mark.parametrize("route", ["auto", "hybrid", "cpu"])
def test_every_route_writes_the_same_bytes(kernel_device, route):
    assert convert(jpeg(), "--device", kernel_device, "--route", route) == convert(jpeg())


@pytest.mark.parametrize(
    ("name", "factors"),
    [("420", (2, 2)), ("440", (1, 2)), ("411", (4, 1)), ("410", (4, 2)), ("gray", (1, 1))],
)
def test_each_subsampling_has_its_factors(name, factors):
    image = opened(convert(jpeg(), "--subsampling", name))
    assert image.layer[0][1:3] == factors
    assert image.layers == (1 if name == "gray" else 3)


@needs_new_pillow
def test_raw_frames_become_a_stream_of_jpegs(device):
    images = [picture(seed=seed) for seed in range(3)]
    film = b"".join(image.tobytes() for image in images)
    stream = convert(film, "--raw-size", "48x32", "--device", device)
    assert stream == b"".join(encode(image, quality=90) for image in images)


def test_a_picture_too_wide_for_jpeg_costs_only_itself():
    write("in/a.png", encode(Image.new("L", (70_000, 1)), "PNG"))
    write("in/b.jpg", jpeg())
    jetpeg("convert", "in", "-o", "out", "--report", "report.jsonl", status=1)
    assert "65500" in report()[0]["message"]
    assert files_in("out") == ["b.jpg"]


def test_metadata_is_kept_and_says_upright(device):
    image = opened(convert(described_jpeg(), "--device", device))
    assert image.size == (32, 48)
    assert dict(image.getexif()) == {ORIENTATION_TAG: 1, MAKE_TAG: "Pinhole"}
    assert image.info["icc_profile"] == profile(b"RGB ")
    assert (image.info["comment"], image.info["dpi"]) == (b"note", (300, 300))


def test_pixels_left_as_stored_keep_their_orientation():
    image = opened(convert(described_jpeg(), "--no-orient"))
    assert (image.size, image.getexif()[ORIENTATION_TAG]) == ((48, 32), 6)


def test_strip_leaves_only_the_jfif_header():
    assert [name for name, _ in opened(convert(described_jpeg(), "--strip")).applist] == ["APP0"]


@pytest.mark.parametrize(("source", "target"), [("JPEG", "png"), ("PNG", "png"), ("PNG", "jpg")])
def test_the_profile_crosses_formats_unless_stripped(source, target):
    data = encode(kind=source, icc_profile=profile(b"RGB "))
    assert opened(convert(data, "--format", target)).info["icc_profile"] == profile(b"RGB ")
    assert "icc_profile" not in opened(convert(data, "--format", target, "--strip")).info


@pytest.mark.parametrize("target", ["jpg", "png"])
def test_a_profile_for_other_pixels_is_dropped(target):
    data = encode(picture(mode="CMYK"), icc_profile=profile(b"CMYK"))
    assert "icc_profile" not in opened(convert(data, "--format", target)).info


@pytest.mark.parametrize(
    "junk",
    [b"short", b"x" * 500, profile(b"RGB ")[:-1], profile(b"RGB ", 133).replace(b"e\2", b"e\4")],
    ids=["short", "text", "cut", "unpadded"],
)
def test_a_malformed_profile_never_fails_a_png(junk):
    assert opened(convert(encode(icc_profile=junk), "--format", "png")).size == (48, 32)
