"""jetpeg's functions with tensors as results, and a loader for training.

Results come from PyTorch's allocator, and the work is ordered on its current stream.
"""

from collections.abc import Callable
from typing import Any

import jetpeg

from ._encode import prepare_encode
from ._forms import awaitable, blocking
from ._load import prepare_load
from ._torch_calls import for_tensors
from ._torch_decode import prepare_tensors
from ._torch_loader import ImageFolder, Loader

decode: Callable[..., Any] = blocking(prepare_tensors)
decode_async: Callable[..., Any] = awaitable(prepare_tensors)
encode: Callable[..., Any] = blocking(for_tensors(prepare_encode))
encode_async: Callable[..., Any] = awaitable(for_tensors(prepare_encode))
load: Callable[..., Any] = blocking(for_tensors(prepare_load))
load_async: Callable[..., Any] = awaitable(for_tensors(prepare_load))
mirror = for_tensors(jetpeg.mirror)
remap = for_tensors(jetpeg.remap)
resize = for_tensors(jetpeg.resize)
rotate = for_tensors(jetpeg.rotate)
threshold = for_tensors(jetpeg.threshold)
warp = for_tensors(jetpeg.warp)

__all__ = [
    "ImageFolder",
    "Loader",
    "decode",
    "decode_async",
    "encode",
    "encode_async",
    "load",
    "load_async",
    "mirror",
    "remap",
    "resize",
    "rotate",
    "threshold",
    "warp",
]
