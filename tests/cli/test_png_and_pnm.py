"""PNG and PNM files as inputs."""

import io

import numpy as np
import pytest
from containers import png_of
from harness import encode, files_in, jetpeg, jpeg, noise, picture, read, report, write
from PIL import Image

PICTURES = {
    **{mode: picture(37, 21, mode) for mode in ["L", "LA", "RGB", "RGBA"]},
    "1": picture(37, 21).convert("1"),
    "P": picture(37, 21).quantize(11),
}


def convert_folder(kind, *flags, status=0):
    call = ("convert", "in", "-o", "out", "--format", kind, "--report", "report.jsonl")
    return jetpeg(*call, *flags, status=status)


def convert(data, kind, *flags, status=0):
    return jetpeg("convert", "-", "-o", "-", "--format", kind, *flags, input=data, status=status)


def test_a_folder_of_every_kind_under_wrong_names_gives_the_cropped_pixels(device):
    files = {f"png{mode}": encode(image, "PNG") for mode, image in PICTURES.items()}
    files |= {f"pnm{mode}": encode(PICTURES[mode], "PPM") for mode in ["1", "L", "RGB"]}
    files["jpeg"] = jpeg()
    for index, (name, data) in enumerate(files.items()):
        write(f"in/{name}.{['jpg', 'PNG', 'txt'][index % 3]}", data)
    convert_folder("raw", "--crop", "20x9+3+5", "--device", device)
    for name, data in files.items():
        expected = Image.open(io.BytesIO(data)).convert("RGB").crop((3, 5, 23, 14))
        assert read(f"out/{name}.raw") == expected.tobytes(), name


def test_png_keeps_grey_and_transparency():
    for mode, image in PICTURES.items():
        write(f"in/{mode}.png", encode(image, "PNG"))
    write("in/key.png", encode(PICTURES["P"], "PNG", transparency=3))
    convert_folder("png")
    modes = {"1": "L", "L": "L", "LA": "RGBA", "P": "RGB", "key": "RGBA", "RGBA": "RGBA"}
    for name, mode in modes.items():
        image = Image.open(f"out/{name}.png")
        assert image.mode == mode
        assert image.tobytes() == Image.open(f"in/{name}.png").convert(mode).tobytes()


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_pngs_transparent_colour_becomes_alpha(mode):
    data = encode(PICTURES[mode], "PNG", transparency=PICTURES[mode].getpixel((5, 5)))
    output = Image.open(io.BytesIO(convert(data, "png").stdout))
    assert output.getpixel((5, 5))[3] == 0
    assert output.tobytes() == Image.open(io.BytesIO(data)).convert("RGBA").tobytes()


def test_sixteen_bits_survive_pnm_to_png_and_back():
    samples = np.random.default_rng(0).integers(0, 65536, 5 * 4 * 3)
    data = b"P6\n5 4\n65535\n" + samples.astype(">u2").tobytes()
    png = convert(data, "png").stdout
    assert convert(png, "pnm").stdout == data
    reduced = (samples / 257).round().astype("u1").tobytes()
    assert convert(data, "raw").stdout == convert(png, "raw").stdout == reduced


def test_an_interlaced_png_is_put_together():
    data = png_of(2, 2, 8, 0, 1, bytes([0, 1, 0, 2, 0, 3, 4]))
    assert convert(data, "pnm").stdout == b"P5\n2 2\n255\n\1\2\3\4"


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"P1 3 1 01 0", b"P5\n3 1\n255\n\xff\0\xff"),
        (b"P2\r\n# note\r\n2 1\r\n15\r\n 0 # note\n15", b"P5\n2 1\n15\n\0\x0f"),
        (b"P3 1 1 100 0 50 100\n", b"P6\n1 1\n255\n\0\x80\xff"),
        (b"P5#\n2\t1 255#note\n\n#junk", b"P5\n2 1\n255\n\n#"),
        (b"P5 1 1 4095 \x0f\xfe", b"P5\n1 1\n4095\n\x0f\xfe"),
        (b"P5 1 1 1000 \x03\xe8", b"P5\n1 1\n65535\n\xff\xff"),
    ],
)
def test_every_spelling_of_pnm_is_read(data, expected):
    assert convert(data, "pnm").stdout == expected


def test_further_pictures_in_a_pnm_file_get_a_warning():
    one = b"P5\n1 1\n255\n\7"
    done = convert(one * 2, "pnm")
    assert done.stdout == one
    assert b"warning: only the first" in done.stderr
    assert convert(one * 2, "pnm", "--strict", status=1).stdout == b""


def test_a_bad_file_gets_its_cause_and_costs_only_itself():
    png = encode(noise(40, 40), "PNG")
    causes = {
        b"P6 2 2 255 abc": "ends before",
        b"P6 2 2 255": "ends before",
        b"P2 2 1 9 5    ": "ends before",
        b"P6 2000000000 2000000000 65535 abc": "ends before",
        b"P6 0 2 255 abc": "width and height",
        b"P6 4294967297 1 255 abc": "width and height",
        b"P5 1 1 0 a": "maximum",
        b"P5 1 1 65536 aa": "maximum",
        b"P5 1 1 15 a": "above",
        b"P5 1 1 255xa": "white space",
        b"P2 2 1 9 5 x": "not a valid number",
        png[:20]: "ends early",
        png[:2000]: "ends early",
        png[:30] + b"\0\0" + png[32:]: "CRC",
        png_of(2_000_000, 2_000_000, 8, 2, 0, b""): "limit",
    }
    for index, data in enumerate([*causes, png]):
        write(f"in/{index:02}", data)
    convert_folder("raw", status=1)
    for cause, row in zip(causes.values(), report(), strict=False):
        assert (row["status"], cause in row["message"]) == ("error", True), row
    assert files_in("out") == [f"{len(causes)}.raw"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [("--crop 48x32+1+0", b"crop"), ("--scale 1/2", b"only on JPEG"), ("--max-pixels 9", b"limit")],
)
def test_an_option_that_a_png_cannot_meet_is_named(flags, cause):
    assert cause in convert(encode(kind="PNG"), "raw", *flags.split(), status=1).stderr
