"""Decodes, transforms and encodes batches of JPEG images on CUDA, OpenCL and the CPU.

Each function takes one item or a list. Importing the package touches no driver.
"""

from . import _native, _notebook  # noqa: F401 (it adds a method to Array)
from ._array import Array
from ._call import asarray
from ._decode import decode, decode_async
from ._devices import Device, Stats, configure, devices, release_memory, stats
from ._encode import encode, encode_async
from ._errors import ImageError, ImageWarning
from ._frames import frames
from ._info import Info, info
from ._load import load, load_async
from ._lossless import lossless, lossless_async
from ._native import DeviceError
from ._pixels import mirror, threshold
from ._resize import resize
from ._thumbnail import thumbnail, thumbnail_async
from ._warp import remap, rotate, warp

__version__ = _native.version

__all__ = [
    "Array",
    "Device",
    "DeviceError",
    "ImageError",
    "ImageWarning",
    "Info",
    "Stats",
    "asarray",
    "configure",
    "decode",
    "decode_async",
    "devices",
    "encode",
    "encode_async",
    "frames",
    "info",
    "load",
    "load_async",
    "lossless",
    "lossless_async",
    "mirror",
    "release_memory",
    "remap",
    "resize",
    "rotate",
    "stats",
    "threshold",
    "thumbnail",
    "thumbnail_async",
    "warp",
]
