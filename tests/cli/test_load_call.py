"""jp_load against the same steps done one by one in Pillow and NumPy."""

import io

import numpy as np
from harness import ORIENTATION_TAG, needs_new_pillow
from PIL import Image, ImageOps
from pipe import FILTERS, FITS, TENSOR_FORMATS, Load, Source, load, pillow_filter

pytestmark = needs_new_pillow

OK, WARNING, BAD_ARGUMENT, NOT_JPEG, DAMAGED = 0, 1, -1, -2, -3
GPU_ROUTE, CPU_ROUTE = 1, 2
IMAGENET = {"mean": (0.485, 0.456, 0.406), "deviation": (0.229, 0.224, 0.225)}


def make_file(rng, width, height, orientation=1):
    coarse = rng.integers(0, 256, (height // 3 + 1, width // 3 + 1, 3), np.uint8)
    image = Image.fromarray(coarse).resize((width, height))
    exif, file = Image.Exif(), io.BytesIO()
    exif[ORIENTATION_TAG] = orientation
    image = image.convert("L") if rng.random() < 0.15 else image
    image.save(file, "JPEG", quality=90, subsampling=int(rng.integers(3)), exif=exif)
    return file.getvalue()


def random_source(rng, oriented):
    sides, orientation = rng.integers(1, rng.choice([20, 160]), 2), int(rng.integers(1, 9))
    source = Source(make_file(rng, *sides.tolist(), orientation), flip=bool(rng.integers(2)))
    if rng.random() < 0.5:
        sides = sides[::-1] if oriented and orientation > 4 else sides
        corner = rng.integers(0, sides)
        source.crop = (*corner.tolist(), *(rng.integers(corner, sides) + 1 - corner).tolist())
    return source


def random_call(rng):
    oriented = rng.random() < 0.8
    call = Load(
        [random_source(rng, oriented) for _ in range(6)],
        size=tuple(rng.integers(1, 80, 2).tolist()),
        format=rng.choice(list(TENSOR_FORMATS)),
        sample=rng.choice(["uint8", "float16", "bfloat16", "float32"]),
        fit=rng.choice(FITS),
        filter=rng.choice(FILTERS),
        padding=tuple(rng.integers(0, 256, 3).tolist()),
        ignore_orientation=not oriented,
    )
    if call.fit != "stretch" and rng.random() < 0.7:
        call.side = int(rng.integers(1, 70))
    if call.sample != "uint8" and rng.random() < 0.8:
        call.mean, call.deviation = tuple(rng.random(3)), tuple(rng.uniform(0.1, 1, 3))
    return call


def opened(call, source):
    image = Image.open(io.BytesIO(source.data))
    mode = "L" if call.format == "GRAY" else "RGB"
    image.draft(mode, (image.width // source.scale, image.height // source.scale))
    image = (image if call.ignore_orientation else ImageOps.exif_transpose(image)).convert(mode)
    x, y, width, height = source.crop
    return image.crop((x, y, x + width, y + height)) if width else image


def resized(call, image):
    size = call.size
    if call.fit != "stretch":
        measure, opposite = (min, max) if call.fit == "shorter" else (max, min)
        side = call.side or opposite(call.size)
        size = [max(side * length // measure(image.size), 1) for length in image.size]
    return np.atleast_3d(image.resize(size, pillow_filter(call.filter)))


def centred(call, pixels):
    slot = np.full((*call.size[::-1], pixels.shape[2]), call.padding[: pixels.shape[2]], np.uint8)
    kept, placed = [], []
    for length, room in zip(pixels.shape[:2], slot.shape[:2], strict=True):
        cut, gap = max(round((length - room) / 2), 0), max((room - length) // 2, 0)
        kept.append(slice(cut, cut + room))
        placed.append(slice(gap, gap + length))
    slot[tuple(placed)] = pixels[tuple(kept)]
    return slot


def normalized_bits(call, slot):
    if call.sample == "uint8":
        return slot
    mean = np.float32(call.mean[: slot.shape[2]])
    deviation = np.float32([value or 1 for value in call.deviation[: slot.shape[2]]])
    floats = (slot.astype(np.float32) / np.float32(255) - mean) / deviation
    if call.sample == "float16":
        return floats.astype(np.float16).view(np.uint16)
    bits = floats.view(np.uint32)
    return bits if call.sample == "float32" else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16


def expected_slot(call, source):
    pixels = resized(call, opened(call, source))
    slot = centred(call, pixels[..., ::-1] if call.format.startswith("BGR") else pixels)
    return normalized_bits(call, slot[:, ::-1] if source.flip else slot)


def assert_loads_exactly(device, calls):
    for call, statuses, routes, tensor in load(device, calls):
        assert set(statuses) == {OK}, str(call)
        assert set(routes) == {CPU_ROUTE if device == "cpu" else GPU_ROUTE}
        for index, source in enumerate(call.sources):
            assert np.array_equal(tensor[index], expected_slot(call, source)), f"{index} of {call}"


def test_random_batches_equal_pillow_and_numpy(device, rng):
    assert_loads_exactly(device, [random_call(rng) for _ in range(40)])


def test_the_usual_steps_for_imagenet_at_any_scale_and_ratio(device, rng):
    sources = [Source(make_file(rng, *size)) for size in [(500, 375), (333, 500), (900, 7)]]
    sources.append(Source(make_file(rng, 640, 480), scale=2, flip=True))
    usual = Load(sources, (224, 224), sample="float16", fit="shorter", side=256, **IMAGENET)
    tall = Source(make_file(rng, 3000, 8), flip=True), Source(make_file(rng, 8, 3000))
    squeezed = Load(tall, (3, 3), sample="float32", filter="lanczos", **IMAGENET)
    assert_loads_exactly(device, [usual, squeezed])


def test_a_failed_image_leaves_zeros_and_its_status(device, rng):
    good = make_file(rng, 60, 40)
    sources = [Source(good), Source(b"\x89PNG\r\n\x1a\n"), Source(good, crop=(50, 0, 11, 5))]
    sources += [Source(good[:-200]), Source(good, flip=True)]
    shared = {"fit": "longer", "padding": (9, 9, 9), **IMAGENET}
    strict = Load(sources, (17, 15), sample="float16", strict=True, **shared)
    lenient = Load(sources, (17, 15), format="RGB", sample="float32", **shared)
    for call, statuses, _, tensor in load(device, [strict, lenient]):
        assert statuses == [OK, NOT_JPEG, BAD_ARGUMENT, DAMAGED if call.strict else WARNING, OK]
        assert [slot.any() for slot in tensor] == [status >= 0 for status in statuses]
        for index in 0, 4:
            assert np.array_equal(tensor[index], expected_slot(call, sources[index]))
