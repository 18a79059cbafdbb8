"""What every call does with its device, its stream, the arrays it is given and those it makes."""

from collections.abc import Iterable
from contextvars import ContextVar
from typing import Protocol, Self, cast

from . import _cuda, _foreign, _native
from ._array import Array
from ._devices import Context, Stream, context_for, device_id, ready_context
from ._fields import LAYOUTS, Fields, Memory, StrideError, fields_of
from ._items import Pixels
from ._log import deliver_log
from ._names import (
    CHANNELS,
    DEVICE_MEMORY,
    FORMAT_NAMES,
    HOST_MEMORY,
    SAMPLES,
    Format,
    Layout,
    choose,
    choose_format,
)


class Framework(Protocol):
    """A library on whose behalf calls are made: results are its arrays, made on its stream."""

    def place(self, device: object, stream: object) -> tuple[str, object]:
        """Gives a call's device and, on CUDA, its stream, from what the caller asked for."""

    def memory_of(self, array: object, stream: Stream | None) -> Memory:
        """As `_foreign.memory_of`, with the stream as the library's current one."""

    def empty(self, stream: Stream, fields: Fields, axes: int) -> Memory: ...

    def provide(self, stream: Stream, request: _native.Request, sample: int, slices: int) -> None:
        """Allocates the images that a request to decode lacks, as its `make_outputs` says."""


framework: ContextVar[Framework | None] = ContextVar("framework", default=None)


def device_of(array: object) -> str:
    return array.device if isinstance(array, Array) else _foreign.device_of(array)


def device_for(arrays: Iterable[object]) -> str:
    """The device of the first array that is on one and knows its number."""
    found = "cpu"
    for name in map(device_of, arrays):
        if ":" in name:
            return name
        if name != "cpu":
            found = name
    return found


class Call:
    """The device and stream of one call. Between `open` and `settle` it may queue work."""

    context: Context
    stream: Stream
    _others: frozenset[int] = frozenset()  # the CUDA streams that this call's arrays belong to
    _waits = False

    def __init__(self, device: object, stream: object) -> None:
        self.framework = library = framework.get()
        self._device, self._given_stream = (
            library.place(device, stream) if library else (device_id(device), stream)
        )

    def opens_at_once(self) -> bool:
        context = ready_context(self._device)
        return context is not None and context.room_aside > 0

    def open(self) -> None:
        self.context = context = ready_context(self._device) or context_for(self._device)
        native, given = _cuda.DEFAULT_STREAM, self._given_stream
        if given is not None:
            if not context.is_cuda:
                raise ValueError(f"stream= is for CUDA, but the device is {context.device}")
            native = _cuda.stream_handle(given)
            if native == _cuda.PER_THREAD_STREAM:
                raise ValueError("CUDA's per-thread default stream is not supported")
            _cuda.refuse_capture(native)
        if context.room_aside <= 0:
            context.take_back_lent_memory()
        self.stream = context.stream(native, given)

    def is_settled(self) -> bool:
        return not (self._others or self._waits)

    def settle(self) -> None:
        """Makes the call's arrays safe to use where they came from. It may wait."""
        for other in self._others:
            _cuda.order_after(self.context.native, other, self.stream.native)
        if self._waits:
            _native.wait_for_stream(self.context.native, self.stream.native)

    def __enter__(self) -> Self:
        self.open()
        return self

    def __exit__(self, *_: object) -> None:
        self.settle()
        deliver_log()

    def take(
        self, given: object, name: str | None = None, axes: int | None = None, written: bool = False
    ) -> Array:
        """Gives an Array that this call's stream may use, in the memory of `given` if possible."""
        if isinstance(given, Array) and given._stream is self.stream and given._base is None:
            return given
        device = device_of(given)
        if device not in ("cpu", self.context.device, self.context.device.partition(":")[0]):
            raise ValueError(f"an array is on {device}, but the call is on {self.context.device}")
        array = (
            given if isinstance(given, Array) else self._view(given, device, name, axes, written)
        )
        if written and array._read_only:
            raise ValueError("out= is read-only")
        if (
            device.startswith("opencl")
            and array._stream
            and array._stream.context is not self.context
        ):
            raise ValueError("an OpenCL array from before configure() must pass through the CPU")
        if device.startswith("cuda") and array._stream:
            if (other := array._stream.native) != self.stream.native:
                if other not in self._others:
                    _cuda.order_after(self.context.native, self.stream.native, other)
                self._others |= {other}
            # Its library knows nothing of this stream, and could read or reuse the memory too soon.
            self._waits |= self._given_stream is None and array._root._base is not None
        return array

    def _view(
        self, given: object, device: str, name: str | None, axes: int | None, written: bool
    ) -> Array:
        memory_of = self.framework.memory_of if self.framework else _foreign.memory_of
        if device != "cpu":
            memory = memory_of(given, self.stream)
            return Array(self.stream, memory, *fields_of(memory, DEVICE_MEMORY, name, axes))
        memory = memory_of(given, None)
        try:
            return Array(None, memory, *fields_of(memory, HOST_MEMORY, name, axes))
        except StrideError:
            if written:
                raise
            copy = _foreign.packed_copy(memory)
            return Array(None, copy, *fields_of(copy, HOST_MEMORY, name, axes))

    def take_output(self, given: object, like: Fields, axes: int, any_size: bool = False) -> Array:
        """As `take`, for an `out=` that must have the shape and type of `like`."""
        name = FORMAT_NAMES[like.format][0]
        array = self.take(given, name, axes, written=True)
        if any_size:
            like = like._replace(height=array._fields.height, width=array._fields.width)
        shape = like.shape_and_strides(axes)[0]
        if (array.shape, array._fields.sample, array.format) != (shape, like.sample, name):
            raise ValueError(
                f"out= is {array.shape} {array.dtype} {array.format}, "
                f"but the result is {shape} {SAMPLES[like.sample]} {name}"
            )
        return array

    def on_device(self, out: Array) -> Array:
        """Only decoding can write from a device to host memory."""
        if out.device != self.context.device:
            raise ValueError(f"out= is on {out.device}, but the call is on {self.context.device}")
        return out

    def make(self, like: Fields, axes: int) -> Array:
        """Allocates a contiguous result on the call's device."""
        if not self.framework:
            return self.pooled(like, axes)
        fields = like.packed()._replace(memory=self.context.memory)
        memory = self.framework.empty(self.stream, fields, axes)
        return Array(self.stream, memory, axes, fields._replace(data=memory.address))

    def pooled(self, like: Fields, axes: int) -> Array:
        """Allocates a contiguous array from jetpeg's own pool."""
        return Array(self.stream, None, axes, like.packed()._replace(memory=self.context.memory))

    def laid_out_like(self, array: Array, model: Array) -> Array:
        """Gives the pixels with planes or without, as `model` has them: one shape can be either."""
        if (format := model._fields.format) == array._fields.format:
            return array
        copy = self.pooled(array._fields._replace(format=format), array._axes)
        _native.rearrange(self.stream, [array], [copy], ())
        return copy

    def result(self, made: Array) -> Array:
        """What the caller gets for an array from `make`."""
        return cast(Array, cast(Memory, made._base).keeper) if self.framework else made


def asarray(array: Pixels, *, format: Format | None = None, layout: Layout | None = None) -> Array:
    """Views another library's array, saying what it holds where its shape does not.

    Calls otherwise take 3 channels as RGB and 4 as RGBA, and take the last axis as the channels if
    its length is 1, 3 or 4.
    """
    axes = None if layout is None else choose("layout", layout, LAYOUTS)
    if isinstance(array, Array) and (format or layout):
        fields = array._fields
        name = format or array.format
        if CHANNELS.get(name) != CHANNELS[array.format] or axes not in (None, array._axes):
            raise ValueError(f"{array!r} is not of that format and layout")
        number = choose_format(name, FORMAT_NAMES[fields.format][1])
        return Array(array._stream, array._root, array._axes, fields._replace(format=number))
    with Call(device_of(array), None) as call:
        return call.take(array, format, axes)
