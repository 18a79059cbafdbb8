"""Regions with the distribution of torchvision's RandomResizedCrop, a batch at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_TRIES = 10


def random_regions(
    random: np.random.Generator,
    sizes: NDArray[np.integer[Any]],
    scale: tuple[float, float],
    ratio: tuple[float, float],
) -> NDArray[np.uint32]:
    """Gives a row of x, y, width and height for each row of width and height."""
    count = len(sizes)
    width, height = sizes.astype(float).T[:, :, None]
    area = width * height * random.uniform(*scale, (count, _TRIES))
    aspect = np.exp(random.uniform(np.log(ratio[0]), np.log(ratio[1]), (count, _TRIES)))
    # After the random tries comes one that always fits: the largest region of an allowed shape.
    widths = np.hstack([np.sqrt(area * aspect), np.clip(height * ratio[1], 1, width)]).round()
    heights = np.hstack([np.sqrt(area / aspect), np.clip(width / ratio[0], 1, height)]).round()
    chosen = ((widths > 0) & (widths <= width) & (heights > 0) & (heights <= height)).argmax(axis=1)
    sides = np.stack([widths[np.arange(count), chosen], heights[np.arange(count), chosen]], axis=1)
    slack = sizes - sides
    anywhere = np.floor(random.random((count, 2)) * (slack + 1))
    corners = np.where(chosen[:, None] == _TRIES, slack // 2, anywhere)
    return np.hstack([corners, sides]).astype(np.uint32)
