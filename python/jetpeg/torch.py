"""jetpeg's functions with tensors as results, and a loader for training.

Results come from PyTorch's allocator, and the work is ordered on its current stream.
"""

import jetpeg

from ._torch_calls import for_tensors
from ._torch_loader import ImageFolder, Loader

decode = for_tensors(jetpeg.decode)
encode = for_tensors(jetpeg.encode)
load = for_tensors(jetpeg.load)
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
    "encode",
    "load",
    "mirror",
    "remap",
    "resize",
    "rotate",
    "threshold",
    "warp",
]
