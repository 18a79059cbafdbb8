"""jetpeg.torch.Loader on the datasets, samplers and trainers of other projects."""

import collections
import itertools
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pictures import MEAN, STD, jpeg_of, opened, picture

import jetpeg

torch = pytest.importorskip("torch", reason="PyTorch is not installed")
torchvision = pytest.importorskip("torchvision", reason="torchvision is not installed")

from torch.utils import data  # noqa: E402
from torchvision import tv_tensors  # noqa: E402
from torchvision.transforms import v2  # noqa: E402

from jetpeg.torch import ImageFolder, Loader  # noqa: E402

FILES = [jpeg_of(picture(40 + number, 50 - number, number)) for number in range(11)]
SAMPLES = list(zip(FILES, itertools.count()))
FLOATS = [v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)]
FIXED = v2.Compose([v2.Resize(20), v2.CenterCrop(16), *FLOATS])
RANDOM = v2.Compose([v2.RandomResizedCrop(12), v2.RandAugment(), *FLOATS])
EXPECTED = torch.stack([FIXED(opened(file)) for file in FILES])


def assert_equal(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, check_device=False)


def joined(batches, field):
    return torch.cat([batch[field] for batch in batches]).cpu()


@pytest.fixture
def folder():
    for file, number in SAMPLES:
        path = Path("data", "ab"[number > 4], f"{number:02}.JPG")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file)
    return "data"


# ---- Datasets


def test_a_datasets_own_transforms_apply(torch_device, folder):
    dataset = torchvision.datasets.ImageFolder(folder, FIXED, lambda label: 10 + label)
    half, _ = data.random_split(dataset, [6, 5])
    for each in (dataset, half, half + dataset):
        assert_equal(list(Loader(each, 4, device=torch_device)), list(data.DataLoader(each, 4)))
    with pytest.warns(UserWarning, match="dataset's transform is ignored"):
        images, labels = next(iter(Loader(dataset, 4, size=8, device=torch_device)))
    assert (images.shape, labels.tolist()) == ((4, 3, 8, 8), [10] * 4)
    dataset.transform = v2.Compose([v2.ElasticTransform()])
    with pytest.raises(ValueError, match="ElasticTransform"):
        Loader(dataset, 4)


def test_a_dataset_that_applies_its_transform_itself_is_left_as_it_was():
    class Own(data.Dataset):
        transform = FIXED

        def __len__(self):
            return len(FILES)

        def __getitem__(self, index):
            return {"pixels": self.transform(self.loader(FILES[index])), "weight": index / 2}

    dataset = Own()
    dataset.loader = opened
    assert_equal(list(Loader(dataset, 4, key="pixels")), list(data.DataLoader(dataset, 4)))


def test_a_dataset_may_transform_image_and_target_together():
    class Joint(torchvision.datasets.VisionDataset):
        def __len__(self):
            return 4

        def __getitem__(self, index):
            size = (50 - index, 40 + index)
            box = tv_tensors.BoundingBoxes([[9.0, 9, 30, 30]], format="XYXY", canvas_size=size)
            return self.transforms(opened(FILES[index]), box)

    for dataset in (Joint(transforms=FIXED), Joint(transform=FIXED, target_transform=torch.sum)):
        batches = list(Loader(dataset, 4, device="cpu"))
        torch.testing.assert_close(batches, list(data.DataLoader(dataset, 4)))


def test_a_loader_can_be_pickled_for_a_new_process(folder):
    dataset = torchvision.datasets.ImageFolder(folder, RANDOM, float)
    for loader in (Loader(dataset, 4), Loader(folder, 4, size=8)):
        next(iter(loader))
        assert_equal(list(pickle.loads(pickle.dumps(loader))), list(loader))


def test_timms_dataset(folder):
    timm = pytest.importorskip("timm", reason="timm is not installed")
    dataset = timm.data.ImageDataset(folder, transform=timm.data.create_transform(16))
    assert_equal(list(Loader(dataset, 4)), list(data.DataLoader(dataset, 4)))


def test_folders_and_plain_paths(folder):
    assert_equal(torch.cat(list(Loader("data/a", 2, transform=FIXED))), EXPECTED[:5])
    paths = sorted(Path(folder).glob("*/*"))
    assert_equal(torch.cat(list(Loader(paths, 4, transform=FIXED))), EXPECTED)
    assert_equal(torch.cat(list(Loader(iter(paths), 4, transform=FIXED))), EXPECTED)
    part, _ = data.random_split(ImageFolder(folder), [6, 5])
    assert_equal(joined(Loader(part, 4, transform=FIXED), 0), EXPECTED[part.indices])


Named = collections.namedtuple("Named", "name source facts")


def test_other_fields_are_collated_as_pytorch_does(torch_device):
    items = [Named(f"n{n}", file, {"at": (n, 0.5), "row": np.ones(2) * n}) for file, n in SAMPLES]
    (batch,) = Loader(items, 11, key=1, transform=FIXED, device=torch_device)
    expected = data.default_collate([item._replace(source=0) for item in items])
    assert isinstance(batch, Named)
    assert list(batch.name) == list(expected.name)
    assert_equal(batch[1:], (EXPECTED, expected.facts))
    assert batch.facts["row"].device == torch.device(torch_device)
    for label in ("cat", {"a": 1}, 0.5, torch.ones(2), ("a", 1)):
        ((_, labels),) = Loader([(FILES[0], label)] * 2, 2, size=8, device="cpu")
        assert repr(labels) == repr(data.default_collate([(0, label)] * 2)[1])
    ((_, rows),) = Loader([(FILES[0], [1, 0, 1])] * 2, 2, size=8)
    assert rows.tolist() == [[1, 0, 1]] * 2
    with pytest.raises(ValueError, match="key="):
        next(iter(Loader([{"photo": FILES[0]}], 1, size=8)))


def test_a_list_of_transforms_gives_a_list_of_views(torch_device):
    samples = [*SAMPLES[:2], (b"<html>", 99), *SAMPLES[2:]]
    with pytest.warns(jetpeg.ImageWarning):
        ((views, labels),) = Loader(samples, 12, transform=[FIXED, RANDOM], device=torch_device)
    assert type(views) is list
    assert_equal(views[0], EXPECTED)
    assert (views[1].shape, labels.tolist()) == ((11, 3, 12, 12), list(range(11)))


def test_webdataset(torch_device):
    webdataset = pytest.importorskip("webdataset", reason="webdataset is not installed")
    with webdataset.TarWriter("shard.tar") as tar:
        for file, number in SAMPLES:
            tar.write(
                {"__key__": f"k{number}", "jpg" if number % 2 else "jpeg": file, "cls": number}
            )
    shards = webdataset.WebDataset("shard.tar", shardshuffle=False)
    batches = list(Loader(shards, 4, transform=FIXED, device=torch_device))
    assert_equal(joined(batches, "jpeg"), EXPECTED)
    assert batches[2]["__key__"] == ["k8", "k9", "k10"]
    pairs = shards.to_tuple("jpg;jpeg", "cls").map_tuple(None, int)
    in_a_process = data.DataLoader(pairs, batch_size=None, num_workers=1)
    for dataset in (pairs, in_a_process):
        assert joined(Loader(dataset, 4, size=8, drop_last=True), 1).tolist() == list(range(8))


def test_hugging_faces_datasets():
    datasets = pytest.importorskip("datasets", reason="datasets is not installed")
    rows = datasets.Dataset.from_dict({"image": FILES, "label": range(11)})
    rows = rows.cast_column("image", datasets.Image(decode=False))
    for dataset in (rows, rows.to_iterable_dataset()):
        batches = list(Loader(dataset, 4, transform=FIXED))
        assert_equal(joined(batches, "image"), EXPECTED)
        assert joined(batches, "label").tolist() == list(range(11))


def test_parquet_columns():
    parquet = pytest.importorskip("pyarrow.parquet", reason="pyarrow is not installed")
    table = sys.modules["pyarrow"].table({"photo": [*FILES, None], "label": range(12)})
    parquet.write_table(table, "rows.parquet", row_group_size=5)
    table = parquet.read_table("rows.parquet")
    with pytest.warns(jetpeg.ImageWarning, match="image 11"):
        batches = list(Loader(table, 4, key="photo", transform=FIXED))
    assert_equal(joined(batches, "photo"), EXPECTED)
    assert_equal(torch.cat(list(Loader(table["photo"][:11], 4, transform=FIXED))), EXPECTED)


def test_boxes_and_points_follow_as_in_torchvision(torch_device):
    def target(number):
        size = (50 - number, 40 + number)
        boxes = [[2.0, 3, 22, 14], [10, 12, 35, 32], [0, 0, 1, 1]]
        return {
            "boxes": tv_tensors.BoundingBoxes(boxes, format="XYXY", canvas_size=size),
            "labels": torch.arange(3),
            "points": tv_tensors.KeyPoints([[20.0, 20]], canvas_size=size),
        }

    steps = [v2.Pad(3), v2.RandomVerticalFlip(1), v2.Resize(60), v2.RandomRotation((20, 20))]
    transform = v2.Compose([*steps, v2.CenterCrop((45, 51)), v2.Resize(30), *FLOATS])
    transform.transforms.append(v2.SanitizeBoundingBoxes())
    items = [(file, target(number)) for file, number in SAMPLES]
    options = {"transform": transform, "collate_fn": list, "maps": True, "device": torch_device}
    (batch,) = Loader(items, 11, **options)
    for (image, ours, matrix), (file, given) in zip(batch, items, strict=True):
        pixels, theirs = transform(
            opened(file), {"boxes": given["boxes"], "labels": given["labels"]}
        )
        assert_equal(image, pixels)
        assert ours["labels"].tolist() == theirs["labels"].tolist() == [0, 1]
        assert ours["boxes"].canvas_size == theirs["boxes"].canvas_size
        torch.testing.assert_close(ours["boxes"].cpu(), theirs["boxes"], atol=1e-3, rtol=0)
        point = matrix.float() @ torch.tensor([20.0, 20, 1], device=matrix.device)
        torch.testing.assert_close(ours["points"][0], point[:2])
    with pytest.raises(ValueError, match="Mask"):
        list(Loader([(FILES[0], tv_tensors.Mask(torch.ones(50, 40)))], 1, transform=FIXED))


def test_boxes_follow_their_own_image_after_a_bad_file():
    def whole(number):
        size = (50 - number, 40 + number)
        return tv_tensors.BoundingBoxes([[0.0, 0, *size[::-1]]], format="XYXY", canvas_size=size)

    items = [(b"<html>", whole(0)), *((file, whole(number)) for file, number in SAMPLES[:3])]
    transform = v2.Compose([v2.Resize((8, 16)), *FLOATS])
    with pytest.warns(jetpeg.ImageWarning):
        (batch,) = Loader(items, 4, transform=transform, collate_fn=list, device="cpu")
    boxes = torch.cat([boxes for _, boxes in batch])
    torch.testing.assert_close(boxes, torch.tensor([[0.0, 0, 16, 8]] * 3))


def test_a_collate_fn_may_get_images_of_several_sizes(torch_device):
    transform = v2.Compose([v2.Resize(24), *FLOATS])
    (batch,) = Loader(SAMPLES, 11, transform=transform, collate_fn=list, device=torch_device)
    assert_equal(batch, [(transform(opened(file)), number) for file, number in SAMPLES])


def test_a_batch_sampler_may_give_each_batch_its_size():
    buckets = [([0, 1, 2], (8, 12)), ([5, 3], (16, 8))]
    by_size = {size: v2.Compose([v2.Resize(size), *FLOATS]) for _, size in buckets}
    for options in ({"size": 4}, {"transform": by_size}):
        loader = Loader(SAMPLES, batch_sampler=buckets, **options)
        assert [(labels.tolist(), images.shape[2:]) for images, labels in loader] == buckets
        assert len(loader) == 2
    plain = data.BatchSampler(range(5), 2, drop_last=False)
    assert_equal(joined(Loader(SAMPLES, batch_sampler=plain, transform=FIXED), 0), EXPECTED[:5])
    with pytest.raises(ValueError, match="no such key"):
        list(Loader(SAMPLES, batch_sampler=buckets, transform=FIXED))


# ---- Bad files and wrong options


def test_without_repeats_no_file_counts_twice():
    samples = [*SAMPLES[:4], (b"<html>", 4)]
    with pytest.warns(UserWarning, match="skipped|repeats=False") as warned:
        assert len(joined(Loader(samples, 2, resize=8), 1)) == 6
    assert "repeats=False" in str(warned[-1].message)
    with pytest.warns(jetpeg.ImageWarning):
        assert joined(Loader(samples, 2, resize=8, repeats=False), 1).tolist() == [0, 1, 2, 3]
    with pytest.warns(jetpeg.ImageWarning), pytest.raises(ValueError, match="every file"):
        list(Loader(iter([b"<html>"] * 3), 2, resize=8))


@pytest.mark.filterwarnings("ignore")
def test_a_dataset_that_is_mostly_bad_is_read_only_a_few_times():
    class Counted(list):
        reads = 0

        def __getitem__(self, index):
            self.reads += 1
            return super().__getitem__(index)

    samples = Counted([(b"<html>", 0)] * 400 + SAMPLES[1:2])
    assert joined(Loader(samples, 4, size=8), 1).tolist() == [1] * 101
    assert samples.reads <= 3 * len(samples)


def test_wrong_options_are_named():
    with pytest.warns(UserWarning, match="scale and ratio are ignored"):
        Loader(SAMPLES, 2, resize=8, scale=(0.5, 1))
    with pytest.raises(TypeError, match="no option named 'num_workers'"):
        Loader(SAMPLES, 2, size=8, num_workers=4)
    with pytest.raises(TypeError, match="needs a length"):
        Loader(SAMPLES, 2, size=8, sampler=itertools.count())
    with pytest.raises(ValueError, match="its own shuffling"):
        Loader(iter(SAMPLES), 2, size=8, shuffle=True)
    with pytest.raises(ValueError, match="shares the dataset out already"):
        Loader(SAMPLES, 2, size=8, shard=True, sampler=data.DistributedSampler(SAMPLES, 2, 0))
    with pytest.raises(ValueError, match="not a probability"):
        jetpeg.load(FILES, resize=8, flip=0.5)


def test_an_iterator_may_be_alive_at_exit():
    Path("a.jpg").write_bytes(FILES[0])
    code = "from jetpeg.torch import Loader; it = iter(Loader(['a.jpg'] * 40, 4, size=8)); next(it)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not done.stderr


# ---- Sharding and resuming


class Stream(data.IterableDataset):
    epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __iter__(self):
        return (SAMPLES[n] for n in np.random.default_rng(self.epoch).permutation(11))


@pytest.mark.parametrize("repeats", [True, False])
@pytest.mark.parametrize(
    ("dataset", "options"),
    [
        (SAMPLES, {"batch_size": 2, "shuffle": True}),
        (SAMPLES, {"batch_sampler": [[n] for n in range(11)]}),
        (Stream(), {"batch_size": 2}),
    ],
)
def test_shards_are_disjoint_but_for_their_padding(dataset, options, repeats):
    loaders = [Loader(dataset, size=8, shard=(n, 3), repeats=repeats, **options) for n in range(3)]
    shards = [list(loader) for loader in loaders]
    labels = joined(itertools.chain(*shards), 1).tolist()
    assert (set(labels), len(labels)) == (set(range(11)), 12 if repeats else 11)
    assert not repeats or len(set(map(len, shards))) == 1
    assert dataset is not SAMPLES or list(map(len, loaders)) == list(map(len, shards))


LOADERS = {
    "shuffled": lambda: Loader(SAMPLES, 2, transform=RANDOM, shuffle=True, shard=(1, 2)),
    "own steps": lambda: Loader(SAMPLES, 3, size=8, shuffle=True),
    "iterable": lambda: Loader(Stream(), 3, transform=RANDOM),
    "random sampler": lambda: Loader(SAMPLES, 3, size=8, sampler=data.RandomSampler(SAMPLES)),
    "distributed": lambda: Loader(
        SAMPLES, 2, size=8, sampler=data.DistributedSampler(SAMPLES, 2, 1)
    ),
    "buckets": lambda: Loader(SAMPLES, size=8, batch_sampler=[([n], (4, 5 + n)) for n in range(4)]),
}


@pytest.mark.parametrize("sets_epoch", [False, True])
@pytest.mark.parametrize("kind", LOADERS)
def test_a_resumed_pass_gives_the_same_images(kind, sets_epoch):
    loader, resumed = LOADERS[kind](), LOADERS[kind]()
    loader.set_epoch(3)
    batches = iter(loader)
    next(batches), next(batches)
    state = json.dumps(loader.state_dict())
    resumed.load_state_dict(json.loads(state))
    assert json.dumps(resumed.state_dict()) == state
    if sets_epoch:
        resumed.set_epoch(3)
    rest = list(batches)
    assert rest
    assert_equal(list(resumed), rest)
    if kind != "random sampler":
        assert_equal(list(resumed), list(loader))


def test_a_state_from_the_end_of_a_pass_goes_on_with_the_next():
    loader = LOADERS["own steps"]()
    states = [[loader.state_dict() for _ in loader][-1], loader.state_dict()]
    second = list(loader)
    for state in states:
        resumed = LOADERS["own steps"]()
        resumed.load_state_dict(state)
        assert_equal(list(resumed), second)
    resumed.load_state_dict(states[0])
    resumed.set_epoch(0)
    assert not list(resumed)


def test_a_state_of_version_1_is_read():
    state = {"version": 1, "seed": 7, "epoch": 2, "batches": 1, "is_over": False, "batch_size": 2}
    state |= {"ranks": 1, "sampling": {"epochs": [], "order": [9, 8, 7, 6, 5]}}
    loader = Loader(SAMPLES, 2, size=8, sampler=range(5))
    loader.load_state_dict(state)
    assert joined(loader, 1).tolist() == [7, 6, 5]
    with pytest.raises(ValueError, match="batch_size 2"):
        Loader(SAMPLES, 3, size=8).load_state_dict(state)
    with pytest.raises(ValueError, match="version 2"):
        loader.load_state_dict(state | {"version": 2})


def test_a_folders_own_getitem_is_named_if_it_is_passed_over(folder):
    from torchvision import datasets

    class Shifted(datasets.ImageFolder):
        def __getitem__(self, index):
            image, label = super().__getitem__(index)
            return image, label + 100

    dataset = Shifted(folder, v2.Compose([v2.Resize((8, 8)), v2.ToImage()]))
    with pytest.warns(UserWarning, match="Shifted.__getitem__ is not called"):
        Loader(dataset, 1, device="cpu")
    assert next(iter(Loader(dataset, 1, key=0, device="cpu")))[1] == 100


def test_a_loaded_state_is_left_as_it_was():
    loader = LOADERS["random sampler"]()
    state = json.loads(saved := json.dumps(loader.state_dict()))
    loader.load_state_dict(state)
    list(loader)
    assert json.dumps(state) == saved
