"""jetpeg.torch, against torchvision."""

import asyncio
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from pictures import MEAN, PILLOW, STD, assert_same, jpeg_of, opened, picture, pixels_of

import jetpeg

torch = pytest.importorskip("torch", reason="PyTorch is not installed")
torchvision = pytest.importorskip("torchvision", reason="torchvision is not installed")

from torch.utils.data import DistributedSampler  # noqa: E402
from torchvision import transforms  # noqa: E402

import jetpeg.torch  # noqa: E402
from jetpeg._random_crop import random_regions  # noqa: E402
from jetpeg.torch import ImageFolder, Loader  # noqa: E402


@pytest.fixture
def folder():
    for number in range(14):
        path = Path("data", "cba"[number % 3], "deep" * (number % 2), f"{number}.JPEG")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpeg_of(picture(50 + 3 * number, 70 - number, number) // (1 + number % 3)))
    Path("data/a/notes.txt").touch()
    return "data"


def numbered(folder):
    """Samples whose labels tell them apart."""
    return [(path, number) for number, (path, _) in enumerate(ImageFolder(folder).samples)]


def one_pass(loader):
    images, labels = zip(*loader, strict=True)
    return torch.cat(images).cpu(), torch.cat(labels).tolist()


def test_results_are_tensors_that_pytorch_allocated(torch_device, paths):
    image, error = jetpeg.torch.decode(
        [paths[0], b""], device=torch_device, layout="chw", errors="return"
    )
    assert isinstance(error, jetpeg.ImageError)
    assert_same(image.cpu().clone(), pixels_of(paths[0]).transpose(2, 0, 1))
    mirrored = jetpeg.torch.mirror(image)
    assert torch.equal(mirrored, image.flip(2))
    for tensor in (image, mirrored):
        assert tensor.device == torch.device(torch_device)
        assert tensor.is_contiguous()
        assert tensor.untyped_storage().resizable()  # borrowed memory is not
    assert jetpeg.torch.encode(image) == jpeg_of(pixels_of(paths[0]))
    assert isinstance(jetpeg.decode(paths[0]), jetpeg.Array)


def test_arrays_and_tensors_share_memory(torch_device, paths):
    batch = jetpeg.load(paths, resize=16, dtype=torch.bfloat16, device=torch_device)
    tensor = torch.from_dlpack(batch)
    assert_same(tensor.float().cpu(), batch)
    tensor[1] = 3
    assert (batch[1].numpy() == 3).all()
    assert torch.from_dlpack(jetpeg.asarray(tensor)).data_ptr() == tensor.data_ptr()


def test_out_may_have_its_channels_last(torch_device, paths):
    out = torch.empty(len(paths), 3, 16, 16, device=torch_device, memory_format=torch.channels_last)
    assert jetpeg.torch.load(paths, resize=16, out=out) is out
    assert_same(out.cpu(), jetpeg.load(paths, resize=16, device="cpu"))


@pytest.mark.parametrize(("side", "crop"), [(256, 224), (36, 31), (20, (25, 22))])
def test_load_equals_torchvisions_pipeline(torch_device, paths, side, crop):
    geometry = transforms.Compose([transforms.Resize(side), transforms.CenterCrop(crop)])
    pictures = [geometry(opened(path)) for path in paths]
    options = {
        "resize": side,
        "crop": crop,
        "orient": False,
        "pillow": PILLOW,
        "device": torch_device,
    }
    levels = jetpeg.torch.load(paths, dtype=torch.uint8, **options)
    assert torch.equal(levels.cpu(), torch.stack([transforms.PILToTensor()(p) for p in pictures]))
    floats = torch.stack(
        [transforms.Normalize(MEAN, STD)(transforms.ToTensor()(p)) for p in pictures]
    )
    actual = jetpeg.torch.load(paths, mean=MEAN, std=STD, **options)
    torch.testing.assert_close(actual.cpu(), floats, rtol=0, atol=1e-6)


def test_the_loader_equals_torchvisions_for_validation(torch_device, folder):
    steps = [transforms.Resize(40), transforms.CenterCrop(32), transforms.PILToTensor()]
    theirs = torchvision.datasets.ImageFolder(folder, transforms.Compose(steps))
    assert ImageFolder(folder).samples == theirs.samples
    options = {"resize": 40, "crop": 32, "dtype": "uint8", "pillow": PILLOW, "device": torch_device}
    with pytest.warns(UserWarning, match="transform is ignored"):
        ours = Loader(theirs, 4, **options)
    assert (len(ours), len(Loader(folder, 4, drop_last=True, **options))) == (4, 3)
    for batch, expected in zip(ours, torch.utils.data.DataLoader(theirs, 4), strict=True):
        for actual, wanted in zip(batch, expected, strict=True):
            assert actual.device == torch.device(torch_device)
            torch.testing.assert_close(actual.cpu(), wanted, rtol=0, atol=0)


def test_a_pass_depends_only_on_the_seed_and_the_epoch(torch_device, folder):
    def loader(**options):
        return Loader(numbered(folder), 4, size=16, shuffle=True, **options)

    usual = loader(device=torch_device)
    (first_images, first), (second_images, second) = one_pass(usual), one_pass(usual)
    assert sorted(first) == sorted(second) == list(range(14))
    assert first != second
    assert one_pass(loader(seed=1))[1] != first
    assert not torch.equal(first_images[first.index(0)], second_images[second.index(0)])
    resumed = loader(device="cpu", prefetch=1)
    resumed.set_epoch(1)
    assert torch.equal(one_pass(resumed)[0], second_images)


def test_about_half_of_the_images_are_flipped():
    source = jpeg_of(picture(16, 16))
    whole = {"size": 16, "scale": (1, 1), "ratio": (1, 1), "dtype": "uint8", "layout": "hwc"}
    images = one_pass(Loader([(source, 0)] * 200, 50, **whole))[0].numpy()
    plain, flipped = ((images == pixels_of(source)[:, ::step]).all((1, 2, 3)) for step in (1, -1))
    assert (plain ^ flipped).all()
    assert 70 < flipped.sum() < 130


@pytest.mark.parametrize("size", [(500, 375), (40, 900), (1, 1)])
def test_random_regions_are_distributed_as_torchvisions(size):
    count, limits = 2000, ((0.08, 1), (3 / 4, 4 / 3))
    ours = random_regions(np.random.default_rng(0), np.full((count, 2), size, np.uint32), *limits)
    assert (ours[:, 2:] > 0).all()
    assert (ours[:, :2] + ours[:, 2:] <= size).all()
    torch.manual_seed(0)
    image = torch.empty(1, *size[::-1])
    drawn = [transforms.RandomResizedCrop.get_params(image, *limits) for _ in range(count)]
    theirs = np.array(drawn)[:, [1, 0, 3, 2]]
    quantiles = [
        np.quantile(regions / (size * 2), [0.1, 0.5, 0.9], axis=0) for regions in (ours, theirs)
    ]
    np.testing.assert_allclose(*quantiles, atol=0.04)


def test_ranks_share_out_the_dataset(folder):
    samples = numbered(folder)

    def shard(rank, epoch):
        loader = Loader(samples, 3, size=8, sampler=DistributedSampler(samples, 2, rank))
        loader.set_epoch(epoch)
        assert len(loader) == 3
        return one_pass(loader)[1]

    assert sorted(shard(0, 0) + shard(1, 0)) == list(range(14))
    assert shard(0, 0) != shard(0, 1)


def test_bad_files_are_skipped_and_reported_once(torch_device, folder):
    samples = numbered(folder)
    good = one_pass(Loader(samples, 4, resize=8, device=torch_device))[0]
    for index in (5, 6, 13):
        Path(samples[index][0]).write_bytes(b"<html>")
    loader = Loader(samples, 4, resize=8, device=torch_device)
    with pytest.warns(jetpeg.ImageWarning, match="skipped") as warned:
        _, (images, labels) = one_pass(loader), one_pass(loader)
    assert [warning.message.index for warning in warned] == list(loader.skipped) == [5, 6, 13]
    assert loader.skipped[5].name == samples[5][0]
    assert labels == [*range(5), *range(7, 13)]
    assert torch.equal(images, good[labels])
    with pytest.raises(jetpeg.ImageError, match="image 5"):
        one_pass(Loader(samples, 4, size=8, errors="raise"))


@pytest.mark.filterwarnings("ignore:a batch of bad files")
@pytest.mark.parametrize("batch_size", [1, 2])
def test_ranks_take_equal_steps_when_whole_batches_are_bad(torch_device, folder, batch_size):
    samples, bad = numbered(folder), [0, 2, 4, 6, 12]
    good = one_pass(Loader(samples, 4, resize=8, device=torch_device))[0]
    for index in bad:
        Path(samples[index][0]).unlink()

    def shard(rank, **options):
        sampler = DistributedSampler(samples, 2, rank, shuffle=False)
        return Loader(samples, batch_size, resize=8, sampler=sampler, **options)

    unlucky, lucky = shard(0, device=torch_device), shard(1, device=torch_device)
    with pytest.warns(jetpeg.ImageWarning, match="skipped"):
        batches, again = list(unlucky), list(shard(0, device="cpu", prefetch=1))
    assert len(batches) == len(unlucky) == len(list(lucky))
    assert all(len(labels) == batch_size for _, labels in batches)
    assert list(unlucky.skipped) == bad
    images, labels = one_pass(batches)
    assert set(labels) == {8, 10}
    assert torch.equal(images, good[labels])
    assert one_pass(again)[1] == labels


def test_a_pass_without_a_good_file_fails():
    with pytest.warns(jetpeg.ImageWarning), pytest.raises(ValueError, match="every file") as caught:
        next(iter(Loader([(b"<html>", 0)] * 5, 2, size=8)))
    assert caught.value.__cause__.kind == "not-jpeg"


def test_forked_workers_of_a_data_loader_decode_on_the_cpu(paths):
    def collate(batch):
        return jetpeg.torch.load(batch, resize=16, device="cpu")

    expected = collate(paths)
    workers = torch.utils.data.DataLoader(
        paths, 2, num_workers=2, collate_fn=collate, multiprocessing_context="fork", timeout=60
    )
    assert torch.equal(torch.cat(list(workers)), expected)


def test_the_training_example_learns(folder, monkeypatch, capsys):
    example = str(Path(__file__).parents[2] / "examples" / "train_resnet.py")
    monkeypatch.setattr(sys, "argv", [example, folder, "--steps", "8", "--size", "32"])
    runpy.run_path(example, run_name="__main__")
    losses = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert len(losses) == 8
    assert min(losses[-3:]) < losses[0] / 2


@pytest.mark.parametrize("share_storage", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"layout": "chw"},
        {"format": "gray"},
        {"format": "bgra"},
        {"dtype": "uint16", "scale": 2},
    ],
    ids=str,
)
def test_tensors_share_a_storage_only_if_asked(torch_device, paths, options, share_storage):
    sources = [paths[0].read_bytes(), b"<html>", *paths[1:]]
    first, error, *others = jetpeg.torch.decode(
        sources, device=torch_device, share_storage=share_storage, errors="return", **options
    )
    assert (error.index, error.kind) == (1, "not-jpeg")
    tensors = [first, *others]
    for tensor, image in zip(tensors, jetpeg.decode(paths, device="cpu", **options), strict=True):
        assert tensor.is_contiguous()
        assert_same(tensor.cpu(), image)
    storages = {tensor.untyped_storage().data_ptr() for tensor in tensors}
    assert len(storages) == (1 if share_storage else len(paths))


def test_no_tensor_is_made_for_an_image_over_the_limit(torch_device, paths, configure):
    """Were it made, it would be a part of the other's storage."""
    configure(max_pixels=4000)
    error, image = jetpeg.torch.decode(
        [paths[2], paths[0]], device=torch_device, share_storage=True, errors="return"
    )
    assert error.kind == "limit"
    assert image.untyped_storage().nbytes() < 2 * image.numel()


def test_the_async_forms_give_tensors(torch_device, paths):
    async def main():
        images = await asyncio.gather(
            *(jetpeg.torch.decode_async(path, device=torch_device) for path in paths)
        )
        assert isinstance(await jetpeg.decode_async(paths[0], device="cpu"), jetpeg.Array)
        batch = await jetpeg.torch.load_async(paths, resize=8, device=torch_device)
        return images, batch, await jetpeg.torch.encode_async(images)

    images, batch, files = asyncio.run(main())
    assert {tensor.device for tensor in (*images, batch)} == {torch.device(torch_device)}
    assert files == [jpeg_of(pixels_of(path)) for path in paths]
    assert_same(batch.cpu(), jetpeg.load(paths, resize=8, device="cpu"))


def test_a_permuted_tensor_fills_a_contiguous_out(torch_device, paths):
    image = jetpeg.torch.decode(paths[0], device=torch_device).permute(2, 0, 1)
    out = torch.empty(3, 9, 9, dtype=torch.uint8, device=torch_device)
    assert jetpeg.torch.resize(image, out=out) is out
    assert torch.equal(out, jetpeg.torch.resize(image.contiguous(), (9, 9)))


def test_a_warning_names_the_callers_line(paths):
    with pytest.warns(jetpeg.ImageWarning) as warned:
        jetpeg.torch.decode(paths[2].read_bytes()[:-900], device="cpu")
    assert warned[0].filename == __file__


@pytest.mark.parametrize("max_requests", [0, 1])
@pytest.mark.parametrize("share_storage", [False, True])
def test_a_batch_that_starts_in_slices_keeps_its_order(
    torch_device, paths, configure, monkeypatch, share_storage, max_requests
):
    if torch_device == "cpu":  # where it would gain nothing
        monkeypatch.setattr(jetpeg._decode, "_count_slices", lambda *_: 6)
    configure(max_requests=max_requests)
    files, bad = [path.read_bytes() for path in paths], [0, 42, 43, 256]
    sources = [b"<html>" if index in bad else files[index % 5] for index in range(257)]
    options = {"device": torch_device, "share_storage": share_storage, "errors": "return"}
    for index, result in enumerate(jetpeg.torch.decode(sources, **options)):
        if index in bad:
            assert (result.index, result.kind) == (index, "not-jpeg")
        else:
            assert_same(result.cpu(), pixels_of(sources[index]))
    assert jetpeg.stats(torch_device).requests in (range(2, 7) if max_requests else (6,))


def test_slices_in_work_end_when_a_later_tensor_cannot_be_made(monkeypatch):
    source, made = bytearray(jpeg_of(picture(900, 600))), []

    def make(shape, strides, dtype):
        if len(made) == 30:
            raise MemoryError
        made.append(torch.zeros(shape, dtype=dtype))
        return made[-1]

    monkeypatch.setattr(jetpeg._decode, "_count_slices", lambda *_: 4)
    monkeypatch.setattr(jetpeg._torch_calls, "_ON_CPU", make)
    with pytest.raises(MemoryError):
        jetpeg.torch.decode([source] * 40, device="cpu")
    source.clear()  # which a buffer that is still borrowed refuses
    written = [bool(tensor[-1].any()) for tensor in made]
    jetpeg.configure()  # which waits for the stream
    assert written == [bool(tensor[-1].any()) for tensor in made]


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
@pytest.mark.parametrize(
    "options",
    [{}, {"layout": "chw"}, {"format": "gray"}, {"dtype": torch.uint16}, {"orient": []}],
    ids=str,
)
def test_one_file_in_memory_decodes_as_in_a_list(torch_device, paths, kind, options):
    source = kind(paths[0].read_bytes())
    (expected,) = jetpeg.torch.decode([source], device=torch_device, **options)
    blocking = jetpeg.torch.decode(source, device=torch_device, **options)
    awaited = asyncio.run(jetpeg.torch.decode_async(source, device=torch_device, **options))
    for image in blocking, awaited:
        assert (image.device, image.stride()) == (expected.device, expected.stride())
        assert_same(image.cpu(), expected.cpu().numpy())


def test_one_file_in_memory_fails_as_in_a_list(torch_device, paths, configure):
    source = paths[0].read_bytes()
    jetpeg.torch.decode(source, device=torch_device, bit_depth=8)
    with pytest.raises(ValueError, match="bit_depth"):
        jetpeg.torch.decode(source, device=torch_device, bit_depth=8.0)
    with pytest.raises(jetpeg.ImageError, match="image 0"):
        jetpeg.torch.decode(b"<html>", device=torch_device)
    assert jetpeg.torch.decode(b"", device=torch_device, errors="return").kind == "not-jpeg"
    configure(max_pixels=100)
    for _ in range(2):  # on a new context, and on an open one
        assert jetpeg.torch.decode(source, device=torch_device, errors="return").kind == "limit"
