"""Thumbnails, and shrinking on load."""

import asyncio
import io
from pathlib import Path

import numpy as np
import pytest
from pictures import assert_same, file_of, own_route, picture
from PIL import Image, ImageOps
from profiles import DISPLAY_P3

import jetpeg

LANCZOS = Image.Resampling.LANCZOS
SMOOTH = Image.fromarray(picture(12, 8)).resize((603, 401), LANCZOS)
PHOTO = file_of(SMOOTH, "JPEG", quality=95, subsampling=0)


def opened(file):
    return Image.open(io.BytesIO(file))


def distance(file, expected):
    return np.abs(np.asarray(opened(file), int) - np.asarray(expected)).mean()


@pytest.mark.parametrize(
    ("size", "options", "expected"),
    [
        (60, {}, (60, 40)),
        ((20, 200), {}, (30, 20)),
        ((None, 90), {}, (90, 60)),
        ((100, None), {"mode": "crop"}, (150, 100)),
        ("12.5%", {}, (75, 50)),
        ((30, 20), {"mode": "crop"}, (20, 30)),
        ((50, 50), {"mode": "pad"}, (50, 50)),
        (1000, {}, (603, 401)),
        (1000, {"mode": "crop"}, (401, 401)),
        (700, {"mode": "pad"}, (700, 700)),
        (700, {"enlarge": True}, (700, 466)),
        ((1, 1), {}, (1, 1)),
    ],
)
def test_each_kind_of_size_gives_its_shape(size, options, expected):
    assert opened(jetpeg.thumbnail(PHOTO, size, device="cpu", **options)).size == expected


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["fit", "crop"])
def test_shrinking_on_load_moves_nothing(orientation, mode):
    file = file_of(SMOOTH, "JPEG", orientation, quality=95, subsampling=0)
    small = jetpeg.thumbnail(file, 24, mode=mode, format="png", device="cpu")
    upright, size = ImageOps.exif_transpose(opened(file)), opened(small).size
    expected = (
        ImageOps.fit(upright, size, LANCZOS) if mode == "crop" else upright.resize(size, LANCZOS)
    )
    assert distance(small, expected) < 1


def mixed_files():
    clear = SMOOTH.copy()
    clear.putalpha(SMOOTH.getchannel("G"))
    return [
        PHOTO,
        file_of(SMOOTH, "JPEG", 6, icc_profile=DISPLAY_P3, progressive=True),
        file_of(SMOOTH.convert("L"), "JPEG"),
        file_of(clear, "PNG"),
        file_of(SMOOTH, "WEBP"),
        file_of(SMOOTH, "BMP"),
    ]


@pytest.mark.parametrize(("mode", "format"), [("fit", "jpeg"), ("crop", "webp"), ("pad", "png")])
def test_every_device_and_form_gives_the_same_files(device, mode, format):
    files, options = mixed_files(), {"sizes": [40, (None, 100)], "mode": mode, "format": format}
    expected = [jetpeg.thumbnail(file, device="cpu", **options) for file in files]
    assert all(opened(small).width <= 40 < opened(large).width for small, large in expected)
    paths = [Path(f"{number}.jpg") for number in range(len(files))]
    for path, file in zip(paths, files, strict=True):
        path.write_bytes(file)
    options |= {"device": device, "route": own_route(device)}

    async def one_by_one():
        return await asyncio.gather(*(jetpeg.thumbnail_async(path, **options) for path in paths))

    assert jetpeg.thumbnail(files, **options) == jetpeg.thumbnail(paths, **options) == expected
    assert asyncio.run(one_by_one()) == expected


def test_colours_are_srgb_unless_the_profile_is_kept():
    file = file_of(SMOOTH, "PNG", icc_profile=DISPLAY_P3)
    converted = Image.fromarray(jetpeg.decode(file, device="cpu", color="srgb").numpy())
    plain, kept = (
        jetpeg.thumbnail(file, 60, format="png", keep=k, device="cpu") for k in ((), "icc")
    )
    assert distance(plain, converted.resize((60, 40), LANCZOS)) < 0.1
    assert distance(kept, SMOOTH.resize((60, 40), LANCZOS)) < 0.1
    assert (opened(plain).info, opened(kept).info) == ({}, {"icc_profile": DISPLAY_P3})


def test_metadata_stays_only_if_it_is_named():
    exif = Image.Exif()
    exif[0x010F], exif[0x0112], exif[0x8825] = "A maker", 6, {1: "N"}
    Path("a.jpg").write_bytes(file_of(SMOOTH, "JPEG", exif=exif, comment="Private"))
    assert jetpeg.info(jetpeg.thumbnail("a.jpg", 30, device="cpu")).metadata == set()
    for keep, place in (("exif", {}), (("exif", "location"), {1: "N"})):
        kept = opened(jetpeg.thumbnail("a.jpg", 30, keep=keep, device="cpu")).getexif()
        assert (kept[0x010F], kept[0x0112], kept.get_ifd(0x8825)) == ("A maker", 1, place)


def test_transparency_and_margins_are_white_where_there_is_no_alpha():
    file = file_of(Image.new("RGBA", (40, 20), (0, 0, 0, 0)), "PNG")

    def colors(source, **options):
        small = opened(jetpeg.thumbnail(source, 16, mode="pad", device="cpu", **options))
        return small.getpixel((0, 0)), small.getpixel((8, 8))

    assert colors(file) == ((255, 255, 255),) * 2
    assert [color[3] for color in colors(file, format="png")] == [0, 0]
    assert colors(file, format="png", background=(1, 2, 3)) == ((1, 2, 3),) * 2
    black = file_of(Image.new("L", (40, 20)), "JPEG")
    assert colors(black, format="png", background=(9, 0, 0)) == ((9, 0, 0), (0, 0, 0))


def test_a_bad_source_costs_only_itself_in_rounds_of_any_size(device, configure):
    configure(memory_budget=1 << 20, max_pixels=250_000)
    too_large = file_of(SMOOTH.resize((600, 500)), "JPEG")
    results = jetpeg.thumbnail(
        [PHOTO, b"junk", too_large, None] * 70, sizes=[99, 9], device=device, errors="return"
    )
    assert results[::4] == [jetpeg.thumbnail(PHOTO, sizes=[99, 9], device="cpu")] * 70
    kinds = {(index % 4, error.kind) for index, error in enumerate(results) if index % 4}
    assert kinds == {(1, "not-jpeg"), (2, "limit"), (3, "argument")}
    assert (
        jetpeg.thumbnail(PHOTO, 9999, enlarge=True, device=device, errors="return").kind == "limit"
    )


def test_cancelled_requests_leave_the_others_whole():
    async def main():
        tasks = [
            asyncio.create_task(jetpeg.thumbnail_async(PHOTO, 50, device="cpu")) for _ in range(40)
        ]
        await asyncio.sleep(0)
        for task in tasks[::2]:
            task.cancel()
        return await asyncio.gather(*tasks[1::2])

    assert asyncio.run(main()) == [jetpeg.thumbnail(PHOTO, 50, device="cpu")] * 20


@pytest.mark.parametrize("size", [None, 0, "half", "0%", (None, None), (1, 2, 3), 1.5])
def test_a_wrong_size_is_named(size):
    with pytest.raises(ValueError, match="size"):
        jetpeg.thumbnail(PHOTO, size)


def test_load_shrinks_on_load_as_far_as_leaves_twice_its_size(device):
    steps = {"device": device, "dtype": "uint8", "layout": "hwc"}
    for side, scale in ((25, 8), (26, 4), (101, 1)):
        scaled = jetpeg.decode(PHOTO, device="cpu", scale=scale)
        batch = jetpeg.load(PHOTO, resize=side, shrink_on_load=True, **steps)
        assert_same(batch, jetpeg.load(scaled, resize=side, **steps))
    region = {"resize": (20, 20), "region": (200, 100, 400, 300), **steps}
    quick, exact = (jetpeg.load(PHOTO, shrink_on_load=on, **region).numpy() for on in (True, False))
    assert 0 < np.abs(quick.astype(int) - exact).mean() < 1
