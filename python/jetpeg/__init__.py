"""Decodes, transforms and encodes batches of JPEG images on CUDA, OpenCL and the CPU.

Each function takes one item or a list. Importing the package touches no driver.
"""

from . import _native
from ._array import Array
from ._call import asarray
from ._codec import Info, decode, encode, info
from ._devices import Device, Stats, configure, devices, stats
from ._errors import ImageError, ImageWarning
from ._load import load
from ._native import DeviceError
from ._pixels import mirror, threshold
from ._resize import resize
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
    "devices",
    "encode",
    "info",
    "load",
    "mirror",
    "remap",
    "resize",
    "rotate",
    "stats",
    "threshold",
    "warp",
]
