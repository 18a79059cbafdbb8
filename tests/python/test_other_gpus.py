"""jetpeg.torch under a PyTorch for AMD's or Intel's GPUs, which tensors on the CPU play."""

import asyncio
import importlib
import sys

import pytest
from pictures import assert_same, pixels_of

import jetpeg

torch = pytest.importorskip("torch", reason="PyTorch is not installed")


class OnGpu(torch.Tensor):
    """Gives its memory to nobody."""

    __torch_function__ = torch._C._disabled_torch_function_impl
    device = None

    def cpu(self):
        return self.as_subclass(torch.Tensor).clone()

    def data_ptr(self, *_, **__):
        raise AssertionError("this memory is out of reach")

    __dlpack__ = __dlpack_device__ = data_ptr


def copy_to(tensor, device, **_):
    if device.type == "cpu":
        return tensor
    copy = tensor.clone().as_subclass(OnGpu)
    copy.device = device
    return copy


@pytest.fixture(params=[("hip", "cuda"), ("xpu", "xpu")], ids=["rocm", "intel"])
def kind(request, monkeypatch):
    """Of a machine with two GPUs, whose second is the current one."""
    build, kind = request.param
    monkeypatch.setattr(torch.version, build, "1.0")
    monkeypatch.setattr(torch.Tensor, "to", copy_to)
    for name, answer in {"is_available": True, "device_count": 2, "current_device": 1}.items():
        monkeypatch.setattr(getattr(torch, kind), name, lambda answer=answer: answer)
    return kind


@pytest.fixture
def calls(kind, monkeypatch):
    """jetpeg.torch, imported anew."""
    monkeypatch.setattr(jetpeg, "torch", importlib.import_module("jetpeg.torch"))
    for name in ("torch", "_torch_loader", "_torch_other_gpus"):
        monkeypatch.delitem(sys.modules, f"jetpeg.{name}")
    return importlib.import_module("jetpeg.torch")


def test_results_arrive_where_they_were_asked_for(calls, kind, paths):
    for asked, given in {"auto": f"{kind}:1", f"{kind}:0": f"{kind}:0", "cpu": "cpu"}.items():
        image, error = calls.decode([paths[0], b"?"], device=asked, errors="return")
        assert (str(image.device), error.index) == (given, 1)
        assert_same(image.cpu(), pixels_of(paths[0]))
    batch = asyncio.run(calls.load_async(paths, resize=(9, 9)))
    assert str(batch.device) == f"{kind}:1"
    assert_same(batch.cpu(), jetpeg.load(paths, resize=(9, 9), device="cpu"))
    with pytest.raises(jetpeg.DeviceError, match="no such GPU"):
        calls.decode(paths, device=f"{kind}:2")


def test_inputs_and_outputs_may_be_on_the_gpu(calls, kind, paths):
    pixels = pixels_of(paths[0])
    image = calls.decode(paths[0], device=f"{kind}:0")
    small = calls.resize(image, (9, 9))
    assert small.device == image.device
    assert_same(small.cpu(), jetpeg.resize(pixels, (9, 9)))
    assert calls.encode(image) == jetpeg.encode(pixels)
    assert calls.decode(paths[0], out=image.zero_()) is image
    assert_same(image.cpu(), pixels)
    assert calls.mirror(image, out=image) is image
    assert_same(image.cpu(), pixels[:, ::-1])


def test_a_loader_delivers_to_the_gpu(calls, kind, paths):
    loader = calls.Loader([(path, 7) for path in paths], len(paths), resize=(9, 9))
    ((images, labels),) = loader
    assert images.device == labels.device == loader.device == torch.device(kind, 1)
    assert_same(images.cpu(), jetpeg.load(paths, resize=(9, 9), device="cpu"))
