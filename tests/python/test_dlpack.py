"""What DLPack and __cuda_array_interface__ demand, seen from a library that uses all they allow."""

import ctypes
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pictures import assert_same, picture, run_python

import jetpeg
from jetpeg import _call, _foreign

CPU, CUDA, CUDA_PINNED, METAL, ROCM_PINNED, CUDA_MANAGED = 1, 2, 3, 8, 11, 13
READ_ONLY, COPIED = 1, 2
NAME, OLD_NAME = b"dltensor_versioned", b"dltensor"
USED_NAME = b"used_dltensor_versioned"
PIXELS = picture(6, 5)

Deleter = ctypes.CFUNCTYPE(None, c_void_p)


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class Managed(ctypes.Structure):
    _fields_ = (
        ("version", c_int32 * 2),
        ("manager", c_void_p),
        ("deleter", Deleter),
        ("flags", c_uint64),
        ("tensor", Tensor),
    )


class OldManaged(ctypes.Structure):
    _fields_ = (("tensor", Tensor), ("manager", c_void_p), ("deleter", Deleter))


def capsule_call(name, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((f"PyCapsule_{name}", ctypes.pythonapi))


new_capsule = capsule_call("New", ctypes.py_object, c_void_p, c_char_p, c_void_p)
name_of = capsule_call("GetName", c_char_p, ctypes.py_object)
rename = capsule_call("SetName", c_int32, ctypes.py_object, c_char_p)
pointer_in = capsule_call("GetPointer", c_void_p, ctypes.py_object, c_char_p)


class Producer:
    """Lends PIXELS through a byte offset and without strides, and counts its deleter's calls."""

    def __init__(self, old=False, device=CPU, **fields):
        self.old, self.device, self.deleted = old, device, 0
        self.shape = (c_int64 * 3)(*PIXELS.shape)
        tensor = Tensor(PIXELS.ctypes.data - 7, (device, 0), 3, 1, 8, 1, self.shape, None, 7)
        fields = {"version": (1, 9), "deleter": Deleter(self.delete), "tensor": tensor} | fields
        self.managed = (OldManaged if old else Managed)(**fields)

    def delete(self, _):
        self.deleted += 1

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, stream=None, **newer):
        assert stream is None
        if self.old and newer:
            raise TypeError
        name = OLD_NAME if self.old else NAME
        self.capsule = new_capsule(ctypes.addressof(self.managed), name, None)
        return self.capsule


def exported(array, **options):
    capsule = array.__dlpack__(max_version=(1, 0), **options)
    managed = Managed.from_address(pointer_in(capsule, NAME))
    managed.capsule = capsule
    return managed


def consumed(array):
    managed = exported(array)
    rename(managed.capsule, USED_NAME)
    return managed


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("kind", [CPU, CUDA_PINNED, ROCM_PINNED])
def test_a_capsule_is_consumed_and_deleted_once_after_its_last_use(old, kind):
    producer = Producer(old, kind)
    view = jetpeg.asarray(producer).numpy()
    assert view.ctypes.data == PIXELS.ctypes.data
    assert_same(view, PIXELS)
    assert (name_of(producer.capsule), producer.deleted) == (
        b"used_dltensor" if old else USED_NAME,
        0,
    )
    del view
    assert producer.deleted == 1


def test_a_deleter_may_be_null():
    producer = Producer(deleter=Deleter())
    assert_same(jetpeg.mirror(producer), PIXELS[:, ::-1])


def test_an_unknown_major_version_is_refused_and_deleted():
    producer = Producer(version=(2, 0))
    with pytest.raises(BufferError, match="DLPack 2"):
        jetpeg.asarray(producer)
    assert producer.deleted == 1


def test_a_vector_type_is_not_taken_for_a_wider_number():
    producer = Producer()
    producer.managed.tensor.lanes = 2
    with pytest.raises(ValueError, match="uint8x2"):
        jetpeg.asarray(producer)


def test_a_read_only_tensor_is_not_written():
    producer = Producer(flags=READ_ONLY)
    with pytest.raises(ValueError, match="read-only"):
        jetpeg.mirror(PIXELS.copy(), out=producer)


def test_an_unknown_device_is_refused():
    with pytest.raises(BufferError, match="type 8"):
        jetpeg.asarray(Producer(device=METAL))


def test_memory_that_names_no_gpu_follows_the_other_arrays():
    second = SimpleNamespace(__dlpack_device__=lambda: (CUDA, 1))
    for unplaced in (Producer(device=CUDA_MANAGED), SimpleNamespace(__cuda_array_interface__={})):
        assert _call.device_for([PIXELS, unplaced, second]) == "cuda:1"
        assert _call.device_for([unplaced, PIXELS]) == "cuda"


def test_a_masked_cuda_array_is_refused():
    interface = PIXELS.__array_interface__ | {"mask": PIXELS}
    with pytest.raises(ValueError, match="mask"):
        _foreign.memory_of(SimpleNamespace(__cuda_array_interface__=interface), stream=object())


def test_the_consumers_version_chooses_the_capsule():
    array = jetpeg.asarray(PIXELS)
    names = [name_of(array.__dlpack__(max_version=v)) for v in (None, (0, 8), (1, 0), (2, 0))]
    assert names == [OLD_NAME, OLD_NAME, NAME, NAME]


def test_a_copy_is_flagged_and_made_only_when_allowed(device):
    array = jetpeg.asarray(PIXELS).to(device)
    copy = exported(array, dl_device=(CPU, 0), copy=True)
    assert (copy.flags, copy.tensor.device[:]) == (COPIED, [CPU, 0])
    assert copy.tensor.data != PIXELS.ctypes.data
    assert ctypes.string_at(copy.tensor.data, PIXELS.size) == PIXELS.tobytes()
    assert exported(array, dl_device=(CPU, 0)).flags == (0 if device == "cpu" else COPIED)
    with pytest.raises(BufferError):
        exported(array, dl_device=(METAL, 0), copy=True)
    if device != "cpu":
        with pytest.raises(BufferError):
            exported(array, dl_device=(CPU, 0), copy=False)


def test_the_cpu_takes_no_stream(device):
    with pytest.raises(ValueError, match="stream"):
        exported(jetpeg.asarray(PIXELS).to(device), dl_device=(CPU, 0), stream=1)


def test_read_only_memory_is_shared_only_with_its_flag():
    array = jetpeg.asarray(np.frombuffer(PIXELS.tobytes(), np.uint8).reshape(PIXELS.shape))
    assert exported(array).flags == READ_ONLY
    assert exported(array, copy=True).flags == COPIED
    with pytest.raises(BufferError, match="read-only"):
        array.__dlpack__()


def test_rows_that_are_not_whole_samples_apart_are_not_shared():
    odd = np.ndarray((4, 5), np.uint16, bytearray(44), strides=(11, 2))
    with pytest.raises(BufferError, match="strides"):
        exported(jetpeg.asarray(odd))


def test_an_empty_batch_has_a_null_pointer():
    managed = exported(jetpeg.load([], resize=8, device="cpu"))
    assert (managed.tensor.data, managed.tensor.shape[:4]) == (None, [0, 3, 8, 8])


def test_the_deleter_runs_on_another_thread_without_the_gil():
    pixels = PIXELS.copy()
    alive, managed = weakref.ref(pixels), consumed(jetpeg.asarray(pixels))
    del pixels, managed.capsule
    assert alive() is not None
    with ThreadPoolExecutor(1) as other:
        other.submit(managed.deleter, ctypes.addressof(managed)).result()
    assert alive() is None


def test_the_deleter_runs_after_python_has_ended():
    code = """
        import sys
        sys.path.append(sys.argv[1])
        from test_dlpack import *
        managed = consumed(jetpeg.mirror(PIXELS))
        print(ctypes.CDLL(None)["__cxa_atexit"](managed.deleter, ctypes.byref(managed), None))
    """
    assert run_python(code, Path(__file__).parent) == "0\n"


def test_a_tensor_of_another_gpu_is_borrowed_with_that_gpu_current(monkeypatch):
    """A mock stands in for PyTorch on two GPUs, and refuses as it does."""
    current, pixels = ["cuda:0"], picture(6, 5)

    @contextmanager
    def on_device(device):
        current.append(device)
        yield
        current.pop()

    class Tensor:
        is_cuda, device = True, "cuda:1"

        def __dlpack__(self, **_):
            if current[-1] != self.device:
                raise BufferError("Can't export tensors on a different CUDA device index")
            return pixels.__dlpack__()

    torch = SimpleNamespace(Tensor=Tensor, cuda=SimpleNamespace(device=on_device))
    monkeypatch.setitem(sys.modules, "torch", torch)
    memory = _foreign.memory_of(Tensor(), SimpleNamespace(native=0))
    assert (memory.address, current) == (pixels.ctypes.data, ["cuda:0"])
