"""jetpeg's functions with tensors as results, and a loader for training.

Results come from PyTorch's allocator, and the work is ordered on its current stream.
"""

import jetpeg

from ._datasets import ImageFolder
from ._encode import prepare_encode
from ._forms import awaitable, blocking
from ._load import prepare_load
from ._torch_calls import for_tensors
from ._torch_decode import prepare_tensors
from ._torch_loader import Loader
from ._torch_other_gpus import on_any_gpu

decode = on_any_gpu(blocking(prepare_tensors))
decode_async = on_any_gpu(awaitable(prepare_tensors))
encode = on_any_gpu(blocking(for_tensors(prepare_encode)))
encode_async = on_any_gpu(awaitable(for_tensors(prepare_encode)))
load = on_any_gpu(blocking(for_tensors(prepare_load)))
load_async = on_any_gpu(awaitable(for_tensors(prepare_load)))
mirror = on_any_gpu(for_tensors(jetpeg.mirror))
remap = on_any_gpu(for_tensors(jetpeg.remap))
resize = on_any_gpu(for_tensors(jetpeg.resize))
rotate = on_any_gpu(for_tensors(jetpeg.rotate))
threshold = on_any_gpu(for_tensors(jetpeg.threshold))
warp = on_any_gpu(for_tensors(jetpeg.warp))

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
