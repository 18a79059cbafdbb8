"""Times training recipes and model processors beside their originals.

Usage: python_models.py SETS, the folder that make_sets.py fills. Files are in memory, except for
training. A recipe's batch is compared with the CPU's, and a processor's result with Pillow's.
"""

import argparse
import io
import itertools
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import timm.data
import torch
import torchvision
import transformers
from PIL import Image
from python_timing import finish, jpeg_paths, measure
from torchvision.transforms import v2

import jetpeg
from jetpeg.torch import Loader
from jetpeg.transformers import ImageProcessor

SAMPLES = 200_000
ROWS = ("recipes", "processors", "training")


def timms(augment: str | None, **options: object) -> list[Any]:
    own = {"auto_augment": augment, "color_jitter": None, "interpolation": "bicubic"}
    return [timm.data.create_transform(224, is_training=True, **own, **options)]


def dinos() -> list[Any]:
    def view(size: int, scale: tuple[float, float], blur: float, solarize: float) -> object:
        return v2.Compose(
            [
                v2.RandomResizedCrop(size, scale, interpolation=Image.Resampling.BICUBIC),
                v2.RandomHorizontalFlip(),
                v2.RandomApply([v2.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8),
                v2.RandomGrayscale(0.2),
                v2.RandomApply([v2.GaussianBlur(9, (0.1, 2))], blur),
                v2.RandomSolarize(128, solarize),
                v2.PILToTensor(),
            ]
        )

    large = [view(224, (0.4, 1), 1, 0), view(224, (0.4, 1), 0.1, 0.2)]
    return large + [view(96, (0.05, 0.4), 0.5, 0)] * 8


def repeated(items: list[Any]) -> list[Any]:
    return items * (SAMPLES // len(items))


class Originals:
    def __init__(self, files: list[bytes], views: list[Any]) -> None:
        self._files, self._views = files, views

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, index: int) -> list[torch.Tensor]:
        image = Image.open(io.BytesIO(self._files[index])).convert("RGB")
        return [torch.as_tensor(view(image)) for view in self._views]


def endless(batches: Iterable[Any]) -> Iterator[Any]:
    return itertools.chain.from_iterable(itertools.repeat(batches))


def rate_of(step: Callable[[], int], turn: int, options: argparse.Namespace) -> tuple[float, float]:
    """Images a second, and the process's CPU seconds for each. Workers deliver `turn` at a time."""

    def work(deadline: float) -> int:
        done = 0
        while not done or time.perf_counter() < deadline:
            done += sum(step() for _ in range(turn))
        finish(options.device)
        return done

    work(0), work(0)
    return measure(work, options.seconds)


def time_recipe(
    name: str, views: list[Any], files: list[bytes], options: argparse.Namespace
) -> None:
    device, workers = options.device, options.workers

    def rate(loader: Iterable[Any], turn: int) -> tuple[float, float]:
        batches = endless(loader)

        def step() -> int:
            on_device = [view.to(device, non_blocking=True) for view in next(batches)]
            return len(on_device[0])

        return rate_of(step, turn, options)

    peer_batch = max(options.batch // 8 // len(views), 1)
    originals = Originals(repeated(files), views)
    peer = torch.utils.data.DataLoader(
        originals, peer_batch, num_workers=workers, pin_memory=device != "cpu"
    )
    theirs = rate(peer, 2 * workers)[0]

    def loader(on: str) -> Loader:
        return Loader(
            repeated(files), options.batch, transform=views, prefetch=options.prefetch, device=on
        )

    ours, cpu_seconds = rate(loader(device), options.prefetch)
    torch.testing.assert_close(
        next(iter(loader(device))), next(iter(loader("cpu"))), rtol=0, atol=0, check_device=False
    )
    print(
        f"{name}: DataLoader, {workers} workers, {theirs:,.0f} files/s; jetpeg {ours:,.0f} = "
        f"{ours / theirs:.1f}x, with {cpu_seconds * 1e6:.0f} us of CPU a file"
    )


def latencies(
    call: Callable[[Any], object], files: list[Any], options: argparse.Namespace
) -> list[float]:
    """In milliseconds, sorted."""
    times: list[float] = []
    for number, file in enumerate(itertools.cycle(files)):
        start = time.perf_counter()
        call(file)
        finish(options.device)
        if number >= len(files):
            times.append((time.perf_counter() - start) * 1e3)
        if len(times) >= len(files) and sum(times) >= options.seconds * 1e3:
            break
    return sorted(times)


def time_processor(kind: str, name: str, files: list[bytes], options: argparse.Namespace) -> None:
    device = options.device
    fast, plain = (getattr(transformers, f"{kind}ImageProcessor{end}")() for end in ("", "Pil"))
    stand_in = ImageProcessor(fast, device)

    def by_torchvision(file: torch.Tensor) -> object:
        image = torchvision.io.decode_jpeg(file, mode="RGB", device=device)
        return fast(image, device=device, return_tensors="pt")

    def by_pillow(file: bytes) -> Any:  # noqa: ANN401
        return plain(Image.open(io.BytesIO(file)), return_tensors="pt").to(device)

    held = [torch.frombuffer(bytearray(file), dtype=torch.uint8) for file in files]
    peers = {"torchvision": statistics.mean(latencies(by_torchvision, held, options))}
    if device == "cpu":
        peers["Pillow"] = statistics.mean(latencies(by_pillow, files, options))
    times = latencies(lambda file: stand_in(file, return_tensors="pt"), files, options)
    expected = dict(by_pillow(files[0]))
    torch.testing.assert_close(
        dict(stand_in(files[0], return_tensors="pt")), expected, rtol=0, atol=0, check_device=False
    )
    ours, listed = statistics.mean(times), "; ".join(f"{n} {t:.2f} ms" for n, t in peers.items())
    print(
        f"{kind} on one {name} file: {listed}; jetpeg {ours:.2f} ms = "
        f"{min(peers.values()) / ours:.1f}x, 99% within {times[len(times) * 99 // 100]:.2f} ms"
    )


def time_training(options: argparse.Namespace) -> None:
    device, size = options.device, options.batch
    model = torchvision.models.resnet18().to(device, memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)

    def rate(batches: Iterator[Any]) -> float:
        def step() -> int:
            images, labels = next(batches)
            with torch.autocast(device, torch.bfloat16, enabled=device != "cpu"):
                loss = torch.nn.functional.cross_entropy(model(images), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            return len(labels)

        return rate_of(step, 1 if device == "cpu" else 30, options)[0]

    ready = torch.randn(size, 3, 224, 224, device=device), torch.zeros(size, device=device).long()
    alone = rate(itertools.repeat(ready))
    print(f"ResNet-18 without input: {alone:,.0f} images/s")
    for name, augment in itertools.product(options.training_sets, (None, "rand-m9-mstd0.5-inc1")):
        samples = repeated([(str(path), 0) for path in jpeg_paths(options.sets / name)])
        loader = Loader(samples, size, transform=timms(augment)[0], shuffle=True, device=device)
        share = rate(endless(loader)) / alone
        print(f"ResNet-18 on {name} with {augment or 'crops and flips'}: {share:.1%} of that")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--device", default="cuda", choices=["cuda", "cpu"])
    parser.add_argument("--rows", nargs="+", default=ROWS, choices=ROWS)
    parser.add_argument("--processor-sets", nargs="+", default=["imagenet", "1080p", "pages"])
    parser.add_argument("--training-sets", nargs="+", default=["imagenet", "web"])
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--prefetch", type=int, default=3)
    parser.add_argument(
        "--workers", type=int, default=16, help="of the DataLoader; jetpeg's threads"
    )
    parser.add_argument("--seconds", type=float, default=0.3, help="of each repeat")
    options = parser.parse_args()
    jetpeg.configure(threads=options.workers)

    def read(name: str, most: int | None = None) -> list[bytes]:
        return [path.read_bytes() for path in jpeg_paths(options.sets / name)[:most]]

    if "recipes" in options.rows:
        strong = timms("rand-m9-mstd0.5-inc1", use_prefetcher=True)
        time_recipe("timm's RandAugment", strong, read("imagenet"), options)
        time_recipe("DINO's ten crops", dinos(), read("imagenet"), options)
    if "processors" in options.rows:
        for kind, name in itertools.product(
            ("Qwen2VL", "CLIP", "LlavaNext"), options.processor_sets
        ):
            time_processor(kind, name, read(name, 8), options)
    if "training" in options.rows:
        time_training(options)


if __name__ == "__main__":
    main()
