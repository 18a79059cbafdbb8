"""The operations that keep the size and filter nothing: mirrors and thresholds."""

from typing import Literal, get_args

from . import _native
from ._array import Array
from ._items import Pixels, one_or_many
from ._names import PerChannel, choose
from ._operation import Operation, Outputs

Mirror = Literal["left-right", "both", "top-bottom"]  # EXIF's orientations 2, 3 and 4

_FIRST_MIRROR = 2
_BINARY, _LESS, _GREATER = range(3)
_WHITE = {"uint8": 255.0, "uint16": 65535.0}


@one_or_many
def mirror(
    images: tuple[Pixels, ...],
    /,
    direction: Mirror = "left-right",
    *,
    out: Outputs = None,
    stream: object = None,
) -> list[Array]:
    """Swaps left and right, top and bottom, or both. `out` may be the images themselves."""
    orientation = _FIRST_MIRROR + choose("direction", direction, get_args(Mirror))
    with Operation(images, out, stream) as operation:
        operation.prepare(lambda size: size)
        return operation.run(_native.orient, orientation)


@one_or_many
def threshold(
    images: tuple[Pixels, ...],
    /,
    *,
    low: PerChannel | None = None,
    high: PerChannel | None = None,
    binary: PerChannel | None = None,
    below: PerChannel | None = None,
    above: PerChannel | None = None,
    out: Outputs = None,
    stream: object = None,
) -> list[Array]:
    """Replaces samples under `low` by `below` and those over `high` by `above`, or by the bounds.

    `binary` instead makes those over it `above` (white) and all others `below` (black). Each is a
    number or has one for each channel. `out` may be the images themselves.
    """
    if (binary is None) == (low is None and high is None):
        raise ValueError("threshold needs low, high or both, or else binary")
    with Operation(images, out, stream) as operation:
        operation.prepare(lambda size: size)
        if binary is None:
            kind, defaults = (low is not None) * _LESS + (high is not None) * _GREATER, (low, high)
        else:
            whites = {_WHITE.get(str(source.dtype), 1.0) for source in operation.sources}
            if len(whites) > 1 and above is None:
                raise ValueError("images of several types have no common white: give above")
            kind, high, defaults = _BINARY, binary, (0, max(whites, default=0))
        below, above = (
            defaults[0] if below is None else below,
            defaults[1] if above is None else above,
        )
        named = {"low": low, "high": high, "below": below, "above": above}
        values = (operation.per_channel(name, 0 if v is None else v) for name, v in named.items())
        return operation.run(_native.threshold, kind, *values)
