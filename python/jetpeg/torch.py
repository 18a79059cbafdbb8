"""jetpeg's functions with tensors as results, and a loader for training.

Results come from PyTorch's allocator, and the work is ordered on its current stream.
"""

from . import _codec, _load, _operations
from ._loader import ImageFolder, Loader
from ._tensors import for_tensors

decode = for_tensors(_codec.decode)
encode = for_tensors(_codec.encode)
load = for_tensors(_load.load)
mirror = for_tensors(_operations.mirror)
remap = for_tensors(_operations.remap)
resize = for_tensors(_operations.resize)
rotate = for_tensors(_operations.rotate)
threshold = for_tensors(_operations.threshold)
warp = for_tensors(_operations.warp)

__all__ = [
    "ImageFolder",
    "Loader",
    "decode",
    "encode",
    "load",
    "mirror",
    "remap",
    "resize",
    "rotate",
    "threshold",
    "warp",
]
