"""The decoders that python_requests.py compares, each from JPEG bytes to RGB on the device.

A side imports its library when it is made, so one that is absent stops no other.
"""

import argparse
import importlib
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

# Takes one source or a list of them, and gives one image or a list.
Decode = Callable[[Any], Any]

# nvJPEG's pixels are close to libjpeg-turbo's, not equal. As in check.h, this mean error only
# catches a wrong picture.
INEXACT_TOLERANCE = 16


class Side:
    rows: tuple[str, ...] = ("latency", "threads", "batches")
    devices: tuple[str, ...] = ("cuda", "cpu")
    tolerance = INEXACT_TOLERANCE
    follows_orientation = False
    version: str

    def __init__(self, options: argparse.Namespace) -> None:
        self.device = torch.device("cuda:0" if options.device == "cuda" else "cpu")

    def source(self, data: bytes) -> object:
        """A copy of a file, in the form that the library takes fastest."""
        return torch.frombuffer(bytearray(data), dtype=torch.uint8)

    def decoder(self, stream: torch.cuda.Stream | None, callers: int) -> Decode:
        """For one of `callers` threads, on which `stream` will be PyTorch's current one."""
        raise NotImplementedError

    def pixels(self, image: Any) -> NDArray[np.uint8]:  # noqa: ANN401
        """On the host, as rows of RGB."""
        return np.asarray(image.cpu().permute(1, 2, 0))

    def remarks(self) -> list[str]:
        """On the work since the last remarks."""
        return [f"version {self.version}"]


class Torchvision(Side):
    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__(options)
        self.library = importlib.import_module("torchvision")
        self.version = self.library.__version__

    def decoder(self, stream: torch.cuda.Stream | None, callers: int) -> Decode:
        decode, rgb = self.library.io.decode_jpeg, self.library.io.ImageReadMode.RGB
        return lambda sources: decode(sources, rgb, self.device)


class TorchvisionOnHost(Torchvision):
    """Decodes on the calling thread and then copies, which can win on small files."""

    rows = ("latency", "threads")
    devices = ("cuda",)

    def decoder(self, stream: torch.cuda.Stream | None, callers: int) -> Decode:
        decode, rgb = self.library.io.decode_jpeg, self.library.io.ImageReadMode.RGB
        return lambda source: decode(source, rgb).to(self.device, non_blocking=True)


class TorchCodec(Side):
    follows_orientation = True  # it cannot be told not to

    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__(options)
        self.library = importlib.import_module("torchcodec")
        self.version = self.library.__version__

    def decoder(self, stream: torch.cuda.Stream | None, callers: int) -> Decode:
        decode = self.library.decoders.decode_jpeg
        return lambda sources: decode(sources, device=self.device)


class NvImageCodec(Side):
    """Its results stay its own images: wrapping them as tensors is not timed."""

    CPU_ONLY_DEVICE = -99999  # NVIMGCODEC_DEVICE_CPU_ONLY
    backends: tuple[str, ...] = ()  # all, of which it prefers the hardware engines

    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__(options)
        self.library = importlib.import_module("nvidia.nvimgcodec")
        self.version = self.library.__version__

    def source(self, data: bytes) -> object:
        return bytes(bytearray(data))

    def decoder(self, stream: torch.cuda.Stream | None, callers: int) -> Decode:
        library = self.library
        kinds = self.backends if stream else ("CPU_ONLY",)
        # Zero leaves the number to the library.
        threads = 0 if callers == 1 else max(len(os.sched_getaffinity(0)) // callers, 1)
        decode = library.Decoder(
            device_id=stream.device.index if stream else self.CPU_ONLY_DEVICE,
            max_num_cpu_threads=threads,
            backends=[library.Backend(getattr(library.BackendKind, kind)) for kind in kinds]
            or None,
        ).decode
        parameters = library.DecodeParams(apply_exif_orientation=False)
        handle = stream.cuda_stream if stream else 0
        return lambda sources: decode(sources, params=parameters, cuda_stream=handle)

    def pixels(self, image: Any) -> NDArray[np.uint8]:  # noqa: ANN401
        return np.array(image.cpu())


class NvImageCodecHybrid(NvImageCodec):
    """Without the hardware engines, which are slower for lone and for small files."""

    devices = ("cuda",)
    backends = ("HYBRID_CPU_GPU", "GPU_ONLY", "CPU_ONLY")


class Jetpeg(Side):
    rows: tuple[str, ...] = ("latency", "threads", "asyncio", "batches")
    tolerance = 0
    shares_storage = False

    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__(options)
        self.library = importlib.import_module("jetpeg")
        self.calls = importlib.import_module("jetpeg.torch")
        self.version = self.library.__version__
        self.library.configure(memory_budget=options.memory_budget << 20)
        self.counted = self.library.stats(self.device)

    def source(self, data: bytes) -> object:
        return bytes(bytearray(data))

    def decoder(self, stream: torch.cuda.Stream | None, callers: int) -> Decode:
        decode, device, shares = self.calls.decode, self.device, self.shares_storage
        return lambda sources: decode(sources, device=device, orient=False, share_storage=shares)

    def decode_async(self, source: object) -> Any:  # noqa: ANN401
        return self.calls.decode_async(source, device=self.device, orient=False)

    def pixels(self, image: Any) -> NDArray[np.uint8]:  # noqa: ANN401
        return np.asarray(image.cpu())

    def remarks(self) -> list[str]:
        before, now = self.counted, self.library.stats(self.device)
        self.counted = now
        if now.merged_parts == before.merged_parts:
            return []
        return [f"{(now.requests - before.requests) / (now.parts - before.parts):.1f} calls a part"]


class JetpegSharing(Jetpeg):
    rows = ("batches",)
    shares_storage = True


# The peers come first, so that jetpeg's lines can give their ratios at once.
SIDES: dict[str, type[Side]] = {
    "torchvision": Torchvision,
    "torchvision-host": TorchvisionOnHost,
    "torchcodec": TorchCodec,
    "nvimgcodec": NvImageCodec,
    "nvimgcodec-hybrid": NvImageCodecHybrid,
    "jetpeg": Jetpeg,
    "jetpeg-sharing": JetpegSharing,
}
