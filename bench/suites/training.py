"""Feeding a model, from files to batches on the device.

load      validation's steps on files in memory, to halves, from one thread
mixed     the same from paths, of which every tenth is a PNG file
loader    crops and flips from paths; timm's RandAugment and DINO's ten crops from memory
resnet    the share of its rate without input that ResNet-18 keeps, in bfloat16
memory    what jetpeg holds on the device beside its outputs, as the driver counts it
"""

import functools
import gc
import io
import itertools
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import timm.data
import torch
import torchvision
from PIL import Image
from torchvision.transforms import v2

from ..harness import Loop, measure
from ..rows import TORCH_DEVICES, Figure, Job, Row, Side
from ..sets import repeated, saved
from ..tensors import (
    MEAN,
    STD,
    VALIDATION,
    finisher,
    jetpeg_for,
    require_close,
    validation_batch,
    validation_steps,
)

BATCH, SAMPLES, PREFETCH = 256, 200_000, 3
RAND_AUGMENT = "rand-m9-mstd0.5-inc1"


def timms(augment: str | None, **options: object) -> list[Any]:
    own = {"auto_augment": augment, "color_jitter": None, "interpolation": "bicubic"}
    return [timm.data.create_transform(224, is_training=True, **own, **options)]


def dinos() -> list[Any]:
    def view(size: int, scale: tuple[float, float], blur: float, solarize: float) -> object:
        steps = [
            v2.RandomResizedCrop(size, scale, interpolation=Image.Resampling.BICUBIC),
            v2.RandomHorizontalFlip(),
            v2.RandomApply([v2.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8),
            v2.RandomGrayscale(0.2),
            v2.RandomApply([v2.GaussianBlur(9, (0.1, 2))], blur),
            v2.RandomSolarize(128, solarize),
        ]
        return v2.Compose([*steps, v2.PILToTensor()])

    large = [view(224, (0.4, 1), 1, 0), view(224, (0.4, 1), 0.1, 0.2)]
    return large + [view(96, (0.05, 0.4), 0.5, 0)] * 8


class PillowFiles:
    def __init__(self, files: list[Any], views: list[Any]) -> None:
        self.files, self.views = files, views

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> list[torch.Tensor]:
        file = self.files[index]
        image = Image.open(io.BytesIO(file) if isinstance(file, bytes) else file).convert("RGB")
        return [torch.as_tensor(view(image)) for view in self.views]


def drain(
    loader: Iterable[Any], batch: int, queued: int, job: Job, check: Callable[[], None]
) -> Figure:
    """Workers deliver by turns, so a lap takes at least all the batches that can be queued."""
    batches = itertools.chain.from_iterable(itertools.repeat(loader))

    def take(_: object) -> None:
        for _ in range(queued):
            for view in next(batches):
                view.to(job.device, non_blocking=True)

    loop = Loop(take, [None], lambda _: check(), batch * queued, finisher(job))
    loop.warm_ups = 2
    return measure([loop], job)


def by_data_loader(files: list[Any], views: list[Any], job: Job) -> Figure:
    """This is the reference itself. Small batches reach the same rate sooner."""
    batch, workers = (
        max((job.options.batch or BATCH) // 8 // len(views), 1),
        job.options.host_threads,
    )
    dataset, pins = PillowFiles(repeated(files, SAMPLES), views), job.device == "cuda"
    loader = torch.utils.data.DataLoader(dataset, batch, num_workers=workers, pin_memory=pins)
    return drain(loader, batch, 2 * workers, job, lambda: None)


def by_loader(files: list[Any], views: list[Any], job: Job) -> Figure:
    batch, samples = job.options.batch or BATCH, repeated(files, SAMPLES)
    loader = functools.partial(jetpeg_for(job).torch.Loader, samples, batch, transform=views)

    def check() -> None:
        require_close(*(next(iter(loader(device=device))) for device in (job.device, "cpu")))

    return drain(loader(device=job.device, prefetch=PREFETCH), batch, PREFETCH, job, check)


def recipe(
    feed: Callable[..., Figure], views: Callable[[], list[Any]], read: bool, job: Job
) -> Figure:
    return feed([str(one.path) if read else one.data for one in job.photos], views(), job)


def load(ours: bool, batch: int, job: Job) -> Figure:
    photos = repeated(job.photos, job.options.batch or batch)

    def by_torchvision(files: list[torch.Tensor]) -> torch.Tensor:
        images = torchvision.io.decode_jpeg(files, mode="RGB", device=job.device)
        crops = [
            v2.functional.center_crop(v2.functional.resize(one, [256]), [224]) for one in images
        ]
        return v2.functional.normalize(torch.stack(crops).half() / 255, MEAN, STD)

    def check(results: list[torch.Tensor]) -> None:
        expected = validation_batch([photo.path for photo in photos]).half()
        errors = (results[0].cpu().float() - expected).abs()
        require_close(errors.max() if ours else errors.mean(), torch.zeros(()), 0 if ours else 0.1)

    files: list[Any] = [bytearray(photo.data) for photo in photos]
    call: Any = by_torchvision
    if ours:
        call = functools.partial(
            jetpeg_for(job).torch.load, **VALIDATION, dtype=torch.half, device=job.device
        )
    else:
        files = [torch.frombuffer(file, dtype=torch.uint8) for file in files]
    return measure([Loop(call, [files], check, len(files), finisher(job))], job)


def mixed(callers: int, job: Job) -> Figure:
    """No callers stands for DataLoader."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(index)) for index in range(len(job.photos))]
        for index, photo in enumerate(job.photos):
            paths[index].write_bytes(
                photo.data if index % 10 else saved(Image.fromarray(photo.rgb), "PNG")
            )
        if not callers:
            return by_data_loader(paths, [validation_steps], job)
        batch = repeated(paths, job.options.batch or BATCH)
        call = functools.partial(jetpeg_for(job).torch.load, **VALIDATION, device=job.device)

        def check(results: list[torch.Tensor]) -> None:
            require_close(results[0], validation_batch(batch), 1e-6)

        return measure(
            [Loop(call, [batch], check, len(batch), finisher(job)) for _ in range(callers)], job
        )


def resnet(augment: str | None, job: Job) -> Figure:
    device, size = job.device, job.options.batch or BATCH
    model = torchvision.models.resnet18().to(device, memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)

    def step(batches: Iterator[Any]) -> torch.Tensor:
        images, labels = next(batches)
        with torch.autocast(device, torch.bfloat16, enabled=device != "cpu"):
            loss = torch.nn.functional.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.detach()

    def rate(batches: Iterable[Any]) -> float:
        # Many steps a lap, so that what the loader made while the last lap drained counts little.
        steps = [itertools.chain.from_iterable(itertools.repeat(batches))] * (
            1 if device == "cpu" else 30
        )
        loop = Loop(
            step,
            steps,
            lambda losses: require_close(losses[0] * 0, torch.zeros(())),
            size,
            finisher(job),
        )
        loop.warm_ups = 1
        return measure([loop], job).value

    alone = rate(
        [(torch.randn(size, 3, 224, 224, device=device), torch.zeros(size, device=device).long())]
    )
    samples = repeated([(str(photo.path), 0) for photo in job.photos], SAMPLES)
    fed = rate(
        jetpeg_for(job).torch.Loader(
            samples, size, transform=timms(augment)[0], shuffle=True, device=device
        )
    )
    return Figure(100 * fed / alone, "%", {"images a second without input": alone, "fed": fed})


def memory(job: Job) -> Figure:
    """This includes jetpeg's kernels and streams, and other programs on the GPU disturb it."""

    def megabytes() -> float:
        if job.device == "cpu":
            return float(jetpeg_for(job).stats("cpu").workspace_bytes) / 1e6
        torch.cuda.synchronize()
        free, total = torch.cuda.mem_get_info()
        return float(total - free - torch.cuda.memory_reserved()) / 1e6

    if job.device == "cuda":  # the context and the streams that this makes are PyTorch's
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.zeros(1).cuda()
    before, jetpeg, batch = megabytes(), jetpeg_for(job), job.options.batch or BATCH
    paths = repeated([photo.path for photo in job.photos], batch)
    images = jetpeg.torch.load(
        [path.read_bytes() for path in paths], **VALIDATION, device=job.device
    )
    held = {"one load": megabytes()}
    require_close(images, validation_batch(paths), 1e-6)
    jetpeg.release_memory()
    samples, passes = repeated([(str(path), 0) for path in paths], SAMPLES), []
    for name in ("one Loader", "two Loaders"):  # both stay in mid-pass, with their queues full
        passes.append(
            iter(jetpeg.torch.Loader(samples, batch, size=224, shuffle=True, device=job.device))
        )
        for _ in range(4 * PREFETCH):
            list(map(next, passes))
        held[name] = megabytes()
    del passes
    gc.collect()
    held["dropped"] = megabytes()
    jetpeg.release_memory()
    held["released"] = megabytes()
    return Figure(
        max(held.values()) - before, "MB", {name: size - before for name, size in held.items()}
    )


def rows() -> Iterator[Row]:
    def side(name: str, *call: Any) -> Side:  # noqa: ANN401
        return Side(name, functools.partial(*call), TORCH_DEVICES)

    one = ["imagenet"]
    for batch in (64, 256, 1024):
        sides = [side("torchvision", load, False, batch), side("jetpeg", load, True, batch)]
        yield Row(f"load/{batch}", ["imagenet", "1080p"], sides)
    names = {"DataLoader": 0, "jetpeg": 1, "jetpeg, three callers": 3}
    yield Row("mixed", one, [side(name, mixed, callers) for name, callers in names.items()])
    recipes = {
        "crops": (lambda: timms(None), True),
        "randaugment": (lambda: timms(RAND_AUGMENT, use_prefetcher=True), False),
        "dino": (dinos, False),
    }
    for name, how in recipes.items():
        sides = [
            side("DataLoader", recipe, by_data_loader, *how),
            side("jetpeg", recipe, by_loader, *how),
        ]
        yield Row(f"loader/{name}", one, sides)
    for name, augment in {"crops": None, "randaugment": RAND_AUGMENT}.items():
        yield Row(f"resnet/{name}", ["imagenet", "web"], [side("jetpeg", resnet, augment)])
    yield Row("memory", one, [side("jetpeg", memory)], cold=True)
