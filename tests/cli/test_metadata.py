"""Orientation, profiles, density and other metadata, from any format to any other."""

import io
import itertools
import json
import struct
import subprocess

import pytest
from containers import chunk, segment, with_chunks, with_segments, xmp_of
from harness import ORIENTATION_TAG, decoded, encode, jetpeg, jpeg, noise, picture, read, write
from PIL import Image, ImageCms

KINDS = {"jpg": "JPEG", "png": "PNG", "webp": "WEBP"}
PAIRS = list(itertools.product(KINDS, repeat=2))
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP_NAME = b"http://ns.adobe.com/xap/1.0/\0"
MAKER, DESCRIPTION, DETAILS, GPS, NOTE = 0x010F, 0x010E, 0x8769, 0x8825, 0x927C


def convert(data, kind, *flags):
    return jetpeg("convert", "-", "-o", "-", "--format", kind, "-q", *flags, input=data)


def opened(data):
    image = Image.open(io.BytesIO(data))
    image.load()
    return image


def exiftool(path, *flags):
    return subprocess.run(["exiftool", "-q", *flags, path], check=True, capture_output=True).stdout


def tags_of(data):
    return json.loads(exiftool(write("tagged", data), "-json", "-G", "-n"))[0]


def with_xmp(kind, xmp):
    if kind == "png":
        return with_chunks(
            encode(kind="PNG"), chunk(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + xmp)
        )
    return encode(kind=KINDS[kind], xmp=xmp)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exifs_orientation_is_applied_in_every_format(kind, orientation):
    data = encode(kind=KINDS[kind], orientation=orientation)
    output = opened(convert(data, "png").stdout)
    assert output.tobytes() == decoded(data).tobytes()
    assert output.getexif()[ORIENTATION_TAG] == 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "xmp", [xmp_of('tiff:Orientation="6"'), xmp_of("", "<tiff:Orientation>6</tiff:Orientation>")]
)
def test_xmps_orientation_counts_and_is_reset_only_if_the_pixels_were_turned(kind, xmp):
    data = with_xmp(kind, xmp)
    assert decoded(data).size == (32, 48)
    for flags, size in (((), (32, 48)), (("--no-orient",), (48, 32))):
        output = convert(data, "png", *flags).stdout
        assert opened(output).size == size
        assert decoded(output).tobytes() == decoded(data).tobytes()


@pytest.mark.parametrize(
    ("kind", "value"),
    [(4, struct.pack(">I", 6)), (8, struct.pack(">h2x", 6)), (11, struct.pack(">f", 6))],
)
def test_an_orientation_of_any_number_type_counts(kind, value):
    exif = (
        b"Exif\0\0MM\0*" + struct.pack(">IH2HI", 8, 1, ORIENTATION_TAG, kind, 1) + value + bytes(4)
    )
    data = with_segments(jpeg(), segment(0xE1, exif))
    assert opened(convert(data, "png").stdout).size == decoded(data).size == (32, 48)


def test_a_pngs_exif_counts_after_its_pixels_too():
    exif = Image.Exif()
    exif[ORIENTATION_TAG] = 6
    png = encode(kind="PNG")
    data = png[:-12] + chunk(b"eXIf", exif.tobytes()[6:]) + png[-12:]
    assert opened(convert(data, "png").stdout).size == (32, 48)


@pytest.mark.parametrize(("source", "target"), PAIRS)
def test_metadata_survives_a_change_of_format(source, target):
    path = write(f"a.{source}", encode(kind=KINDS[source], icc_profile=PROFILE, dpi=(300, 150)))
    resolution = ["-EXIF:XResolution=300", "-EXIF:YResolution=150", "-EXIF:ResolutionUnit=inches"]
    exiftool(path, "-EXIF:Make=A maker", "-XMP:Title=Été", *resolution * (source == "webp"))
    done = convert(read(path), target)
    output, tags = opened(done.stdout), tags_of(done.stdout)
    assert (done.stderr, output.info["icc_profile"]) == (b"", PROFILE)
    assert (tags["EXIF:Make"], tags["XMP:Title"]) == ("A maker", "Été")
    stated = output.info.get("dpi") or (tags["EXIF:XResolution"], tags["EXIF:YResolution"])
    assert tuple(map(round, stated)) == (300, 150)
    stripped = tags_of(convert(read(path), target, "--strip").stdout)
    assert not [name for name in stripped if name.startswith(("EXIF", "XMP", "ICC"))]


def test_comments_and_iptc_go_from_jpeg_to_png_and_back():
    path = write("a.jpg", encode(comment="Un été"))
    exiftool(path, "-IPTC:By-line=Somebody")
    back = convert(convert(read(path), "png").stdout, "jpg").stdout
    assert opened(back).info["comment"].decode() == "Un été"
    assert tags_of(back)["IPTC:By-line"] == "Somebody"


@pytest.mark.parametrize(("source", "target"), PAIRS)
def test_the_location_can_be_stripped_by_itself(source, target):
    path = write(f"a.{source}", encode(kind=KINDS[source], icc_profile=PROFILE))
    places = ["-EXIF:GPSLatitude=48.5", "-EXIF:GPSAreaInformation=Atlantis", "-XMP:City=Atlantis"]
    places += ["-XMP:GPSLongitude=2.25", "-XMP:LocationShownCity=Atlantis", "-IPTC:City=Atlantis"]
    exiftool(path, *places, "-EXIF:Make=A maker", "-XMP:Title=A title")
    assert tags_of(convert(read(path), target).stdout)["EXIF:GPSLatitude"] == 48.5
    output = convert(read(path), target, "--strip-location").stdout
    tags = tags_of(output)
    assert not [name for name in tags if "GPS" in name or "City" in name]
    assert b"Atlantis" not in output
    assert (tags["EXIF:Make"], tags["XMP:Title"]) == ("A maker", "A title")
    assert opened(output).info["icc_profile"] == PROFILE


def test_imagemagicks_copies_of_tags_go_with_the_location():
    place = chunk(b"tEXt", b"exif:GPSAreaInformation\0Atlantis")
    title = chunk(b"tEXt", b"Title\0A title")
    output = convert(with_chunks(encode(kind="PNG"), place, title), "png", "--strip-location")
    assert opened(output.stdout).text == {"Title": "A title"}


def test_a_makers_note_goes_with_the_location():
    exif = Image.Exif()
    exif[MAKER], exif[DETAILS] = "A maker", {NOTE: b"Taken in Atlantis"}
    assert b"Atlantis" in convert(encode(exif=exif), "jpg").stdout
    output = convert(encode(exif=exif), "jpg", "--strip-location").stdout
    assert b"Atlantis" not in output
    assert opened(output).getexif()[MAKER] == "A maker"


@pytest.mark.parametrize("target", KINDS)
def test_exif_of_several_segments_stays_whole(target):
    exif = Image.Exif()
    exif[DESCRIPTION], exif[ORIENTATION_TAG] = "words " * 15000, 6
    tiff = exif.tobytes()[6:]
    pieces = [segment(0xE1, b"Exif\0\0" + tiff[at : at + 65527]) for at in (0, 65527)]
    output = opened(convert(with_segments(jpeg(), *pieces), target).stdout)
    assert (output.size, output.getexif()[DESCRIPTION]) == ((32, 48), exif[DESCRIPTION])


@pytest.mark.parametrize("flags", [("--crop", "9x9+0+0"), ("--fit", "9x9"), ()])
def test_a_preview_in_a_makers_note_is_dropped_and_takes_no_room(flags):
    preview, exif = encode(noise(160, 120)), Image.Exif()
    exif[MAKER], exif[DETAILS] = "A maker", {NOTE: b"Settings" * 4 + preview}
    output = convert(encode(exif=exif), "jpg", *flags).stdout
    assert preview[-200:] not in output
    assert len(output) < 2000
    assert opened(output).getexif()[MAKER] == "A maker"


def test_faces_are_dropped_by_a_crop_and_kept_by_a_resize():
    xmp = xmp_of('xmlns:mwg-rs="m"', "<mwg-rs:Regions>a face</mwg-rs:Regions>")
    data = with_segments(jpeg(), segment(0xE1, XMP_NAME + xmp))
    assert b"a face" in convert(data, "jpg", "--fit", "24x24").stdout
    assert b"a face" not in convert(data, "jpg", "--crop", "24x16+0+0").stdout


def test_photoshops_paths_are_dropped_by_a_crop_and_kept_by_a_resize():
    path = b"8BIM" + struct.pack(">HHI", 0x07D0, 0, 10) + b"an outline"
    data = with_segments(jpeg(), segment(0xED, b"Photoshop 3.0\0" + path))
    assert path in convert(data, "jpg", "--fit", "24x24").stdout
    assert b"an outline" not in convert(data, "jpg", "--crop", "24x16+0+0").stdout


@pytest.mark.parametrize(
    "colors", [chunk(b"gAMA", struct.pack(">I", 100000)), chunk(b"cICP", bytes([9, 16, 0, 1]))]
)
def test_a_pngs_colour_chunks_are_kept_or_their_loss_is_named(colors):
    data = with_chunks(encode(picture(), "PNG"), colors)
    kept = convert(data, "png")
    assert (colors in kept.stdout, kept.stderr) == (True, b"")
    assert colors[4:8] in convert(data, "jpg").stderr


def test_a_makers_note_stays_in_its_place_since_its_offsets_may_count_on_that():
    def place_of_note(data):
        return data.index(b"Settings") - data.index(b"Exif\0\0")

    exif = Image.Exif()
    exif[ORIENTATION_TAG], exif[DESCRIPTION], exif[DETAILS] = 6, "words", {NOTE: b"Settings" * 9}
    data = encode(exif=exif)
    assert place_of_note(convert(data, "jpg", "--fit", "16x24").stdout) == place_of_note(data)


def test_a_makers_note_keeps_a_last_value_that_runs_past_its_stated_length():
    exif, note = Image.Exif(), b"Settings" * 9 + b"last"
    exif[DETAILS] = {NOTE: note}
    entry = struct.pack(">HHI", NOTE, 1, len(note))
    whole = exif.tobytes()
    short = whole.replace(entry, struct.pack(">HHI", NOTE, 7, len(note) - 4))
    assert short != whole
    assert note in convert(encode(exif=short), "jpg", "--fit", "16x24").stdout


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_a_comment_in_either_encoding_reads_the_same_from_png(encoding):
    write("a.jpg", encode(comment="café à la crème".encode(encoding)))
    jetpeg("convert", "a.jpg", "-o", "a.png")
    assert Image.open("a.png").info["Comment"] == "café à la crème"


@pytest.mark.parametrize(
    ("flags", "density"),
    [
        ("--rotate 90", (100, 200)),
        ("--rotate=-90", (100, 200)),
        ("--rotate 270 --resize 8x8", (100, 200)),
        ("--rotate 180", (200, 100)),
        ("--crop 8x16+0+0 --resize 16x32", (200, 100)),
    ],
)
def test_only_a_quarter_turn_swaps_the_densitys_axes(flags, density):
    Image.new("RGB", (32, 16)).save("a.jpg", dpi=(200, 100))
    jetpeg("convert", "a.jpg", "-o", "b.jpg", *flags.split())
    assert Image.open("b.jpg").info["dpi"] == density
