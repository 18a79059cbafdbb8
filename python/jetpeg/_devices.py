"""The process's contexts, one for each device that is used, and their streams."""

import os
import threading
from dataclasses import dataclass

from . import _cuda, _native
from ._names import DEVICE_MEMORY, HOST_MEMORY, whole

# Each holds workspace, so a program that makes CUDA streams without end must not keep them all.
_REMEMBERED_STREAMS = 16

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


class Stream:
    """A jp_stream. On CUDA it works on the CUstream `native`, which `owner` keeps alive."""

    def __init__(self, context: "Context", native: int, owner: object) -> None:
        self.context, self.native = context, native
        self.handle = _native.open_stream(context.handle, native, owner)
        self.returned: list[object] = []  # memory that other streams may still be using


class Context:
    """A jp_context. Each call takes a stream for itself, so threads never wait for each other."""

    def __init__(self, device: str) -> None:
        self.handle, self.device, self.native = _native.open_context(device, *_state.limits)
        self.is_cuda = self.device.startswith("cuda")
        self.memory = HOST_MEMORY if self.device == "cpu" else DEVICE_MEMORY
        self._idle: dict[int, list[Stream]] = {}
        self._lock, self._process = threading.Lock(), os.getpid()

    def take(self, native: int, owner: object) -> Stream:
        if self._process != os.getpid():
            raise _native.DeviceError(_FORKED)
        with self._lock:
            idle = self._idle.get(native)
            stream = idle.pop() if idle else None
        if stream is None:
            return Stream(self, native, owner)
        if count := len(stream.returned):
            _cuda.wait_for_all_streams(self.native)
            del stream.returned[:count]
        return stream

    def give_back(self, stream: Stream) -> None:
        with self._lock:
            self._idle[stream.native] = [*self._idle.pop(stream.native, ()), stream]
            if len(self._idle) > _REMEMBERED_STREAMS:
                del self._idle[next(iter(self._idle))]

    def drop_streams(self) -> None:
        with self._lock:
            self._idle = {}


class _State:
    def __init__(self) -> None:
        self.limits = (0, 0, 0, 0)
        self.contexts: dict[str, Context] = {}
        self.auto = "auto"  # until a context has shown what that means here
        self.lock = threading.Lock()
        self.drivers_loaded = self.drivers_lost = False

    def after_fork(self) -> None:
        self.contexts, self.lock = {}, threading.Lock()
        self.drivers_lost = self.drivers_loaded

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


def context_for(device: object) -> Context:
    name = device_id(device)
    with _state.lock:
        if name == "auto":
            name = _state.auto
        if name in _state.contexts:
            return _state.contexts[name]
        if name != "cpu":
            _state.need_drivers()
        context = Context(name)
        if name == "auto":
            _state.auto = context.device
        return _state.contexts.setdefault(context.device, context)


def devices() -> list[Device]:
    """Lists CUDA's devices, then OpenCL's with GPUs first, then the CPU. Loads the drivers."""
    _state.need_drivers()
    return [Device(*fields) for fields in _native.list_devices()]


def configure(
    *, threads: int = 0, memory_cap: int = 0, max_pixels: int = 0, max_scans: int = 0
) -> None:
    """Sets the limits of later calls on every device, and lets go of cached memory.

    Zero is the default: a thread for each core, a quarter of the device's memory as workspace,
    2**28 pixels in an image, and 500 scans in a file.
    """
    limits = (
        whole("threads", threads, 0, 1024),
        whole("memory_cap", memory_cap, 0, 1 << 62),
        whole("max_pixels", max_pixels, 0, 1 << 62),
        whole("max_scans", max_scans, 0),
    )
    with _state.lock:
        for context in _state.contexts.values():
            context.drop_streams()
        _state.limits, _state.contexts = limits, {}


def stats(device: object = "auto") -> Stats:
    """Tells what jetpeg holds and has done on a device."""
    return Stats(*_native.stats(context_for(device).handle))
