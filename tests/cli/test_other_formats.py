"""WebP, HEIC and AVIF beside the other formats; transparency; files in faulty wrappers."""

import io
import json
import struct
import subprocess
import zlib

import numpy as np
import pytest
from containers import chunk, heif_of, png_of, segment, with_chunks
from harness import (
    decoded,
    encode,
    files_in,
    jetpeg,
    jpeg,
    noise,
    picture,
    read,
    report,
    write,
)
from PIL import Image

CLEAR = picture(37, 21, "RGBA")


def convert(data, kind, *flags, status=0):
    return jetpeg("convert", "-", "-o", "-", "--format", kind, *flags, input=data, status=status)


def convert_folder(*flags, status=0):
    return jetpeg("convert", "in", "-o", "out", "--report", "report.jsonl", *flags, status=status)


def opened(data):
    return Image.open(io.BytesIO(data))


def test_a_folder_of_mixed_formats_equals_pillow(device):
    files = {
        "a.jpg": encode(picture(61, 40), orientation=6),
        "b.PNG": encode(picture(33, 70), "PNG", orientation=8),
        "c.webp": encode(picture(50, 50), "WEBP", orientation=5),
        "d é.WEBP": encode(CLEAR, "WEBP", lossless=True),
        "e.jpg": encode(CLEAR, "WEBP"),
        "f": encode(picture(20, 31), "PPM"),
    }
    for name, data in files.items():
        write(f"in/{name}", data)
    convert_folder("--format", "raw", "--resize", "24x18", "--device", device)
    for (name, data), output in zip(files.items(), files_in("out"), strict=True):
        expected = decoded(data).resize((24, 18), Image.Resampling.BICUBIC)
        assert read(f"out/{output}") == expected.tobytes(), name


@pytest.mark.parametrize("extension", ["heic", "avif"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_heif_files_give_libheifs_own_pixels(extension, mode):
    path = write(f"a.{extension}", heif_of(encode(picture(80, 64, mode), "PNG"), extension))
    subprocess.run(["heif-convert", path, "theirs.png"], check=True, capture_output=True)
    ours = opened(convert(read(path), "png").stdout)
    assert (ours.mode, ours.tobytes()) == (mode, Image.open("theirs.png").tobytes())


def test_a_heif_file_is_turned_once_and_keeps_its_exif():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "A maker"
    upright = picture(80, 64)
    output = opened(convert(encode(upright, "AVIF", exif=exif, quality=95), "png").stdout)
    expected = upright.transpose(Image.Transpose.ROTATE_270)
    assert np.abs(np.asarray(output, int) - expected).mean() < 3
    assert (output.getexif().get(0x0112, 1), output.getexif()[0x010F]) == (1, "A maker")


def test_webp_output_is_lossless_or_of_the_quality_asked(device):
    source = encode(CLEAR, "PNG")
    exact = opened(convert(source, "webp", "--lossless", "--device", device).stdout)
    assert (exact.format, exact.tobytes()) == ("WEBP", CLEAR.tobytes())
    photo = encode(picture(96, 64), "PNG")
    rough, fine = (convert(photo, "webp", "--quality", q).stdout for q in ("10", "95"))
    errors = [np.abs(np.asarray(opened(f), int) - opened(photo)).mean() for f in (rough, fine)]
    assert len(rough) < len(fine)
    assert errors[1] < min(errors[0], 3)


@pytest.mark.parametrize(
    ("color", "levels"), [("white", (255,) * 3), ("#10a0Ff", (16, 160, 255)), ("1,2,3", (1, 2, 3))]
)
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_a_background_gives_pillows_blend(color, levels, mode):
    image = picture(37, 21, mode)
    expected = Image.new("RGB", image.size, levels)
    expected.paste(image.convert("RGBA"), mask=image.getchannel("A"))
    done = convert(encode(image, "PNG"), "raw", "--background", color, "-q")
    assert (done.stdout, done.stderr) == (expected.tobytes(), b"")


def test_dropped_transparency_is_named_only_if_there_was_some():
    assert b"--background" in convert(encode(CLEAR, "PNG"), "jpg").stderr
    assert convert(encode(picture().convert("RGBA"), "PNG"), "jpg", "-q").stderr == b""
    assert convert(encode(CLEAR, "PNG"), "webp", "-q").stderr == b""


@pytest.mark.parametrize("kind", ["PNG", "WEBP"])
def test_an_animation_gives_its_first_frame_and_a_warning(kind):
    film = encode(picture(), kind, save_all=True, append_images=[picture(seed=1)], lossless=True)
    done = convert(film, "raw")
    assert done.stdout == picture().tobytes()
    assert b"warning: only the first" in done.stderr


def test_truncated_files_of_every_format_cost_only_themselves(device):
    image = noise(64, 64)
    files = [encode(image, kind) for kind in ("PNG", "WEBP", "PPM", "AVIF")]
    files += [encode(image, "WEBP", lossless=True), heif_of(files[0], "heic")]
    for index, data in enumerate(files):
        for number, length in enumerate([20, 60, len(data) // 2, len(data) * 9 // 10]):
            write(f"in/{index}-cut{number}.png", data[:length])
        write(f"in/{index}-whole.png", data)
    convert_folder("--device", device, status=1)
    assert files_in("out") == [f"{index}-whole.jpg" for index in range(len(files))]
    assert all((row["status"] == "error") == ("cut" in row["input"]) for row in report())


def claiming(side):
    """Small files of each format whose headers say that they are squares of that side."""
    lossy = bytearray(encode(kind="WEBP"))
    lossy[26:30] = struct.pack("<2H", side, side)
    lossless = bytearray(encode(kind="WEBP", lossless=True))
    lossless[21:25] = struct.pack("<I", (side - 1) * (1 + (1 << 14)))
    yield from (lossy, lossless, png_of(side, side, 8, 2, 0, bytes(99)))
    yield b"P6 %d %d 255 abc" % (side, side)
    for extension in ("heic", "avif"):
        heif = bytearray(heif_of(encode(picture(64, 64), "PNG"), extension))
        struct.pack_into(">2I", heif, heif.index(b"ispe") + 8, side, side)
        yield heif


def test_a_small_file_that_claims_a_huge_size_is_refused_from_its_header():
    for index, data in enumerate(claiming(16000)):
        write(f"in/{index}.png", data)
    convert_folder("--max-pixels", "1000000", status=1)
    for row in report():
        assert "limit" in row["message"] or "ends before" in row["message"], row
    assert len(report()) == 6


def test_formats_narrows_what_is_read_and_check_takes_jpeg_alone():
    for name, kind in {"a.jpg": "JPEG", "b.png": "PNG", "c.webp": "WEBP"}.items():
        write(f"in/{name}", encode(kind=kind))
    convert_folder("--formats", "jpeg,webp")
    assert files_in("out") == ["a.jpg", "c.jpg"]
    assert b"decoded 1 of 1 " in jetpeg("check", "in").stderr
    assert b"decoded 3 of 3 " in jetpeg("check", "in", "--formats", "all").stderr
    assert b"a PNG image, not a JPEG" in jetpeg("check", "in/b.png", status=1).stdout
    assert b"--formats needs" in jetpeg("check", "in", "--formats", "jpeg,doc", status=2).stderr


def test_pictures_that_cannot_be_read_are_named_as_such():
    write("in/a.jpg", jpeg())
    write("in/b.gif", encode(kind="GIF"))
    assert b"1 GIF picture that this build cannot read: in/b.gif" in convert_folder().stderr


def test_info_describes_every_format():
    write("in/a.png", encode(CLEAR, "PNG", orientation=6))
    write("in/b.webp", encode(picture(), "WEBP"))
    write("in/c.jpg", jpeg())
    files = json.loads(jetpeg("info", "in", "--json").stdout)["files"]
    facts = [(f["format"], f["width"], f["components"], f["orientation"]) for f in files]
    assert facts == [("png", 37, 4, 6), ("webp", 48, 3, 1), ("jpeg", 48, 3, 1)]


def test_a_released_format_wins_over_a_newly_read_namesake():
    write("in/a.avif", encode(picture(seed=1), "AVIF"))
    write("in/a.jpg", jpeg())
    write("in/a.webp", encode(picture(seed=2), "WEBP"))
    convert_folder("--format", "raw")
    assert read("out/a.raw") == decoded(jpeg()).tobytes()
    assert [row["status"] for row in report()] == ["warning", "ok", "warning"]


def test_a_bad_file_does_not_keep_the_output_from_its_good_namesake():
    write("in/a.jpeg", b"<html>")
    write("in/a.png", encode(noise(40, 40), "PNG")[:2000])
    write("in/a.webp", encode(kind="WEBP"))
    convert_folder(status=1)
    assert [row["output"] for row in report()] == [None, None, "out/a.jpg"]


def with_late_height(data):
    at = data.index(b"\xff\xc0") + 5
    return data[:at] + b"\0\0" + data[at + 2 : -2] + segment(0xDC, data[at : at + 2]) + data[-2:]


def with_wrong_checksum(png):
    return png[:-13] + bytes([png[-13] ^ 1]) + png[-12:]


TRAILER = b"\0\0\x01\x0a" + bytes(range(255)) + b"\xff\xc4\0\3junk SEFT"


@pytest.mark.parametrize(
    ("settings", "spoil"),
    [
        ({}, with_late_height),
        ({}, lambda data: data[:-2] + TRAILER),
        ({"progressive": True}, lambda data: data[:-2] + TRAILER),
        ({"kind": "PNG"}, with_wrong_checksum),
        ({"kind": "PNG"}, lambda data: data[:-12]),
        ({"kind": "WEBP", "orientation": 1}, lambda data: data[:-9]),
    ],
)
def test_a_whole_picture_in_a_faulty_wrapper_gives_a_warning(device, settings, spoil):
    sound = encode(**settings)
    done = convert(spoil(sound), "raw", "--device", device)
    assert done.stdout == decoded(sound).tobytes()
    assert b"warning" in done.stderr
    convert(spoil(sound), "raw", "--device", device, "--strict", status=1)


def test_data_after_the_end_of_any_format_is_passed_over():
    for kind in ("JPEG", "PNG", "WEBP", "PPM"):
        done = convert(encode(kind=kind) + bytes(100) + b"more", "raw", "-q")
        assert (done.stdout, done.stderr) == (decoded(encode(kind=kind)).tobytes(), b"")


def test_a_message_names_the_true_cause():
    png, progressive = encode(kind="PNG"), encode(progressive=True)
    second_tables = progressive.index(b"\xff\xc4", progressive.index(b"\xff\xda"))
    assert b"text mode" in convert(png.replace(b"\r\n", b"\n"), "raw", status=1).stderr
    assert b"ends" in convert(progressive[: second_tables + 9], "raw", status=None).stderr


def test_stray_bytes_get_one_verdict_on_every_device(kernel_device):
    for count in range(1, 13):
        for filler in (0, 0x55):
            write(
                f"in/{count}-{filler}.jpg", jpeg(count)[:-2] + bytes([filler] * count) + b"\xff\xd9"
            )
    verdicts = []
    for device in ("cpu", kernel_device):
        jetpeg("check", "in", "--strict", "--device", device, "--report", "report.jsonl", status=1)
        verdicts.append([row["status"] for row in report()])
    assert verdicts[0] == verdicts[1]
    assert set(verdicts[0]) == {"ok", "error"}


def test_text_that_unpacks_to_gigabytes_is_left_out():
    bomb = chunk(b"zTXt", b"Comment\0\0" + zlib.compress(bytes(50 << 20), 9))
    output = convert(with_chunks(encode(kind="PNG"), *[bomb] * 40), "jpg").stdout
    assert len(output) < 2000
