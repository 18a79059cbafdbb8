"""Converting to sRGB, beside Little CMS's own result."""

import io
import struct
import zlib

import numpy as np
import pytest
from pictures import assert_same, file_of, own_route, picture, pixels_of
from PIL import Image, ImageCms
from profiles import ADOBE_RGB, DISPLAY_P3, GRAY, INKS, SRGB, power, rgb_profile

import jetpeg

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (90, 300, 3), np.uint8))
INKED = Image.frombytes("CMYK", (150, 90), NOISE.tobytes()[: 150 * 90 * 4])


def by_little_cms(file):
    image = Image.open(io.BytesIO(file))
    own = ImageCms.ImageCmsProfile(io.BytesIO(image.info["icc_profile"]))
    # Its shortcut for grey is a coarse table.
    flags = ImageCms.Flags.NOOPTIMIZE if image.mode == "L" else ImageCms.Flags.NONE
    return ImageCms.profileToProfile(
        image, own, ImageCms.createProfile("sRGB"), outputMode="RGB", flags=flags
    )


def assert_close(actual, expected):
    errors = np.abs(np.asarray(actual).astype(int) - np.asarray(expected))
    assert errors.mean() < 0.25
    assert np.percentile(errors, 99.9) <= 2


@pytest.mark.parametrize(
    ("image", "profile"),
    [(NOISE, DISPLAY_P3), (NOISE, ADOBE_RGB), (NOISE.convert("L"), GRAY), (INKED, INKS)],
    ids=["Display P3", "Adobe RGB", "grey", "CMYK"],
)
def test_colours_are_little_cmss_and_the_same_everywhere(device, image, profile):
    file = file_of(image, "JPEG", icc_profile=profile, quality=100, subsampling=0)
    route = "auto" if profile is INKS else own_route(device)
    pixels = jetpeg.decode(file, device=device, color="srgb", route=route)
    assert_close(pixels, by_little_cms(file))
    assert_same(pixels, jetpeg.decode(file, device="cpu", color="srgb"))
    assert np.abs(pixels.numpy().astype(int) - pixels_of(file)).mean() > 3
    assert_same(jetpeg.decode(file, device=device), pixels_of(file))


def test_a_batch_of_several_profiles_converts_each_in_any_layout(device):
    profiles = [DISPLAY_P3, None, DISPLAY_P3, ADOBE_RGB, SRGB]
    files = [file_of(Image.fromarray(picture(70, 33)), "JPEG", icc_profile=own) for own in profiles]
    expected = np.stack(jetpeg.decode(files, device="cpu", color="srgb"))
    assert_same(expected[-1], pixels_of(files[-1]))
    options = {"device": device, "color": "srgb", "route": own_route(device)}
    planes = jetpeg.decode(files, format="bgr", layout="chw", region=(3, 4, 50, 20), **options)
    assert_same(np.stack(planes), expected[:, 4:24, 3:53, ::-1].transpose(0, 3, 1, 2))
    assert_same(np.stack(jetpeg.decode(files, format="rgba", **options))[..., :3], expected)
    batch = jetpeg.load(files, resize=(33, 70), dtype="uint8", layout="hwc", **options)
    assert_same(batch, expected)
    gray = jetpeg.decode(files[0], device=device, color="srgb", format="gray")
    assert_same(gray, Image.fromarray(expected[0]).convert("L"))


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF"])
def test_other_formats_are_converted_before_they_meet_a_background(kind):
    clear = NOISE.copy()
    clear.putalpha(NOISE.getchannel("R"))
    file = file_of(clear, kind, icc_profile=ADOBE_RGB, lossless=True, exact=True)
    laid = Image.new("RGB", clear.size, (40, 200, 90))
    laid.paste(by_little_cms(file_of(NOISE, "PNG", icc_profile=ADOBE_RGB)), mask=clear)
    assert_close(jetpeg.decode(file, device="cpu", color="srgb", background=(40, 200, 90)), laid)


def png_with(name, body, png=None):
    png, chunk = png or file_of(NOISE, "PNG"), name + body
    return (
        png[:33]
        + struct.pack(">I", len(body))
        + chunk
        + struct.pack(">I", zlib.crc32(chunk))
        + png[33:]
    )


def test_a_pngs_colour_chunks_count_as_the_profile_that_they_describe():
    linear = rgb_profile(
        power(1), (0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141)
    )
    points = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
    for name, body, profile in (
        (b"cICP", bytes([12, 13, 0, 1]), DISPLAY_P3),
        (b"cHRM", points, DISPLAY_P3),
        (b"gAMA", struct.pack(">I", 100000), linear),
        (b"gAMA", struct.pack(">I", 45455), SRGB),
    ):
        expected = by_little_cms(file_of(NOISE, "PNG", icc_profile=profile))
        assert_close(jetpeg.decode(png_with(name, body), device="cpu", color="srgb"), expected)
    with pytest.warns(jetpeg.ImageWarning, match="high dynamic range"):
        jetpeg.decode(png_with(b"cICP", bytes([9, 16, 0, 1])), device="cpu", color="srgb")


def test_a_pngs_srgb_chunk_ranks_above_its_gamma():
    file = png_with(b"sRGB", b"\0", png_with(b"gAMA", struct.pack(">I", 100000)))
    assert_same(jetpeg.decode(file, device="cpu", color="srgb"), NOISE)


@pytest.mark.parametrize("profile", [DISPLAY_P3[:150], b"junk" * 99, INKS, GRAY])
def test_a_profile_that_cannot_be_used_gives_a_warning_and_the_picture(device, profile):
    file = file_of(NOISE, "JPEG", icc_profile=profile)
    with pytest.warns(jetpeg.ImageWarning, match="colour profile"):
        assert_same(jetpeg.decode(file, device=device, color="srgb"), pixels_of(file))
    assert (
        jetpeg.decode(file, device=device, color="srgb", strict=True, errors="return").kind
        == "damaged"
    )


def test_a_batch_may_have_more_profiles_than_the_cache():
    primaries = (0.6, 0.3, 0.02), (0.2, 0.6, 0.06), (0.16, 0.1, 0.74)
    small = NOISE.crop((0, 0, 60, 60))
    files = [
        file_of(small, "PNG", icc_profile=rgb_profile(power(1 + n / 40), *primaries))
        for n in range(40)
    ]
    for pixels, file in zip(
        jetpeg.decode(files * 2, device="cpu", color="srgb"), files * 2, strict=True
    ):
        assert_close(pixels, by_little_cms(file))
