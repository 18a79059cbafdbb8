"""Sharing memory and keeping order with PyTorch, CuPy and JAX on a GPU.

In the tests of order, a backlog delays one stream, so that a missing wait gives stale pixels.
"""

import os

import pytest
from pictures import assert_same, pixels_of

import jetpeg

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

CYCLES_IN_A_MILLISECOND = 2_000_000


@pytest.fixture
def torch(cuda_device):
    module = pytest.importorskip("torch", reason="PyTorch is not installed")
    import jetpeg.torch  # noqa: F401

    with module.cuda.device(cuda_device):
        yield module


def queue_backlog(torch, milliseconds=50):
    torch.cuda._sleep(milliseconds * CYCLES_IN_A_MILLISECOND)


def address(array):
    return array.__cuda_array_interface__["data"][0]


class OnlyInterface:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


def test_pytorch_shares_memory_both_ways(cuda_device, torch, paths):
    image = jetpeg.decode(paths[0], device=cuda_device)
    for tensor in (
        torch.from_dlpack(image),
        torch.as_tensor(OnlyInterface(image), device=cuda_device),
    ):
        assert tensor.data_ptr() == address(image) == address(jetpeg.asarray(tensor))
        assert_same(tensor.cpu(), pixels_of(paths[0]))
    with pytest.raises(ValueError, match="is on cuda"):
        jetpeg.decode(paths[0], device="cpu", out=tensor)


def test_cupy_shares_memory_both_ways(cuda_device, paths):
    cupy = pytest.importorskip("cupy", reason="CuPy is not installed")
    image = jetpeg.decode(paths[0], device=cuda_device)
    for array in (cupy.from_dlpack(image), cupy.asarray(image)):
        assert array.data.ptr == address(image) == address(jetpeg.asarray(array))
        assert_same(array.get(), pixels_of(paths[0]))
    with cupy.cuda.Stream(non_blocking=True) as stream:
        mirrored = jetpeg.mirror(OnlyInterface(array), stream=stream)
    assert_same(mirrored, pixels_of(paths[0])[:, ::-1])


def test_jax_shares_memory_both_ways(cuda_device, paths):
    jax = pytest.importorskip("jax", reason="JAX is not installed")
    image = jetpeg.decode(paths[0], device=cuda_device)
    array = jax.dlpack.from_dlpack(image)
    assert array.unsafe_buffer_pointer() == address(image) == address(jetpeg.asarray(array))
    assert_same(array, pixels_of(paths[0]))
    assert_same(jetpeg.mirror(array), pixels_of(paths[0])[:, ::-1])


def test_a_decode_into_a_recycled_block_waits_for_the_work_that_reads_it(cuda_device, torch, paths):
    """PyTorch hands a freed block out again at once, trusting the order of the stream."""
    expected = torch.from_numpy(pixels_of(paths[2])).to(cuda_device)
    streams = [torch.cuda.Stream() for _ in range(4)]  # whose backlogs pass side by side

    def trial(stream):
        with torch.cuda.stream(stream):
            old = torch.ones_like(expected)
            queue_backlog(torch, 100)
            total, block, summed = old.sum(), old.data_ptr(), stream.record_event()
            del old
            new = jetpeg.torch.decode(paths[2], route="gpu")
            return total, new, abs(new.data_ptr() - block) < new.numel() and not summed.query()

    at_risk = 0
    for _ in range(50):
        trials = [trial(stream) for stream in streams]
        torch.cuda.synchronize()
        for total, new, was_at_risk in trials:
            assert total.item() == expected.numel()
            assert torch.equal(new, expected)
            at_risk += was_at_risk
    print(f"{at_risk} of 200 decodes went into a block that was still to be read")
    assert at_risk >= 50


def test_a_consumer_on_another_stream_waits_for_the_pixels(cuda_device, torch, paths):
    for path in paths:
        queue_backlog(torch)
        image = jetpeg.decode(path, device=cuda_device, route="gpu")
        with torch.cuda.stream(torch.cuda.Stream()):
            assert_same(torch.from_dlpack(image).cpu(), pixels_of(path))


def test_memory_is_not_reused_while_another_stream_reads_it(cuda_device, torch, paths):
    for _ in range(3):
        image = jetpeg.decode(paths[2], device=cuda_device)
        with torch.cuda.stream(side := torch.cuda.Stream()):
            tensor = torch.from_dlpack(image)
            queue_backlog(torch)
            copy = tensor.clone()
        del image, tensor
        jetpeg.decode([paths[2]] * 64, device=cuda_device, format="bgr")
        side.synchronize()
        assert_same(copy.cpu(), pixels_of(paths[2]))


def test_a_call_waits_for_the_stream_that_fills_its_input(cuda_device, torch, paths):
    pixels = torch.from_numpy(pixels_of(paths[2])).to(cuda_device)
    for level in range(3):
        with torch.cuda.stream(torch.cuda.Stream()):
            queue_backlog(torch)
            tensor, out = pixels + level, torch.empty_like(pixels)
            jetpeg.mirror(tensor, out=out)
            assert torch.equal(out, tensor.flip(1))


def test_arrays_pass_between_the_streams_of_calls(cuda_device, torch, paths):
    for path in paths:
        first, second = torch.cuda.Stream(), torch.cuda.Stream()
        with torch.cuda.stream(first):
            jetpeg.mirror(jetpeg.decode(path, device=cuda_device, stream=first), stream=second)
            queue_backlog(torch)
        image = jetpeg.decode(path, device=cuda_device, stream=first, format="bgr")
        jetpeg.mirror(image, out=image, stream=second)
        assert_same(image, pixels_of(path)[:, ::-1, ::-1])
