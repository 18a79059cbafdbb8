"""What the operations from images to images share. Each runs where its images are."""

from collections.abc import Callable, Sequence

import numpy as np

from ._array import Array
from ._call import Call, device_for
from ._fields import Fields
from ._items import Pixels, one_each
from ._names import CHANNELS, PerChannel, per_channel

Outputs = Pixels | Sequence[Pixels] | None
Size = tuple[int, int]  # height and width


class Operation(Call):
    """A call whose images are all in its device's memory, and each give one output."""

    def __init__(self, images: tuple[Pixels, ...], out: Outputs, stream: object) -> None:
        self._images = images
        self._out = None if out is None else one_each("out", out, len(images))
        super().__init__(device_for((*images, *(self._out or ()))), stream)

    def take_here(self, given: object) -> Array:
        array = self.take(given)
        return (
            array
            if array.device == self.context.device
            else self.take(array.to(self.context.device))
        )

    def prepare(self, size_of: Callable[[Size], Size | None]) -> None:
        """`size_of` gives an output's size from its image's, or None to accept that of `out`."""
        self.sources = [self.take_here(image) for image in self._images]
        self._targets: list[Array] = []
        for index, source in enumerate(self.sources):
            fields = source._fields
            size = size_of((fields.height, fields.width))
            self._targets.append(self._output(index, fields, source._axes, size))

    def _output(self, index: int, like: Fields, axes: int, size: Size | None) -> Array:
        if self._out is None:
            height, width = size or (like.height, like.width)
            return self.make(like._replace(height=height, width=width), axes)
        if size:
            like = like._replace(height=size[0], width=size[1])
        return self.on_device(self.take_output(self._out[index], like, axes, any_size=not size))

    def run(self, function: Callable[..., None], *settings: object) -> list[Array]:
        sources = self.sources
        if self._out:
            sources = list(map(self.laid_out_like, sources, self._targets))
        function(self.stream, sources, self._targets, settings)
        return list(self._out) if self._out else [self.result(made) for made in self._targets]

    def per_channel(self, what: str, value: PerChannel) -> tuple[float, ...]:
        counts = {CHANNELS[source.format] for source in self.sources} or {np.size(value)}
        return [per_channel(what, value, count, 4) for count in counts][-1]
