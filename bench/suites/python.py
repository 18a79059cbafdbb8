"""Decoding from Python as a server does, from bytes to RGB on the device; and encoding.

Each caller has a CUDA stream, and waits for it after each call.
"""

import asyncio
import functools
import importlib
import io
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import torch
import torchvision
from PIL import Image, ImageOps

from ..harness import Loop, measure, worst_error
from ..rows import INEXACT, TORCH_DEVICES, Figure, Job, Row, Side
from ..sets import Photo, Photos, Pixels, repeated, rgb_of, saved
from ..tensors import finisher, jetpeg_for

THREADS, IN_WORK, BATCH = 8, 64, 256
NVIMGCODEC_CPU_ONLY = -99999
Stream = Any  # None on the CPU
Decode = Callable[[Any], Any]  # takes one source or a list, and gives one image or a list


def as_tensor(photo: Photo) -> object:
    return torch.frombuffer(bytearray(photo.data), dtype=torch.uint8)


def as_bytes(photo: Photo) -> object:
    return bytes(bytearray(photo.data))


class Library(NamedTuple):
    name: str
    decoder: Callable[[Job, Stream, int], Decode]  # for one of so many callers
    source: Callable[[Photo], object] = as_tensor  # a copy, in the form that it takes fastest
    pixels: Callable[[Any], Pixels] = lambda image: np.asarray(image.cpu().permute(1, 2, 0))
    devices: tuple[str, ...] = TORCH_DEVICES


def torchvision_on(device: str, job: Job, *_: object) -> Decode:
    decode = functools.partial(torchvision.io.decode_jpeg, mode="RGB", device=device or job.device)
    return (lambda source: decode(source).to(job.device, non_blocking=True)) if device else decode


def torchcodec(job: Job, *_: object) -> Decode:
    decode = importlib.import_module("torchcodec").decoders.decode_jpeg
    return functools.partial(decode, device=torch.device(job.device))


def nvimgcodec(kinds: tuple[str, ...], job: Job, stream: Stream, callers: int) -> Decode:
    """Its results stay its own images: wrapping them as tensors is not timed."""
    library = importlib.import_module("nvidia.nvimgcodec")
    kinds = kinds if stream else ("CPU_ONLY",)
    decoder = library.Decoder(
        device_id=0 if stream else NVIMGCODEC_CPU_ONLY,
        max_num_cpu_threads=0 if callers == 1 else max(job.options.host_threads // callers, 1),
        backends=[library.Backend(getattr(library.BackendKind, kind)) for kind in kinds] or None,
    )
    parameters = library.DecodeParams(apply_exif_orientation=False)
    handle = stream.cuda_stream if stream else 0
    return lambda sources: decoder.decode(sources, params=parameters, cuda_stream=handle)


def jetpeg_tensors(shares: bool, job: Job, *_: object) -> Decode:
    decode, device = jetpeg_for(job).torch.decode, torch.device(job.device)
    return lambda sources: decode(sources, device=device, orient=False, share_storage=shares)


def jetpeg_arrays(job: Job, stream: Stream, _: int) -> Decode:
    return functools.partial(jetpeg_for(job).decode, device=job.device, orient=False, stream=stream)


def on_host(image: Any) -> Pixels:  # noqa: ANN401
    return np.array(image.cpu())


# Its engines are slower for lone and for small files.
hybrid = functools.partial(nvimgcodec, ("HYBRID_CPU_GPU", "GPU_ONLY", "CPU_ONLY"))
PEERS = [
    Library("torchvision", functools.partial(torchvision_on, "")),
    Library("TorchCodec", torchcodec),
    Library("nvImageCodec", functools.partial(nvimgcodec, ()), as_bytes, on_host),
    Library("nvImageCodec hybrid", hybrid, as_bytes, on_host, ("cuda",)),
]
# Decoding on the calling thread and then copying can win on small files.
ON_HOST = Library("torchvision host", functools.partial(torchvision_on, "cpu"), devices=("cuda",))
JETPEG = Library("jetpeg", functools.partial(jetpeg_tensors, False), as_bytes, on_host)
SHARING = Library("jetpeg sharing", functools.partial(jetpeg_tensors, True), as_bytes, on_host)
ARRAYS = Library("jetpeg arrays", jetpeg_arrays, as_bytes, np.asarray)
PATHS = Library("jetpeg from paths", jetpeg_arrays, lambda photo: str(photo.path), np.asarray)


def check_images(library: Library, photos: Photos, images: list[Any]) -> int:
    def error(photo: Photo, image: object) -> int:
        expected = photo.rgb
        if library.decoder is torchcodec:  # it cannot be told to ignore the orientation
            expected = np.asarray(ImageOps.exif_transpose(Image.open(photo.path)).convert("RGB"))
        tolerance = 0 if library.name.startswith("jetpeg") else INEXACT
        return worst_error(library.pixels(image), expected, tolerance, photo.path.name)

    return max(error(*pair) for pair in zip(photos, images, strict=True))


class OnStream(Loop):
    def __init__(
        self, library: Library, job: Job, photos: Photos, callers: int, batch: int
    ) -> None:
        stream = self.stream = torch.cuda.Stream() if job.device == "cuda" else None
        decode, sources = library.decoder(job, stream, callers), list(map(library.source, photos))

        def call(source: object) -> object:
            image = decode(source)
            if stream:
                stream.synchronize()
            return image

        def check(results: list[Any]) -> int:
            return check_images(library, photos, results[0] if batch else results)

        super().__init__(call, [sources] if batch else sources, check, batch or 1)

    def run(self, end: float) -> int:
        with torch.cuda.stream(self.stream):
            return super().run(end)


def decoding(library: Library, threads: int, batch: int, job: Job) -> Figure:
    threads, batch = job.options.threads or threads, batch and (job.options.batch or batch)
    count = batch or len(job.photos)
    rings = (repeated(job.photos, count, n * count // threads) for n in range(threads))
    return measure((OnStream(library, job, ring, threads, batch) for ring in rings), job)


def from_asyncio(job: Job) -> Figure:
    in_work, decode = job.options.batch or IN_WORK, jetpeg_for(job).torch.decode_async
    photos, device = repeated(job.photos, max(in_work, len(job.photos))), torch.device(job.device)

    class Awaiting(Loop):
        async def take_turns(self, turns: Iterator[int], end: float) -> None:
            for turn in turns:
                if (began := time.monotonic()) >= end and turn >= len(photos):
                    return
                slot = turn % len(photos)
                self.results[slot] = await self.call(self.inputs[slot])  # type: ignore[misc]
                self.durations.append(time.monotonic() - began)

        async def gather(self, end: float) -> None:
            turns = iter(range(1 << 62))
            await asyncio.gather(*(self.take_turns(turns, end) for _ in range(in_work)))

        def run(self, end: float) -> int:
            before = len(self.durations)
            asyncio.run(self.gather(end))
            self.finish()  # an awaited tensor's last kernel may still be queued
            return len(self.durations) - before

    call = functools.partial(decode, device=device, orient=False)
    check = functools.partial(check_images, JETPEG, photos)
    return measure([Awaiting(call, list(map(as_bytes, photos)), check, 1, finisher(job))], job)


def png(by_jetpeg: bool, job: Job) -> Figure:
    with ThreadPoolExecutor(job.options.host_threads) as pool:
        files = pool.map(lambda photo: saved(Image.fromarray(photo.rgb), "PNG"), job.photos)
        batch, photos = (
            repeated(each, job.options.batch or BATCH) for each in ([*files], job.photos)
        )

        def by_pillow(files: list[bytes]) -> object:
            return list(pool.map(lambda file: Image.open(io.BytesIO(file)).copy(), files))

        def check(results: list[Any]) -> int:
            return check_images(ARRAYS, photos, results[0])

        decode = jetpeg_arrays(job, None, 1) if by_jetpeg else by_pillow
        return measure([Loop(decode, [batch], check, len(batch), finisher(job))], job)


def encoding(by_jetpeg: bool, job: Job) -> Figure:
    """One image a call, from planes on the device to a file on the host."""
    images = [
        torch.tensor(one.rgb).permute(2, 0, 1).contiguous().to(job.device) for one in job.photos
    ]

    def by_torchvision(image: torch.Tensor) -> object:
        return torchvision.io.encode_jpeg(image, 90).cpu().numpy()

    def check(files: list[Any]) -> int:
        pairs = zip(files, job.photos, strict=True)
        return max(
            worst_error(rgb_of(bytes(file)), one.rgb, INEXACT, one.path.name) for file, one in pairs
        )

    def by_own_call(image: torch.Tensor) -> object:
        return jetpeg_for(job).torch.encode(image.permute(1, 2, 0), subsampling="444")

    encode = by_own_call if by_jetpeg else by_torchvision
    return measure([Loop(encode, images, check)], job)


def rows() -> Iterator[Row]:
    def sides(threads: int, batch: int, *libraries: Library) -> list[Side]:
        return [Side(one.name, one.devices, decoding, one, threads, batch) for one in libraries]

    def pair(peer: str, measure: Callable[[bool, Job], Figure]) -> list[Side]:
        return [Side(name, TORCH_DEVICES, measure, name != peer) for name in (peer, "jetpeg")]

    one = ["imagenet"]
    yield Row("latency", one, sides(1, 0, *PEERS, ON_HOST, JETPEG))
    yield Row("threads", one, sides(THREADS, 0, *PEERS, ON_HOST, JETPEG))
    yield Row("asyncio", one, [Side("jetpeg", TORCH_DEVICES, from_asyncio)], ["latency", "threads"])
    yield Row("batches", one, sides(1, BATCH, *PEERS, JETPEG, SHARING))
    for threads in (1, 4):
        yield Row(f"arrays/{threads}", one, sides(threads, 4 * BATCH, ARRAYS, PATHS))
    yield Row("png", one, pair("Pillow", png))
    yield Row("encode", ["imagenet", "1080p"], pair("torchvision", encoding))
