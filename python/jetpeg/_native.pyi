from collections.abc import Sequence
from typing import Any, Self

from ._devices import Stream
from ._errors import Problem

version: str

class DeviceError(RuntimeError): ...

class Array:
    _axes: int
    _base: object
    _raw_fields: tuple[int, ...]
    _lent: bool
    _stream: Stream | None
    def __new__(
        cls, stream: Stream | None, base: object, axes: int, fields: Sequence[int], /
    ) -> Self: ...

_Tuple = tuple[object, ...]

def list_devices() -> list[tuple[str, str, str, str, str, int, bool]]: ...
def open_context(
    device: str, threads: int, memory: int, pixels: int, scans: int, /
) -> tuple[object, str, int]: ...
def open_stream(context: object, native: int, owner: object, /) -> object: ...
def wait(stream: Stream, /) -> None: ...
def stats(context: object, /) -> tuple[int, ...]: ...
def pack_dlpack(
    owner: object,
    address: int,
    device: _Tuple,
    dtype: _Tuple,
    axes: int,
    shape: _Tuple,
    strides: _Tuple,
    versioned: bool,
    flags: int,
    /,
) -> object: ...
def unpack_dlpack(
    capsule: object, /
) -> tuple[object, int, tuple[int, int, int], tuple[int, ...], tuple[int, ...] | None, int]: ...
def open_sources(stream: Stream, items: _Tuple, /) -> object: ...
def select(sources: object, scale: int, regions: bytes, /) -> None: ...
def measure(sources: object, orient: bool, /) -> bytes: ...
def probe(sources: object, /) -> tuple[list[Any], list[Problem]]: ...
def decode(
    stream: Stream, sources: object, to: Sequence[Array | None], wanted: _Tuple, options: _Tuple, /
) -> tuple[list[Any], list[Problem]]: ...
def load(
    stream: Stream, sources: object, flips: bytes, batch: Array, options: _Tuple, /
) -> list[Problem]: ...
def encode(
    stream: Stream, images: Sequence[Array], originals: object, encoding: _Tuple, route: int, /
) -> tuple[list[bytes], list[Problem]]: ...
def copy(
    stream: Stream, images: Sequence[Array], to: Sequence[Array], settings: _Tuple, /
) -> None: ...

resize = warp = remap = orient = threshold = copy

def rotation_to_fit(degrees: float, height: int, width: int, /) -> tuple[int, int, bytes]: ...
