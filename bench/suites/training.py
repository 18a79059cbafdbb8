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

import PIL
import timm.data
import torch
import torchvision
from PIL import Image
from torchvision.transforms import v2

from ..harness import Loop, measure
from ..rows import TORCH_DEVICES, Figure, Job, Row, Side
from ..sets import repeated, saved
from ..tensors import finisher, jetpeg_for, require_close

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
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


def validation_steps(image: Image.Image) -> torch.Tensor:
    crop = v2.functional.center_crop(v2.functional.resize(image, [256]), [224])
    return v2.functional.normalize(v2.functional.pil_to_tensor(crop) / 255, MEAN, STD)


def validation_batch(paths: list[Path]) -> torch.Tensor:
    made = {path: validation_steps(Image.open(path).convert("RGB")) for path in set(paths)}
    return torch.stack([made[path] for path in paths])


def validation_load(job: Job) -> Callable[..., torch.Tensor]:
    steps = {"resize": 256, "crop": 224, "mean": MEAN, "std": STD, "orient": False}
    pillow = min(int(PIL.__version__.partition(".")[0]), 13)
    return functools.partial(jetpeg_for(job).torch.load, **steps, pillow=pillow, device=job.device)


class PillowFiles:
    def __init__(self, files: list[Any], views: list[Any]) -> None:
        self.files, self.views = files, views

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> list[torch.Tensor]:
        file = self.files[index]
        image = Image.open(io.BytesIO(file) if isinstance(file, bytes) else file).convert("RGB")
        return [torch.as_tensor(view(image)) for view in self.views]


def endless(batches: Iterable[Any]) -> Iterator[Any]:
    return itertools.chain.from_iterable(itertools.repeat(batches))


def drain(loader: Iterable[Any], batch: int, queued: int, job: Job, check: Any) -> Figure:  # noqa: ANN401
    """Workers deliver by turns, so a lap takes at least all the batches that can be queued."""

    def take(batches: Iterator[Any]) -> None:
        for view in next(batches):
            view.to(job.device, non_blocking=True)

    return measure(Loop(take, [endless(loader)] * queued, check, batch, finisher(job)).slow(2), job)


def by_data_loader(files: list[Any], views: list[Any], job: Job) -> Figure:
    """This is the reference itself. Small batches reach the same rate sooner."""
    workers = job.options.host_threads
    batch = max((job.options.batch or BATCH) // 8 // len(views), 1)
    dataset, pins = PillowFiles(repeated(files, SAMPLES), views), job.device == "cuda"
    loader = torch.utils.data.DataLoader(dataset, batch, num_workers=workers, pin_memory=pins)
    return drain(loader, batch, 2 * workers, job, lambda _: None)


def by_loader(files: list[Any], views: list[Any], job: Job) -> Figure:
    batch, samples = job.options.batch or BATCH, repeated(files, SAMPLES)
    loader = functools.partial(jetpeg_for(job).torch.Loader, samples, batch, transform=views)

    def check(_: object) -> None:
        require_close(*(next(iter(loader(device=device))) for device in (job.device, "cpu")))

    return drain(loader(device=job.device, prefetch=PREFETCH), batch, PREFETCH, job, check)


def recipe(feed: Callable[..., Figure], views: list[Any], from_paths: bool, job: Job) -> Figure:
    return feed([str(one.path) if from_paths else one.data for one in job.photos], views, job)


def load(ours: bool, batch: int, job: Job) -> Figure:
    photos, tools = repeated(job.photos, job.options.batch or batch), v2.functional
    files = [torch.frombuffer(bytearray(photo.data), dtype=torch.uint8) for photo in photos]
    own = functools.partial(validation_load(job), dtype=torch.half)

    def by_torchvision(files: list[torch.Tensor]) -> torch.Tensor:
        images = torchvision.io.decode_jpeg(files, mode="RGB", device=job.device)
        crops = [tools.center_crop(tools.resize(image, [256]), [224]) for image in images]
        return tools.normalize(torch.stack(crops).half() / 255, MEAN, STD)

    def check(results: list[torch.Tensor]) -> None:
        expected = validation_batch([photo.path for photo in photos]).half()
        errors = (results[0].cpu().float() - expected).abs()
        require_close(errors.max() if ours else errors.mean(), torch.zeros(()), 0 if ours else 0.1)

    inputs = [file.numpy().tobytes() for file in files] if ours else files
    loop = Loop(own if ours else by_torchvision, [inputs], check, len(files), finisher(job))
    return measure([loop], job)


def mixed(callers: int, job: Job) -> Figure:
    """No callers stands for DataLoader."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(index)) for index in range(len(job.photos))]
        for index, (_, data, rgb) in enumerate(job.photos):
            paths[index].write_bytes(data if index % 10 else saved(Image.fromarray(rgb), "PNG"))
        if not callers:
            return by_data_loader(paths, [validation_steps], job)
        batch, call = repeated(paths, job.options.batch or BATCH), validation_load(job)

        def check(results: list[torch.Tensor]) -> None:
            require_close(results[0], validation_batch(batch), 1e-6)

        loops = [Loop(call, [batch], check, len(batch), finisher(job)) for _ in range(callers)]
        return measure(loops, job)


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

    def check_finite(losses: list[torch.Tensor]) -> None:
        require_close(losses[-1] * 0, torch.zeros(()))

    def rate(batches: Iterable[Any]) -> float:
        # Many steps a lap, so that what the loader made while the last lap drained counts little.
        steps = [endless(batches)] * (1 if device == "cpu" else 30)
        return measure(Loop(step, steps, check_finite, size, finisher(job)).slow(1), job).value

    ready = torch.randn(size, 3, 224, 224, device=device), torch.zeros(size, device=device).long()
    samples = repeated([(str(photo.path), 0) for photo in job.photos], SAMPLES)
    how = {"transform": timms(augment)[0], "shuffle": True, "device": device}
    alone, fed = rate([ready]), rate(jetpeg_for(job).torch.Loader(samples, size, **how))
    return Figure(100 * fed / alone, "%", {"images a second without input": alone, "fed": fed})


def megabytes_held(job: Job) -> float:
    """This includes jetpeg's kernels and streams, and other programs on the GPU disturb it."""
    if job.device == "cpu":
        return float(jetpeg_for(job).stats("cpu").workspace_bytes) / 1e6
    with torch.cuda.stream(torch.cuda.Stream()):  # PyTorch's pool of streams is not jetpeg's
        torch.zeros(1).cuda()
    torch.cuda.synchronize()
    free, total = torch.cuda.mem_get_info()
    return float(total - free - torch.cuda.memory_reserved()) / 1e6


def memory(job: Job) -> Figure:
    before, jetpeg, batch = megabytes_held(job), jetpeg_for(job), job.options.batch or BATCH
    paths = repeated([photo.path for photo in job.photos], batch)
    images = validation_load(job)([path.read_bytes() for path in paths])
    held = {"one load": megabytes_held(job) - before}
    require_close(images, validation_batch(paths), 1e-6)
    jetpeg.release_memory()
    samples, passes = repeated([(str(path), 0) for path in paths], SAMPLES), []
    for name in ("one Loader", "two Loaders"):  # both stay in mid-pass, with their queues full
        passes.append(iter(jetpeg.torch.Loader(samples, batch, size=224, device=job.device)))
        for _ in range(4 * PREFETCH):
            list(map(next, passes))
        held[name] = megabytes_held(job) - before
    del passes
    gc.collect()
    held["dropped"] = megabytes_held(job) - before
    jetpeg.release_memory()
    return Figure(max(held.values()), "MB", {**held, "released": megabytes_held(job) - before})


def rows() -> Iterator[Row]:
    one, on = ["imagenet"], TORCH_DEVICES
    for batch in (64, 256, 1024):
        sides = [Side("torchvision", on, load, False, batch), Side("jetpeg", on, load, True, batch)]
        yield Row(f"load/{batch}", ["imagenet", "1080p"], sides)
    names = {"DataLoader": 0, "jetpeg": 1, "jetpeg, three callers": 3}
    yield Row("mixed", one, [Side(name, on, mixed, callers) for name, callers in names.items()])
    feeds = {"DataLoader": by_data_loader, "jetpeg": by_loader}.items()
    strong = timms(RAND_AUGMENT, use_prefetcher=True)
    for name, views in {"crops": timms(None), "randaugment": strong, "dino": dinos()}.items():
        sides = [Side(side, on, recipe, feed, views, name == "crops") for side, feed in feeds]
        yield Row(f"loader/{name}", one, sides)
    for name, augment in {"crops": None, "randaugment": RAND_AUGMENT}.items():
        yield Row(f"resnet/{name}", ["imagenet", "web"], [Side("jetpeg", on, resnet, augment)])
    yield Row("memory", one, [Side("jetpeg", on, memory)], cold=True)
