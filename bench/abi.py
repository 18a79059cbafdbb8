"""The structs of jetpeg.h that the benchmark fills in, and its own of calls/caller.h."""

from ctypes import POINTER, Structure, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

RGB, BGR, RGB_PLANAR, GRAY, NV12 = 0, 1, 4, 6, 8
U8, F32, F16 = 0, 2, 3
DEVICE, HOST, PINNED = 0, 1, 2
ROUTES = ("auto", "gpu", "cpu", "hybrid", "hardware")


def struct(*groups: tuple[str, Any]) -> Any:  # noqa: ANN401
    fields = [(name, kind) for names, kind in groups for name in names.split()]
    return type("struct", (Structure,), {"_fields_": fields})


Plane = struct(("data", c_void_p), ("offset pitch", c_size_t), ("subsample", c_uint32 * 2))
Image = struct(
    ("width height format sample bit_depth memory", c_uint32),
    ("planes", Plane * 4),
    ("rest", c_uint64 * 5),
)
Extent = struct(("row_bytes rows", c_size_t))
Source = struct(("data", c_void_p), ("size", c_size_t), ("rest", c_uint32 * 12))
File = struct(
    ("data", c_void_p), ("offset capacity size owner", c_size_t), ("memory", c_uint32 * 6)
)
Result = struct(("status route", c_int), ("rest", c_uint64 * 31))
ContextOptions = struct(
    ("struct_size", c_size_t),
    ("device", c_char_p),
    ("memory_cap max_pixels", c_uint64),
    ("max_scans threads", c_uint32),
    ("hooks", c_void_p * 7),
    ("memory_budget", c_uint64),
)
Stats = struct(("workspace peak_workspace staging pool", c_uint64), ("rest", c_uint64 * 12))
Arguments = struct(
    ("stream", c_void_p),
    ("slots batch", c_size_t),
    ("variant host_threads", c_int),
    ("sources", POINTER(Source)),
    ("from_ to maps", POINTER(Image)),
    ("files", POINTER(File)),
    ("results", POINTER(Result)),
    ("requests", POINTER(c_void_p)),
    ("in_work", c_size_t),
    ("shared own", c_void_p),
    ("next_slot", c_size_t),
)
