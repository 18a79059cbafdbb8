"""A short way for a service's usual call: one JPEG file in memory, to a new tensor.

Threads and event loops that make it are limited by the GIL, and so by each line that it runs.
"""

import functools
from typing import Any, cast

import torch

from . import _cuda, _native
from ._decode import Decoding, Options, prepare_decode
from ._devices import Stream, ready_context
from ._log import deliver_log
from ._torch_calls import (
    DTYPES,
    allocate,
    choose_device,
    current_gpu,
    current_stream,
    with_share_storage,
)

_BUFFERS = frozenset({bytes, bytearray, memoryview})
_ADDRESS_OF = torch.Tensor.data_ptr
_USUAL = frozenset(
    {
        "device",
        "format",
        "layout",
        "dtype",
        "bit_depth",
        "orient",
        "strict",
        "route",
        "errors",
        "formats",
        "background",
        "color",
    }
)

_prepare_any = with_share_storage(prepare_decode)


class _OneFile(Decoding):
    """It is open from the start, has read its header, and has no arrays of others to settle."""

    _one = True

    def __init__(self, source: Any, options: Options, stream: Stream) -> None:  # noqa: ANN401
        self.sources, self.options = (source,), options
        self.stream, self.context = stream, stream.context
        self.request = request = _native.Request(stream, self.sources, options.reader)
        request.probe(options.orient)
        request.plan_decode([None], self.context.memory, options.native)

    def opens_at_once(self) -> bool:
        return True

    def open(self) -> None:
        pass

    def plan(self) -> None:
        dtype = DTYPES[self.options.like.sample]
        allocate(self.stream, self.request.make_outputs, dtype, _ADDRESS_OF, 1)

    def is_settled(self) -> bool:
        return True

    def run(self) -> Any:  # noqa: ANN401
        self.plan()
        self.request.run()
        deliver_log()
        return self.results()


@functools.lru_cache(typed=True)
def _check(device: object = "auto", **given: Any) -> tuple[Options, str, int | None]:  # noqa: ANN401
    return cast(Decoding, prepare_decode((), **given)).options, *choose_device(device)


def _ready_stream(kind: str, gpu: int | None) -> Stream | None:
    """Gives PyTorch's current stream, if it is an ordinary one on a device that needs no wait."""
    if kind == "cuda":
        gpu = current_gpu() if gpu is None else gpu
    context = ready_context(kind if gpu is None else f"cuda:{gpu}")
    if not context or context.room_aside <= 0:
        return None
    if gpu is None or not (native := current_stream(gpu)):
        return context.stream()
    _cuda.refuse_capture(native)
    return context.stream(native) if native > _cuda.PER_THREAD_STREAM else None


@functools.wraps(_prepare_any)
def prepare_tensors(sources: object, /, **given: Any) -> Any:  # noqa: ANN401
    if (
        type(sources) in _BUFFERS
        and cast(bytes, sources)[:2] == b"\xff\xd8"
        and _USUAL.issuperset(given)
    ):
        try:
            options, kind, gpu = _check(**given)
        except TypeError:  # an option without a hash, or one that the long way is about to name
            pass
        else:
            if stream := _ready_stream(kind, gpu):
                return _OneFile(sources, options, stream)
    return _prepare_any(sources, **given)
