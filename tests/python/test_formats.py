"""Other formats than JPEG, decoded pictures as sources, and camera streams."""

import asyncio
import io
import os
import struct
from pathlib import Path

import numpy as np
import pytest
from pictures import PILLOW, assert_same, file_of, jpeg_of, picture, pixels_of, run_python
from PIL import Image, ImageOps

import jetpeg

CLEAR = Image.fromarray(np.dstack([picture(37, 21), picture(37, 21, 1)[..., 0]]))
MODES = {
    "JPEG": ("RGB", "L", "CMYK"),
    "PNG": ("RGB", "L", "1", "P", "LA", "RGBA"),
    "WEBP": ("RGB", "RGBA"),
    "PPM": ("RGB", "L", "1"),
    "GIF": ("P", "L"),
    "BMP": ("RGB", "P", "1"),
    "TIFF": ("RGB", "RGBA", "CMYK", "P"),
    "TGA": ("RGB",),
}


def mixed_files():
    return [file_of(CLEAR.convert(mode), kind) for kind in MODES for mode in MODES[kind]]


def as_paths(files, extension):
    paths = [Path(f"été {number}{extension}") for number in range(len(files))]
    for path, file in zip(paths, files, strict=True):
        path.write_bytes(file)
    return paths


def resized(files, size=(9, 14)):
    images = (Image.fromarray(pixels_of(file)) for file in files)
    return np.stack([image.resize(size[::-1], Image.Resampling.BILINEAR) for image in images])


STEPS = {"resize": (9, 14), "dtype": "uint8", "layout": "hwc", "pillow": PILLOW}


@pytest.mark.parametrize("extension", [None, ".jpg", ".GIF", ""])
def test_a_mixed_batch_equals_pillow_under_any_name(device, extension):
    files = mixed_files()
    sources = files if extension is None else as_paths(files, extension)
    outs = [np.zeros((21, 37, 3), np.uint8) for _ in files]
    for images in (
        jetpeg.decode(sources, device=device),
        jetpeg.decode(sources, device=device, out=outs),
        asyncio.run(jetpeg.decode_async(sources, device=device)),
    ):
        for image, file in zip(images, files, strict=True):
            assert_same(image, pixels_of(file))
    assert_same(jetpeg.load(sources, device=device, **STEPS), resized(files))
    assert_same(asyncio.run(jetpeg.load_async(sources, device=device, **STEPS)), resized(files))


def test_jpeg_files_keep_their_route_in_a_mixed_batch(kernel_device):
    files = [jpeg_of(picture(40, 30)), file_of(CLEAR, "PNG"), file_of(CLEAR, "BMP")]
    before = jetpeg.stats(kernel_device)
    jetpeg.load(files, device=kernel_device, route="gpu", resize=8)
    after = jetpeg.stats(kernel_device)
    assert (after.gpu_images - before.gpu_images, after.cpu_images - before.cpu_images) == (1, 2)


def test_formats_narrows_what_is_read():
    files = [file_of(CLEAR.convert("RGB"), kind) for kind in ("JPEG", "PNG", "GIF", "TGA")]
    for formats, place in (("jpg", 0), (["PNG"], 1), ({"gif"}, 2), (("tga",), 3)):
        for call in (jetpeg.info, lambda *a, **k: jetpeg.decode(*a, device="cpu", **k)):
            results = call(files, formats=formats, errors="return")
            kinds = [result.kind if isinstance(result, Exception) else None for result in results]
            assert kinds == [None if index == place else "not-jpeg" for index in range(4)]
    for wrong in ("doc", "eps", []):
        with pytest.raises(ValueError, match="formats is"):
            jetpeg.decode(files, formats=wrong)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_deep_samples_are_scaled_and_not_clipped(device, kind):
    samples = np.random.default_rng(0).integers(0, 65536, (9, 7), np.uint16)
    file = file_of(Image.fromarray(samples), kind)
    assert_same(jetpeg.decode(file, device=device, format="gray", dtype="uint16"), samples)
    assert_same(
        jetpeg.decode(file, device=device, format="gray"), np.rint(samples / 257).astype("u1")
    )


def test_a_tiff_of_floats_runs_from_zero_to_one():
    file = file_of(Image.fromarray(np.float32([[0, 0.2, 1]])), "TIFF")
    assert_same(jetpeg.decode(file, device="cpu", format="gray"), np.uint8([[0, 51, 255]]))


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF"])
def test_alpha_is_kept_or_laid_on_a_colour(device, kind):
    file = file_of(CLEAR, kind, lossless=True, exact=True)
    laid = Image.new("RGB", CLEAR.size, (9, 99, 199))
    laid.paste(CLEAR, mask=CLEAR)
    assert_same(jetpeg.decode(file, device=device, format="rgba"), CLEAR)
    assert_same(jetpeg.decode(file, device=device, background=[9, 99, 199]), laid)
    batch = jetpeg.load(file, device=device, background=(9, 99, 199), **STEPS)
    assert_same(batch, resized([file_of(laid, "PNG")]))


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF"])
def test_every_format_comes_upright(kind):
    file = file_of(CLEAR.convert("RGB"), kind, orientation=6)
    upright, found = ImageOps.exif_transpose(Image.open(io.BytesIO(file))), jetpeg.info(file)
    assert (found.upright_width, found.upright_height) == upright.size == (21, 37)
    assert_same(jetpeg.decode(file, device="cpu", region=(0, 0, 21, 37)), upright)


def test_a_region_counts_in_every_format():
    files, region = mixed_files(), (3, 5, 20, 9)
    crops = [pixels_of(file)[5:14, 3:23] for file in files]
    assert_same(np.stack(jetpeg.decode(files, device="cpu", region=region)), crops)
    batch = jetpeg.load(files, device="cpu", region=region, **STEPS)
    assert_same(batch, resized(file_of(Image.fromarray(crop), "PNG") for crop in crops))


def test_info_describes_every_format():
    found = jetpeg.info([file_of(CLEAR, kind) for kind in ("PNG", "WEBP", "TIFF")])
    found += jetpeg.info([file_of(CLEAR.convert("L"), kind) for kind in ("JPEG", "PPM", "BMP")])
    assert [each.format for each in found] == ["png", "webp", "tiff", "jpeg", "pnm", "bmp"]
    facts = [(each.width, each.components, each.alpha, each.color_space) for each in found]
    assert facts == [(37, 4, True, "rgb")] * 3 + [(37, 1, False, "gray")] * 3


def test_a_truncated_file_of_any_format_costs_only_itself(device):
    whole = [file_of(CLEAR.convert("RGB"), kind) for kind in MODES if kind != "JPEG"]
    cut = [file[: len(file) // 2] for file in whole] + [file[:19] for file in whole[:-1]]
    batch, errors = jetpeg.load(cut + whole, device=device, errors="return", **STEPS)
    assert [(error.index, error.kind) for error in errors] == [
        (i, "damaged") for i in range(len(cut))
    ]
    assert_same(batch.numpy()[len(cut) :], resized(whole))


def test_a_small_file_of_pillows_that_claims_a_huge_size_is_refused(configure):
    gif, bmp = bytearray(file_of(CLEAR, "GIF")), bytearray(file_of(CLEAR, "BMP"))
    configure(max_pixels=10**6)
    for side in (9000, 60000):
        struct.pack_into("<2H", gif, 6, side, side)
        struct.pack_into("<2I", bmp, 18, side, side)
        errors = jetpeg.decode([gif, bmp], device="cpu", errors="return")
        assert [error.kind for error in errors] == ["limit", "limit"]


def test_an_animated_gif_gives_its_first_frame_and_a_warning():
    film = file_of(CLEAR, "GIF", save_all=True, append_images=[CLEAR.rotate(9)])
    with pytest.warns(jetpeg.ImageWarning, match="only the first"):
        assert_same(jetpeg.decode(film, device="cpu"), pixels_of(film))
    assert jetpeg.decode(film, device="cpu", strict=True, errors="return").kind == "damaged"


def test_no_plug_in_that_could_start_a_program_sees_a_file(monkeypatch):
    asked = []
    monkeypatch.setattr("PIL.EpsImagePlugin.EpsImageFile._open", lambda _: asked.append("EPS"))
    monkeypatch.setitem(Image.OPEN, "OTHER", (lambda *_: asked.append("OTHER"), None))
    error = jetpeg.decode(file_of(CLEAR.convert("RGB"), "EPS"), device="cpu", errors="return")
    assert (error.kind, asked) == ("not-jpeg", [])


def test_without_pillow_its_formats_are_named_and_the_rest_are_read():
    paths = as_paths([file_of(CLEAR, "PNG"), file_of(CLEAR, "GIF")], "")
    code = """
        import sys, jetpeg
        sys.modules["PIL"] = None
        png, gif = jetpeg.decode(sys.argv[1:], device="cpu", errors="return")
        print(png.shape, gif.reason)
    """
    assert run_python(code, *paths) == "(21, 37, 3) the file is a GIF image, which needs Pillow\n"


def test_load_takes_pictures_that_are_decoded_already(device):
    pixels = picture(37, 21)
    file = file_of(Image.fromarray(pixels), "PNG")
    sources = [
        pixels,
        pixels.transpose(2, 0, 1).copy(),
        pixels[:, ::-1].copy()[:, ::-1],
        pixels.astype(np.uint16) * 257,
        Image.fromarray(pixels),
        Image.open(io.BytesIO(file)),
        jetpeg.decode(file, device=device, format="bgr"),
        np.frombuffer(file, np.uint8),
        np.frombuffer(file, np.uint8)[:, None],
    ]
    assert_same(jetpeg.load(sources, device=device, **STEPS), resized([file] * len(sources)))
    assert_same(jetpeg.load(np.stack([pixels] * 2), device=device, **STEPS), resized([file] * 2))
    for mode in ("P", "CMYK", "LA", "1"):
        expected = resized([file_of(CLEAR.convert(mode).convert("RGB"), "PNG")])
        assert_same(jetpeg.load(CLEAR.convert(mode), device=device, **STEPS), expected)


def test_a_source_that_is_no_picture_costs_only_itself(device):
    good = picture(9, 9)
    sources = [None, good.astype(np.float32), np.zeros((9, 9, 2), np.uint8), good.astype(int), good]
    batch, errors = jetpeg.load(sources, device=device, errors="return", **STEPS)
    assert [(error.index, error.kind) for error in errors] == [(i, "argument") for i in range(4)]
    assert batch.numpy().any(axis=(1, 2, 3)).tolist() == [False] * 4 + [True]


def test_tensors_and_arrows_columns_are_sources(torch_device):
    torch, arrow = pytest.importorskip("torch"), pytest.importorskip("pyarrow")
    import jetpeg.torch

    files = [file_of(CLEAR.convert("RGB"), kind) for kind in ("JPEG", "PNG", "GIF")]
    contents = [torch.frombuffer(bytearray(file), dtype=torch.uint8) for file in files]
    pictures = [jetpeg.torch.decode(file, device=torch_device, layout="chw") for file in files]
    column = arrow.array(files)
    for sources in (
        contents,
        pictures,
        torch.stack(pictures),
        column,
        arrow.chunked_array([column]),
    ):
        assert_same(jetpeg.torch.load(sources, device=torch_device, **STEPS).cpu(), resized(files))


def test_a_loader_keeps_the_classes_of_other_formats(torch_device):
    pytest.importorskip("torch")
    from jetpeg.torch import Loader

    for kind in ("JPEG", "PNG", "WEBP", "BMP", "TIFF"):
        Path("set", kind).mkdir(parents=True)
        Path("set", kind, f"a.{kind}").write_bytes(file_of(CLEAR.convert("RGB"), kind))
    for steps in ({"size": 8}, {"resize": 8}):
        ((images, labels),) = Loader("set", 5, device=torch_device, errors="raise", **steps)
        assert (labels.tolist(), images.flatten(1).any(1).tolist()) == ([0, 1, 2, 3, 4], [True] * 5)


@pytest.mark.parametrize("format", ["png", "webp", "pnm"])
def test_other_formats_are_written(device, format):
    pixels = np.asarray(CLEAR.convert("RGB") if format == "pnm" else CLEAR)
    file = jetpeg.encode(jetpeg.asarray(pixels).to(device), format=format, lossless=True)
    assert jetpeg.info(file).format == format
    assert_same(Image.open(io.BytesIO(file)), pixels)


def test_metadata_goes_from_one_format_to_another_less_the_location():
    exif = Image.Exif()
    exif[0x010F], exif[0x8825] = "A maker", {1: "N"}
    (path,) = as_paths([file_of(CLEAR, "WEBP", exif=exif)], ".webp")
    for strip, place in (((), {1: "N"}), ("location", {})):
        file = jetpeg.encode(CLEAR, format="png", metadata_from=path, strip=strip)
        kept = Image.open(io.BytesIO(file)).getexif()
        assert (kept[0x010F], kept.get_ifd(0x8825)) == ("A maker", place)


def test_a_reframed_picture_loses_the_makers_note():
    exif = Image.Exif()
    exif[0x8769] = {0x927C: b"Where the focus was"}
    source = file_of(CLEAR, "PNG", exif=exif)
    for reframed in (False, True):
        file = jetpeg.encode(CLEAR, format="png", metadata_from=source, reframed=reframed)
        assert (b"the focus" in file) != reframed
    assert b"the focus" not in jetpeg.encode(CLEAR, metadata_from=source, quarter_turned=True)


@pytest.mark.parametrize(("turned", "density"), [(False, (200, 100)), (True, (100, 200))])
def test_a_quarter_turn_swaps_the_densitys_axes(turned, density):
    source = file_of(CLEAR.convert("RGB"), "JPEG", dpi=(200, 100))
    file = jetpeg.encode(CLEAR, metadata_from=source, quarter_turned=turned)
    assert Image.open(io.BytesIO(file)).info["dpi"] == density


def test_some_images_of_a_batch_may_have_no_file_to_take_metadata_from():
    pixels = CLEAR.convert("RGB")
    source = file_of(pixels, "JPEG", comment="A remark")
    first, second = jetpeg.encode([pixels, pixels], metadata_from=[None, source])
    assert first == jetpeg.encode(pixels)
    assert Image.open(io.BytesIO(second)).info["comment"] == b"A remark"


FRAMES = [jpeg_of(picture(24, 16, seed)) for seed in range(3)]
MULTIPART = b"".join(b"--edge\r\nContent-Type: image/jpeg\r\n\r\n%s\r\n" % f for f in FRAMES)


def test_frames_come_from_paths_files_bytes_and_pieces():
    (path,) = as_paths([MULTIPART], ".mjpeg")
    pieces = [b"", *(MULTIPART[at : at + 7] for at in range(0, len(MULTIPART), 7))]
    for stream in (path, io.BytesIO(MULTIPART), b"".join(FRAMES), pieces):
        assert list(jetpeg.frames(stream)) == FRAMES


def test_a_pipes_frame_comes_before_the_next_is_written():
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as pipe, os.fdopen(writing, "wb", buffering=0) as camera:
        frames = jetpeg.frames(pipe)
        for frame in FRAMES:
            camera.write(frame)
            assert next(frames) == frame


def test_a_damaged_frame_costs_only_itself():
    stream = FRAMES[0][:-50] + FRAMES[1] + FRAMES[0][50:] + FRAMES[2]
    with pytest.warns(jetpeg.ImageWarning) as caught:
        assert list(jetpeg.frames(stream)) == [FRAMES[0][:-50], *FRAMES[1:]]
    assert [warning.message.index for warning in caught] == [0, 2]
    with pytest.raises(jetpeg.ImageError, match="limit"):
        list(jetpeg.frames(FRAMES[0], errors="raise", max_bytes=99))
