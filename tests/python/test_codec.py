"""decode, info and encode."""

import array
import io
import mmap
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from pictures import assert_same, jpeg_of, opened, own_route, picture, pixels_of, turned_jpeg
from PIL import Image, ImageOps

import jetpeg


def test_files_decode_to_pillows_pixels(device, paths):
    images = jetpeg.decode(paths, device=device, route=own_route(device))
    for image, path in zip(images, paths, strict=True):
        assert (image.device, image.dtype, image.format) == (device, np.uint8, "rgb")
        assert image.numpy().flags.c_contiguous
        assert_same(image, pixels_of(path))


def test_every_kind_of_source_gives_the_same_image(paths):
    path, data = paths[0], paths[0].read_bytes()
    odd_name = os.fsdecode(b"not utf-8 \xff.png")
    Path(odd_name).write_bytes(data)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        buffers = [data, bytearray(data), memoryview(data), np.frombuffer(data, "u1"), mapped]
        sources = [path, str(path), odd_name, *buffers, array.array("B", data)]
        for image in jetpeg.decode(sources) + [jetpeg.decode(source) for source in sources]:
            assert_same(image, pixels_of(path))


def test_any_iterable_is_a_list(paths):
    assert len(jetpeg.decode(paths[0].parent.glob("*.jpg"))) == len(paths)
    assert len(jetpeg.decode(np.array([str(path) for path in paths]))) == len(paths)
    assert jetpeg.decode([]) == jetpeg.encode([]) == jetpeg.info([]) == []


def test_paths_reach_the_device_without_a_copy(kernel_device, paths):
    def copied(sources):
        before = jetpeg.stats(kernel_device).copied_input_bytes
        jetpeg.decode(sources, device=kernel_device, route="gpu")
        return jetpeg.stats(kernel_device).copied_input_bytes - before

    large = Path("large.jpg")
    large.write_bytes(jpeg_of(picture(640, 480)))
    assert copied([large] * 4) == 0
    assert copied([large.read_bytes()] * 4) > 0


def test_formats_and_layouts_hold_the_same_pixels(device, paths):
    rgb = pixels_of(paths[0])
    assert_same(jetpeg.decode(paths[0], device=device, format="bgr"), rgb[..., ::-1])
    assert_same(jetpeg.decode(paths[0], device=device, layout="chw"), rgb.transpose(2, 0, 1))
    assert_same(
        jetpeg.decode(paths[0], device=device, format="rgba"), opened(paths[0]).convert("RGBA")
    )
    assert_same(
        jetpeg.decode(paths[-1], device=device, format="gray"), pixels_of(paths[-1])[..., 0]
    )


def test_orientation_is_applied_unless_turned_off():
    data = turned_jpeg(6)
    assert_same(jetpeg.decode(data), ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    assert_same(jetpeg.decode(data, orient=False), pixels_of(data))


def test_regions_and_scales_select_pixels(paths):
    first, second = jetpeg.decode(paths[:2], region=[(3, 5, 20, 11), (0, 1, 2, 3)])
    assert_same(first, pixels_of(paths[0])[5:16, 3:23])
    assert_same(second, pixels_of(paths[1])[1:4, 0:2])
    with Image.open(paths[2]) as draft:
        draft.draft("RGB", (32, 24))
        assert_same(jetpeg.decode(paths[2], scale=4), draft)


def test_out_is_filled_and_its_surroundings_are_left_alone(device, paths):
    canvas = np.full((50, 80, 3), 7, np.uint8)
    expected, window = canvas.copy(), canvas[2:47, 5:72]
    expected[2:47, 5:72] = pixels_of(paths[0])
    assert jetpeg.decode(paths[0], device=device, out=window) is window
    assert_same(canvas, expected)


def test_a_wrong_out_is_refused(paths):
    with pytest.raises(ValueError, match=r"the result is \(45, 67, 3\) uint8"):
        jetpeg.decode(paths[0], out=np.zeros((45, 60, 3), np.uint8))
    frozen = np.frombuffer(bytes(45 * 67 * 3), np.uint8).reshape(45, 67, 3)
    with pytest.raises(ValueError, match="read-only"):
        jetpeg.decode(paths[0], out=frozen)
    with pytest.raises(ValueError, match="contiguous"):
        jetpeg.decode(paths[0], out=frozen.copy()[::-1])
    with pytest.raises(ValueError, match="1 entries for 2"):
        jetpeg.decode(paths[:2], out=[frozen.copy()])


def test_a_bad_file_raises_with_its_index_name_and_reason(device, paths):
    Image.new("RGB", (4, 4)).save("png.jpg", "PNG")
    with pytest.raises(ValueError, match=r"image 1 \('png.jpg'\): .*PNG") as caught:
        jetpeg.decode([paths[0], "png.jpg"], device=device, formats="jpeg")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.index, error.name, error.kind) == (
        jetpeg.ImageError,
        1,
        "png.jpg",
        "not-jpeg",
    )


def test_the_other_images_arrive_when_errors_are_returned(device, paths):
    os.mkfifo("pipe.jpg")
    with Path("huge.jpg").open("wb") as huge:
        huge.truncate(3 << 30)
    bad = {
        b"": "empty",
        "absent.jpg": "No such file",
        "photos": "regular",
        "pipe.jpg": "regular",
        "huge.jpg": "2 GiB",
    }
    first, *errors, last = jetpeg.decode([paths[0], *bad, paths[1]], device=device, errors="return")
    assert_same(first, pixels_of(paths[0]))
    assert_same(last, pixels_of(paths[1]))
    for index, (error, words) in enumerate(zip(errors, bad.values(), strict=True), 1):
        assert error.index == index
        assert words in error.reason


def test_a_cut_file_warns_at_the_callers_line_or_fails_if_strict(device, paths):
    cut = paths[2].read_bytes()[:-900]
    with pytest.warns(jetpeg.ImageWarning, match="image 0") as warned:
        image = jetpeg.decode(cut, device=device)
    assert warned[0].filename == __file__
    assert_same(image.numpy()[:16], pixels_of(paths[2])[:16])
    assert jetpeg.decode(cut, device=device, strict=True, errors="return").kind == "damaged"


def test_a_device_failure_is_not_a_value_error(paths):
    with pytest.raises(jetpeg.DeviceError, match="cuda:99") as caught:
        jetpeg.decode(paths, device="cuda:99", errors="return")
    assert not isinstance(caught.value, ValueError)


@pytest.mark.parametrize(
    "options",
    [
        {"device": "tpu"},
        {"format": "cmyk"},
        {"layout": "nchw"},
        {"dtype": "int8"},
        {"dtype": "float32"},
        {"bit_depth": 12},
        {"format": "rgba", "layout": "chw"},
        {"scale": 3},
        {"region": (0, 0, 0, 0)},
        {"region": (-1, 0, 5, 5)},
        {"errors": "ignore"},
        {"stream": 5, "device": "cpu"},
    ],
    ids=str,
)
def test_a_bad_option_is_named(paths, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        jetpeg.decode(paths, **{"errors": "return"} | options)


def test_a_source_of_another_type_is_named(paths):
    with pytest.raises(TypeError, match=r"source 1 is a .*int"):
        jetpeg.decode([paths[0], 5])


def test_an_open_file_is_not_taken_for_a_list_of_lines(paths):
    with paths[0].open("rb") as file:
        for source in (file, io.BytesIO(paths[0].read_bytes())):
            with pytest.raises(TypeError, match=r"source 0 is a .*io\."):
                jetpeg.decode(source, errors="return")


def test_info_reads_the_headers(paths):
    found = jetpeg.info(turned_jpeg(6))
    factors = ((2, 2), (1, 1), (1, 1))
    assert found == jetpeg.Info(
        48, 32, 6, 3, 8, "baseline", "huffman", "ycbcr", factors, 0, {"exif"}
    )
    *many, error = jetpeg.info([paths[-1]] * 70 + ["absent.jpg"], errors="return")
    assert {each.color_space for each in many} == {"gray"}
    assert (error.index, error.name) == (70, "absent.jpg")


@pytest.mark.parametrize(
    ("ours", "pillows"),
    [
        ({}, {}),
        ({"quality": 35, "subsampling": "444"}, {"quality": 35, "subsampling": 0}),
        ({"optimize": True}, {"optimize": True}),
        ({"progressive": True}, {"progressive": True}),
        ({"restart_interval": 3}, {"restart_marker_blocks": 3}),
    ],
    ids=str,
)
def test_encoding_gives_pillows_bytes(device, ours, pillows):
    pixels = picture(67, 45)
    on_device = jetpeg.asarray(pixels).to(device)
    expected = jpeg_of(pixels, **pillows)
    assert jetpeg.encode(on_device, **ours) == expected
    assert jetpeg.encode([pixels, on_device], device=device, **ours) == [expected] * 2


def test_metadata_is_carried_over_or_stripped():
    source = turned_jpeg(6)
    image = jetpeg.decode(source)
    exif = Image.open(io.BytesIO(jetpeg.encode(image, metadata_from=source))).getexif()
    assert (exif[0x0112], exif[0x010F]) == (1, "A maker")
    assert (
        jetpeg.info(jetpeg.encode(image, metadata_from=source, keep_orientation=True)).orientation
        == 6
    )
    assert not jetpeg.info(jetpeg.encode(image, metadata_from=source, strip=["exif"])).metadata
    with pytest.raises(jetpeg.ImageError, match="No such file"):
        jetpeg.encode(image, metadata_from="absent.jpg")


def test_an_image_that_cannot_be_encoded_costs_only_itself():
    pixels = picture(20, 10)
    error, file = jetpeg.encode([pixels.astype("float32"), pixels], errors="return")
    assert (error.index, file) == (0, jpeg_of(pixels))
