"""The process's contexts, one for each device that is used, and their streams."""

import os
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from . import _native
from ._log import deliver_log
from ._names import DEVICE_MEMORY, HOST_MEMORY, whole

# Each keeps its owner alive, so a program that makes CUDA streams without end must not keep them
# all. Forgetting one waits for it, so there is room for all of PyTorch's.
_REMEMBERED_STREAMS = 256

# Taking back lent memory waits for the whole device, so it is done for this many bytes at a time.
_MOST_SET_ASIDE = 32 << 20
_LEAST_COUNTED = 4096  # for one array

_FORKED = (
    "this process was forked from one that had loaded a GPU driver, which does not survive a fork: "
    "use device='cpu' here, or start the process with multiprocessing's 'spawn'"
)


@dataclass(frozen=True)
class Device:
    """A device that jetpeg can use. `id` is what `device=` takes, and `memory` is in bytes."""

    id: str
    name: str
    vendor: str
    platform: str
    driver: str
    memory: int
    is_gpu: bool


@dataclass(frozen=True)
class Stats:
    """The fields of jp_stats: bytes held now, and totals since the device was first used."""

    workspace_bytes: int
    peak_workspace_bytes: int
    staging_bytes: int
    pool_bytes: int
    allocations: int
    launches: int
    copied_input_bytes: int
    requests: int = 0
    parts: int = 0
    merged_parts: int = 0
    gpu_images: int = 0
    cpu_images: int = 0
    hybrid_images: int = 0
    hardware_images: int = 0


class Stream:
    """A jp_stream. On CUDA it works on the CUstream `native`, which `owner` keeps alive."""

    def __init__(self, context: "Context", native: int, owner: object) -> None:
        self.context, self.native = context, native
        self.handle = _native.open_stream(context.handle, native, owner)

    def set_aside(self, memory: object, size: int) -> None:
        """The extension gives it the memory of a dropped array that another stream was given."""
        self.context.set_aside.append(memory)
        self.context.room_aside -= max(size, _LEAST_COUNTED)


class Context:
    """A jp_context. All threads share its streams: one for each CUDA stream, or else just one."""

    def __init__(self, device: str) -> None:
        self.handle, self.device, self.native = _native.open_context(device, _state.limits)
        self.is_cuda = self.device.startswith("cuda")
        self.index = int(self.device.partition(":")[2] or 0)
        self.memory = HOST_MEMORY if self.device == "cpu" else DEVICE_MEMORY
        self.set_aside: list[object] = []  # memory that other streams may still be using
        self.room_aside = _MOST_SET_ASIDE
        self._streams: dict[int, Stream] = {}
        _state.alive.add(self)

    def stream(self, native: int = 0, owner: object = None) -> Stream:
        if stream := self._streams.get(native):
            return stream
        if len(self._streams) >= _REMEMBERED_STREAMS:
            self._streams.pop(next(iter(self._streams.copy())), None)
        return self._streams.setdefault(native, Stream(self, native, owner))

    def refuse_if_forked(self) -> None:
        if self not in _state.alive:
            raise _native.DeviceError(_FORKED)

    def take_back_lent_memory(self) -> None:
        held, self.room_aside = [], _MOST_SET_ASIDE
        # One by one: without the GIL, a thread could still add to a list that had been swapped out.
        with suppress(IndexError):
            while True:
                held.append(self.set_aside.pop())
        if held:
            _native.wait_for_all_streams(self.native)

    def release_memory(self) -> None:
        self.take_back_lent_memory()
        _native.release_memory(self.handle)

    def retire(self) -> None:
        """Its streams refer to it, and would keep it after its last array."""
        self._streams = {}
        self.release_memory()


class _State:
    def __init__(self) -> None:
        self.limits = (0,) * 6
        self.contexts: dict[str, Context] = {}  # under each name that was asked for
        self.alive: weakref.WeakSet[Context] = weakref.WeakSet()  # with those before configure()
        self.caches: dict[str, Callable[[], None]] = {}  # by device: what releases others' caches
        self.auto = "auto"  # until a context has shown what that means here
        self.lock = threading.Lock()
        self.drivers_loaded = self.drivers_lost = False

    def after_fork(self) -> None:
        self.contexts, self.alive, self.caches = {}, weakref.WeakSet(), {}
        self.lock = threading.Lock()
        self.drivers_lost = self.drivers_loaded

    def living_contexts(self) -> list[Context]:
        with self.lock:
            return list(self.alive)

    def need_drivers(self) -> None:
        if self.drivers_lost:
            raise _native.DeviceError(_FORKED)
        self.drivers_loaded = True


_state = _State()
os.register_at_fork(after_in_child=_state.after_fork)


def device_id(device: object) -> str:
    """Takes a name, a `Device` or a `torch.device`."""
    name = device.id if isinstance(device, Device) else str(device)
    return f"{name}:0" if name in ("cuda", "opencl") else name


def ready_context(name: str) -> Context | None:
    """Gives the context for a `device_id` if that takes no time."""
    return _state.contexts.get(name)


def context_for(device: object) -> Context:
    asked = device_id(device)
    if context := ready_context(asked):
        return context
    try:
        with _state.lock:
            name = _state.auto if asked == "auto" else asked
            if not (context := ready_context(name)):
                if name != "cpu":
                    _state.need_drivers()
                context = Context(name)
                context = _state.contexts.setdefault(context.device, context)
            if asked == "auto":
                _state.auto = context.device
            _state.contexts[asked] = context
            return context
    finally:
        deliver_log()


def devices() -> list[Device]:
    """Lists CUDA's devices, then OpenCL's with GPUs first, then the CPU. Loads the drivers."""
    _state.need_drivers()
    return [Device(*fields) for fields in _native.list_devices()]


def configure(
    *,
    threads: int = 0,
    memory_cap: int = 0,
    max_pixels: int = 0,
    max_scans: int = 0,
    memory_budget: int = 0,
    max_requests: int = 0,
) -> None:
    """Sets the limits of later calls on every device, and lets go of cached memory.

    Zero is the default: a thread for each core, 2**28 pixels in an image, 500 scans in a file, and
    1,024 `async` calls in work on a device. Work is cut to fit `memory_budget` (224 MiB, and on the
    CPU 64 MiB a thread), and never takes more than `memory_cap` (a quarter of the device's memory).
    """
    limits = (
        whole("threads", threads, 0, 1024),
        whole("memory_cap", memory_cap, 0, 1 << 62),
        whole("max_pixels", max_pixels, 0, 1 << 62),
        whole("max_scans", max_scans, 0),
        whole("memory_budget", memory_budget, 0, 1 << 62),
        whole("max_requests", max_requests, 0),
    )
    with _state.lock:
        _state.limits, _state.contexts = limits, {}
    for context in _state.living_contexts():
        context.retire()


def max_pixels() -> int:
    return _state.limits[2] or 1 << 28


def host_threads() -> int:
    return _state.limits[0] or os.cpu_count() or 1


def release_with_memory(device: str, release: Callable[[], None]) -> None:
    """Makes `release_memory` also empty a cache that another library keeps on jetpeg's behalf."""
    _state.caches[device] = release


def release_memory(device: object = None) -> None:
    """Gives back jetpeg's idle memory on a device, or on all. It may wait for a GPU."""
    name = None if device is None else context_for(device).device
    for context in _state.living_contexts():
        if name in (None, context.device):
            context.release_memory()
    for place, release in list(_state.caches.items()):
        if name in (None, place):
            release()


def stats(device: object = "auto") -> Stats:
    """Tells what jetpeg holds and has done on a device."""
    return Stats(*memoryview(_native.stats(context_for(device).handle)).cast("Q"))
