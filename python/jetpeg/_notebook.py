"""Shows an Array in a notebook. The encoder is built on Array, so the method is added here."""

import numpy as np

from ._array import Array
from ._encode import encode
from ._fields import CHW, NO_BATCH

_PICTURES_SHOWN = 8


def _preview(array: Array) -> bytes | None:
    """A batch's first images in a row, with deep samples stretched to fit."""
    images = [array] if array._fields.batch == NO_BATCH else list(array)[:_PICTURES_SHOWN]
    if not images:
        return None
    pixels = [np.moveaxis(i.numpy(), 0, -1) if array._axes == CHW else i.numpy() for i in images]
    row = np.concatenate(pixels, axis=1)
    if row.dtype != np.uint8:
        row = np.nan_to_num(row.astype("float32"), posinf=0, neginf=0)
        row = ((row - row.min()) * (255 / (np.ptp(row) or 1))).round().astype("uint8")
    file: bytes = encode(
        row[..., 2::-1] if "bgr" in array.format else row, quality=95, subsampling="444"
    )
    return file


Array._repr_jpeg_ = _preview  # type: ignore[attr-defined]
