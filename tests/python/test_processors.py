"""jetpeg.transformers, against the processors' Pillow back end."""

import asyncio
import base64
import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from pictures import assert_same, jpeg_of, opened, own_route, picture, turned_jpeg
from PIL import Image

import jetpeg

torch = pytest.importorskip("torch", reason="PyTorch is not installed")
transformers = pytest.importorskip("transformers", reason="transformers is not installed")

from jetpeg.transformers import ImageProcessor  # noqa: E402

SIZES = [(301, 200), (90, 257), (64, 64), (31, 20), (500, 61)]
FILES = [jpeg_of(picture(*size, seed)) for seed, size in enumerate(SIZES)]
PICTURES = list(map(opened, FILES))


def square(side):
    return {"height": side, "width": side}


GRIDS = {"image_grid_pinpoints": [[32, 64], [64, 32], [64, 64], [96, 32], [32, 96]]}
PROCESSORS = [
    *[(name, {}) for name in ("ViT", "CLIP", "Siglip", "Bit", "DeiT", "ConvNext", "Qwen2VL")],
    ("CLIP", {"size": {"shortest_edge": 37}, "crop_size": {"height": 30, "width": 44}}),
    ("CLIP", {"do_resize": False, "do_rescale": False, "do_normalize": False, "crop_size": 45}),
    ("ViT", {"size": {"max_height": 40, "max_width": 50}, "do_pad": True, "resample": 1}),
    ("ViT", {"do_rescale": False, "resample": 0, "image_mean": 100.0, "image_std": 3.0}),
    ("ConvNext", {"size": {"shortest_edge": 48}, "crop_pct": 0.8}),
    ("Detr", {"size": {"shortest_edge": 80, "longest_edge": 133}}),
    ("Detr", {"size": {"max_height": 50, "max_width": 60}, "pad_size": square(64)}),
    ("Qwen2VL", {"max_pixels": 9000, "patch_size": 8, "merge_size": 3, "temporal_patch_size": 1}),
    ("LlavaNext", {}),
    ("LlavaNext", {"size": {"shortest_edge": 32}, "crop_size": square(32), **GRIDS}),
    ("GotOcr2", {"size": square(40)}),
    ("GotOcr2", {"size": {"height": 24, "width": 32}, "crop_to_patches": True}),
]


def made(name, back_end="Pil", **options):
    return getattr(transformers, f"{name}ImageProcessor{back_end}")(**options)


def assert_alike(actual, expected):
    assert type(actual) is type(expected)
    if hasattr(expected, "keys"):
        assert set(actual) == set(expected)
        for key in expected:
            assert_alike(actual[key], expected[key])
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_alike(*pair)
    else:
        assert_same(actual.cpu() if torch.is_tensor(actual) else actual, expected)


@pytest.mark.parametrize(("name", "options"), PROCESSORS)
def test_results_equal_the_originals(device, name, options):
    original = made(name, **options)
    for back_end, kind in [("Pil", "pt"), ("", "np"), ("Pil", None)]:
        ours = ImageProcessor(made(name, back_end, **options), device, route=own_route(device))
        assert_alike(ours(FILES, return_tensors=kind), original(PICTURES, return_tensors=kind))
    assert_alike(ours(FILES[1], return_tensors="pt"), original(PICTURES[1], return_tensors="pt"))


def test_a_call_may_change_options_and_so_may_an_attribute(torch_device):
    original = made("Detr", size={"shortest_edge": 30, "longest_edge": 50})
    ours = ImageProcessor(copy.deepcopy(original), torch_device)
    assert ours(FILES, return_tensors="pt").pixel_mask.device == torch.device(torch_device)
    for options in ({"do_pad": False}, {"size": square(9), "image_mean": [0.0, 0.5, 1.0]}):
        assert_alike(ours(images=FILES, **options), original(PICTURES, **options))
    ours.do_normalize = original.do_normalize = False
    assert_alike(ours(FILES), original(PICTURES))
    ours(FILES[0])
    ours.size.shortest_edge = original.size.shortest_edge = 20
    assert_alike(ours(FILES[0]), original(PICTURES[0]))
    assert_alike(pickle.loads(pickle.dumps(ours))(FILES), original(PICTURES))
    assert ours.post_process_object_detection.__self__ is ours.original
    with pytest.raises(ValueError, match="differ in size"):
        ours(FILES, do_pad=False, return_tensors="pt")


def test_images_may_be_paths_text_or_pictures(device):
    original = made("CLIP", size={"shortest_edge": 24}, crop_size=24)
    ours = ImageProcessor(original, device)
    Path("été.jpg").write_bytes(turned_jpeg(6))
    translucent = Image.fromarray(np.dstack([picture(30, 40), picture(30, 40, 1)[..., 0]]))
    pixels, text = np.array(PICTURES[0]), base64.b64encode(FILES[3]).decode()
    with Image.open("été.jpg") as unturned:
        pictures = [unturned, translucent, PICTURES[1].convert("P"), pixels]
        for image in ["été.jpg", text, *pictures, torch.from_numpy(pixels).permute(2, 0, 1)]:
            assert_alike(ours(image), original(image))
    assert_alike(ours([[Path("été.jpg")], [FILES[0]]]), original(["été.jpg", PICTURES[0]]))
    assert_alike(ours(np.stack([pixels] * 2)), original([pixels] * 2))


def test_the_async_form(device):
    original = made("Qwen2VL")
    ours = ImageProcessor(original, device)

    async def main():
        return await asyncio.gather(*(ours.preprocess_async(f, return_tensors="pt") for f in FILES))

    assert_alike(asyncio.run(main()), [original(p, return_tensors="pt") for p in PICTURES])


def tokenizer_with(*tokens, **named):
    tokenizers = pytest.importorskip("tokenizers")
    words = {word: number for number, word in enumerate(["?", "what", *tokens, *named.values()])}
    model = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "?"))
    model.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=model, extra_special_tokens=named
    )
    tokenizer.add_tokens(list(tokens), special_tokens=True)
    return tokenizer


def larger_processors():
    video = transformers.Qwen2VLVideoProcessor()
    qwens = tokenizer_with("<|image_pad|>", "<|video_pad|>")
    yield transformers.Qwen2VLProcessor(made("Qwen2VL"), qwens, video), "<|image_pad|>"
    llavas = made("LlavaNext", size={"shortest_edge": 32}, crop_size=square(32), **GRIDS)
    yield transformers.LlavaNextProcessor(llavas, tokenizer_with("<image>"), 8), "<image>"
    names = ("start_image", "end_image", "context_image", "video")
    interns = tokenizer_with(**{f"{name}_token": f"<{name}>" for name in names})
    tiler, video = made("GotOcr2", size=square(32)), transformers.InternVLVideoProcessor()
    yield transformers.InternVLProcessor(tiler, interns, video, 4), "<context_image>"


def test_it_takes_the_originals_place_in_a_larger_processor(device):
    for processor, token in larger_processors():
        options = {"text": f"{token} what {token}", "return_tensors": "pt"}
        expected, kind = processor(images=PICTURES[:2], **options), type(processor.image_processor)
        processor.image_processor = ImageProcessor(processor.image_processor, device)
        Path("a.jpg").write_bytes(FILES[1])
        before = getattr(jetpeg.stats(device), f"{own_route(device)}_images")
        assert_alike(processor(images=[FILES[0], "a.jpg"], **options), expected)
        assert getattr(jetpeg.stats(device), f"{own_route(device)}_images") == before + 2
        processor.save_pretrained(token.strip("<|>"))
        saved = transformers.AutoImageProcessor.from_pretrained(token.strip("<|>"), backend="pil")
        assert type(saved) is kind


def test_a_bad_image_is_named(device):
    ours = ImageProcessor(made("Qwen2VL"), device)
    with pytest.raises(jetpeg.ImageError, match="image 1"):
        ours([FILES[0], b"<html>"])
    with pytest.raises(jetpeg.ImageError, match=r"image 1: .*aspect ratio"):
        ours([FILES[0], jpeg_of(picture(900, 2))])
    with pytest.raises(jetpeg.ImageError, match=r"absent\.jpg"):
        ours("absent.jpg")


def test_what_it_cannot_follow_is_refused_by_name():
    class Own(transformers.ViTImageProcessorPil):
        pass

    for processor in (made("Donut"), made("Llava"), Own()):
        with pytest.raises(ValueError, match=type(processor).__name__):
            ImageProcessor(processor)
    ours = ImageProcessor(made("Detr"), "cpu")
    with pytest.raises(TypeError, match="no option named 'colour'"):
        ours(FILES, colour=1)
    for name, value in {
        "annotations": [{}],
        "data_format": "channels_last",
        "device": "cpu",
    }.items():
        with pytest.raises(ValueError, match=name):
            ours(FILES, **{name: value})
