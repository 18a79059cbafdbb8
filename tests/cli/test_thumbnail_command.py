"""`jetpeg thumbnail`, and `convert --color`."""

import io
import struct

import pytest
from containers import chunk, with_chunks
from harness import encode, files_in, jetpeg, jpeg, picture, read, report, write
from PIL import Image, ImageCms

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# Red for green, and green for red.
SWAPPED = SRGB.replace(b"rXYZ", b"-XYZ").replace(b"gXYZ", b"rXYZ").replace(b"-XYZ", b"gXYZ")
RED = Image.new("RGB", (40, 30), (200, 0, 0))


def color_of(data):
    return Image.open(io.BytesIO(data)).convert("RGB").getpixel((5, 5))


def test_a_folder_gives_a_file_for_each_size(device):
    write("in/a.JPG", encode(picture(200, 100), orientation=6))
    write("in/sub/b-9x9.webp", encode(picture(90, 90), "WEBP"))
    write("in/bad.png", b"junk")
    flags = ("--size", "9,x50", "--size", "10%", "--format", "png", "--report", "report.jsonl")
    jetpeg("thumbnail", "in", "-o", "out", *flags, "--device", device, status=1)
    assert {name: Image.open(f"out/{name}").size for name in files_in("out")} == {
        "a-9x9.png": (5, 9),
        "a-x50.png": (25, 50),
        "a-10pct.png": (10, 20),
        "sub/b-9x9-9x9.png": (9, 9),
        "sub/b-9x9-x50.png": (50, 50),
        "sub/b-9x9-10pct.png": (9, 9),
    }
    assert [row["status"] for row in report()] == ["ok", "error", "ok"]


@pytest.mark.parametrize(
    ("flags", "size"),
    [("", (30, 20)), ("--mode crop", (30, 30)), ("--mode pad", (30, 30))],
)
def test_one_size_keeps_the_outputs_name(flags, size):
    jetpeg("thumbnail", write("a.jpg", jpeg()), "-o", "b.webp", "--size", "30x30", *flags.split())
    assert (Image.open("b.webp").format, Image.open("b.webp").size) == ("WEBP", size)


def test_skip_existing_makes_only_the_missing_sizes():
    write("out/a-8x8.jpg", b"old")
    jetpeg("thumbnail", write("a.jpg", jpeg()), "-o", "out", "--size", "8,9", "--skip-existing")
    assert (read("out/a-8x8.jpg"), files_in("out")) == (b"old", ["a-8x8.jpg", "a-9x9.jpg"])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-o b.jpg", "needs --size"),
        ("-o b.jpg --size 8,9", "need a folder"),
        ("-o b.rgb --size 8", "not raw"),
        ("-o b.jpg --size 8 --keep gps", "--keep needs"),
        *(
            (f"-o b.jpg --size {size}", "--size needs")
            for size in ("x", "0x5", "5x0", "0%", "5,", "%")
        ),
    ],
)
def test_a_wrong_call_is_named(flags, cause):
    done = jetpeg("thumbnail", write("a.jpg", jpeg()), *flags.split(), status=2)
    assert cause in done.stderr.decode()


def test_a_thumbnail_is_srgb_and_keeps_only_what_is_named():
    data = encode(RED, "PNG", orientation=1, icc_profile=SWAPPED)
    call = ("thumbnail", "-", "-o", "-", "--size", "20", "--format", "png")
    plain, kept = (jetpeg(*call, *k, input=data).stdout for k in ((), ("--keep", "exif,icc")))
    assert (color_of(plain), Image.open(io.BytesIO(plain)).info) == ((0, 200, 0), {})
    assert (color_of(kept), set(Image.open(io.BytesIO(kept)).info)) == (
        (200, 0, 0),
        {"exif", "icc_profile"},
    )


def convert(data, *flags, kind="png"):
    return jetpeg("convert", "-", "-o", "-", "--format", kind, "-q", *flags, input=data)


def test_convert_names_the_option_when_it_drops_a_profile_that_mattered(device):
    data = encode(RED, "PNG", icc_profile=SWAPPED)
    assert b"--color srgb" in convert(data, "--strip").stderr
    assert convert(data).stderr == convert(encode(RED, icc_profile=SRGB), "--strip").stderr == b""
    done = convert(data, "--color", "srgb", "--device", device)
    assert (color_of(done.stdout), done.stderr, b"iCCP" in done.stdout) == ((0, 200, 0), b"", False)


def test_colour_chunks_that_a_jpeg_cannot_keep_are_converted_on_request():
    data = with_chunks(
        encode(Image.new("L", (16, 16), 55), "PNG"), chunk(b"gAMA", struct.pack(">I", 10**5))
    )
    assert b"--color srgb" in convert(data, kind="jpg").stderr
    done = convert(data, "--color", "srgb", kind="jpg")
    assert (color_of(done.stdout), done.stderr) == ((128, 128, 128), b"")
