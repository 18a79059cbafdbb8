"""`jetpeg lossless`, beside jpegtran and Pillow."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pytest
from containers import segment, with_segments
from harness import ORIENTATION_TAG, encode, jetpeg, picture, report, write
from PIL import ExifTags, Image, ImageOps


def jpegtran(data, flags):
    command = ["jpegtran", "-copy", "all", *flags.split()]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def lossless(data, flags="", status=0):
    return jetpeg("lossless", "-", "-o", "-", "-q", *flags.split(), input=data, status=status)


def opened(data):
    return Image.open(io.BytesIO(data))


def test_a_folder_gives_jpegtrans_bytes_and_a_bad_file_fails_alone(device):
    files = {
        "a.jpg": encode(picture(50, 37), comment=b"words", icc_profile=b"a profile"),
        "deep/b.jpg": encode(picture(33, 20, "L"), progressive=True),
    }
    for name, data in files.items():
        write(f"in/{name}", data)
    write("in/c.jpg", encode(kind="PNG"))
    flags = ["--rotate", "90", "--trim", "--optimize", "--report", "report.jsonl"]
    jetpeg("lossless", "in", "-o", "out", "--device", device, *flags, status=1)
    routes = [row["route"] for row in report() if row["status"] == "ok"]
    assert routes == ["cpu" if device == "cpu" else "gpu"] * 2
    for (name, data), scans in zip(files.items(), ("-optimize", "-progressive"), strict=True):
        assert Path("out", name).read_bytes() == jpegtran(data, f"-rotate 270 -trim {scans}")
    assert not Path("out/c.jpg").exists()


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("--baseline", ""),
        ("--baseline --optimize", "-optimize"),
        ("--baseline --strip", "-copy none"),
        ("--rotate -90", "-rotate 90 -progressive"),
        ("--crop 20x9+16+16", "-crop 20x9+16+16 -progressive"),
        ("--crop 20x9+5+3 --trim", "-crop 20x9+5+3 -progressive"),
    ],
)
def test_flags_give_jpegtrans_bytes(ours, theirs):
    data = encode(progressive=True, comment=b"words", dpi=(300, 300))
    assert lossless(data, ours).stdout == jpegtran(data, theirs)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirror", ["", "left-right", "top-bottom", "both"])
def test_the_steps_have_converts_order(degrees, mirror):
    data = encode(picture(64, 48, "L"), orientation=6)
    flags = f"--crop 24x40+8+16 --rotate {degrees} {mirror and '--mirror'} {mirror}"
    wanted = jetpeg("convert", "-", "-o", "-", "--format", "pnm", *flags.split(), input=data).stdout
    made = ImageOps.exif_transpose(opened(lossless(data, f"--upright {flags}").stdout))
    assert np.abs(np.asarray(made, int) - np.asarray(opened(wanted))).max() <= 1


def photograph():
    exif = Image.Exif()
    exif[ORIENTATION_TAG], exif[ExifTags.Base.Make] = 6, "Maker"
    exif.get_ifd(ExifTags.IFD.Exif).update({0xA002: 48, 0xA003: 32})
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    xmp = b'<x:xmpmeta><rdf:Description tiff:Orientation="6" photoshop:City="Oslo"/></x:xmpmeta>'
    return encode(exif=exif, xmp=xmp, dpi=(100, 200))


def test_metadata_follows_the_turn():
    made = opened(lossless(photograph(), "--upright").stdout)
    exif = made.getexif()
    assert (made.size, made.info["dpi"]) == ((32, 48), (200, 100))
    assert (exif[ORIENTATION_TAG], exif[ExifTags.Base.Make]) == (1, "Maker")
    assert exif.get_ifd(ExifTags.IFD.Exif) == {0xA002: 32, 0xA003: 48}
    assert exif.get_ifd(ExifTags.IFD.GPSInfo)
    assert b'tiff:Orientation="1" photoshop:City="Oslo"' in made.info["xmp"]


def test_the_orientation_stays_unless_it_is_applied():
    assert lossless(photograph()).stdout == jpegtran(photograph(), "")
    assert opened(lossless(photograph(), "--rotate 180").stdout).getexif()[ORIENTATION_TAG] == 6
    assert b"--upright" in lossless(photograph(), "--strip").stderr
    assert not lossless(photograph(), "--strip --upright").stderr


def test_the_location_can_be_stripped_alone():
    made = opened(lossless(photograph(), "--strip-location").stdout)
    assert made.getexif()[ORIENTATION_TAG] == 6
    assert not made.getexif().get_ifd(ExifTags.IFD.GPSInfo)
    assert b"Oslo" not in made.info["xmp"]


def test_a_crop_leaves_no_thumbnail_of_what_it_removed():
    thumbnail = encode(picture(16, 16, seed=1))
    data = encode(exif=opened(photograph()).getexif().tobytes() + thumbnail)
    assert thumbnail in lossless(data, "--optimize").stdout
    assert lossless(data, "--crop 16x16+0+0").stdout.count(b"\xff\xd8") == 1


@pytest.mark.parametrize("flags", ["--strip-location", "--crop 16x16+0+0"])
def test_extended_xmp_goes_with_the_location_or_a_crop(flags):
    name = b"http://ns.adobe.com/xmp/extension/\0"
    data = with_segments(photograph(), segment(0xE1, name + bytes(40) + b"Atlantis"))
    assert b"Atlantis" in lossless(data, "--optimize").stdout
    assert b"Atlantis" not in lossless(data, flags).stdout


def test_further_pictures_are_left_out_with_a_warning():
    done = lossless(encode(kind="MPO", save_all=True, append_images=[picture(seed=1)]))
    assert b"further pictures" in done.stderr
    assert done.stdout == encode()


def test_a_partial_edge_is_refused_by_name():
    done = lossless(encode(picture(50, 32)), "--mirror left-right", status=1)
    assert b"left edge" in done.stderr
    assert b"--trim" in done.stderr
    assert not done.stdout


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-o b.jpg --rotate 45", "multiples of 90"),
        ("-o b.jpg --baseline --progressive", "not both"),
        ("-o b.jpg --route hybrid", "auto, gpu or cpu"),
        ("-o b.jpg --quality 80", "does not take --quality"),
        ("-o b.png", "writes JPEG files"),
        ("--optimize", "lossless needs -o"),
    ],
)
def test_wrong_calls_say_why(flags, words):
    write("a.jpg", encode())
    assert words in jetpeg("lossless", "a.jpg", *flags.split(), status=2).stderr.decode()
