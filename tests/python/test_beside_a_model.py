"""jetpeg on a GPU that a model also uses: CUDA graphs, streams under asyncio, and memory."""

import asyncio
import gc
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from pictures import assert_same, jpeg_of, picture, pixels_of

import jetpeg

CYCLES_IN_A_MILLISECOND = 2_000_000
MB = 10**6


@pytest.fixture
def torch(cuda_device):
    module = pytest.importorskip("torch", reason="PyTorch is not installed")
    import jetpeg.torch  # noqa: F401

    with module.cuda.device(cuda_device):
        yield module


@contextmanager
def capturing(torch, stream=None):
    """Fails unless the graph is whole. Its start empties PyTorch's cache, so others allocate."""
    count, graph = torch.zeros(1, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        count += 1
        yield
        count += 1
    graph.replay()
    assert count.item() == 2


def test_graphs_are_captured_while_a_loader_works(torch, paths):
    samples = [(source, 0) for source in [*paths, b"<html>"]] * 80
    options = {"size": 224, "shuffle": True, "dtype": "uint8"}
    batches = iter(jetpeg.torch.Loader(samples, 12, **options))
    expected = jetpeg.torch.Loader(samples, 12, device="cpu", **options)
    with ThreadPoolExecutor(1) as other, pytest.warns(jetpeg.ImageWarning):  # noqa: PT031
        # There are more batches than streams in PyTorch's pool, so each of those captures.
        for wanted, _ in expected:
            with capturing(torch, torch.cuda.Stream()):
                images, _ = other.submit(next, batches).result()
            assert torch.equal(images.cpu(), wanted)


def test_graphs_are_captured_while_another_thread_makes_calls(cuda_device, torch, configure):
    file, side = jpeg_of(picture(2000, 1500)), torch.cuda.Stream(priority=-1)
    configure()

    def work():
        tensor = jetpeg.torch.decode(file, device=cuda_device)
        batch = asyncio.run(jetpeg.torch.load_async([file] * 4, resize=512, device=cuda_device))
        for _ in range(6):  # enough for lent memory to be taken back
            jetpeg.decode(file, device=cuda_device).__dlpack__(stream=side.cuda_stream)
        jetpeg.release_memory(cuda_device)
        return tensor, batch, jetpeg.encode(jetpeg.mirror(jetpeg.mirror(tensor)))

    with ThreadPoolExecutor(1) as other:
        for _ in range(3):
            with capturing(torch):
                tensor, batch, encoded = other.submit(work).result()
            assert_same(tensor.cpu(), pixels_of(file))
            assert_same(batch[3].cpu(), jetpeg.load(file, resize=512, device="cpu")[0])
            assert encoded == jpeg_of(pixels_of(file))


def test_a_call_on_a_capturing_stream_is_refused_and_spoils_nothing(torch, paths):
    image = jetpeg.torch.decode(paths[0])
    calls = [
        lambda: jetpeg.torch.decode(paths, errors="return"),
        lambda: jetpeg.torch.load(paths, resize=8, errors="return"),
        lambda: asyncio.run(jetpeg.torch.encode_async(image)),
        lambda: jetpeg.torch.mirror(image),
        lambda: next(iter(jetpeg.torch.Loader([(paths[0], 0)], 1, size=8))),
    ]
    with capturing(torch):
        for call in calls:
            with pytest.raises(ValueError, match="capturing a CUDA graph"):
                call()


def test_lent_memory_is_taken_back_only_after_its_reader(cuda_device, torch, configure):
    configure()
    file = jpeg_of(picture(4000, 3000))
    expected = torch.from_numpy(pixels_of(file)).to(cuda_device)
    side, addresses = torch.cuda.Stream(), []
    for _ in range(4):
        with torch.cuda.stream(side):
            tensor = torch.from_dlpack(jetpeg.decode(file, device=cuda_device))
            copy = torch.empty_like(tensor)
            torch.cuda._sleep(200 * CYCLES_IN_A_MILLISECOND)
            copy.copy_(tensor)
        addresses.append(tensor.data_ptr())
        del tensor
        jetpeg.decode(file, device=cuda_device, format="bgr")
        side.synchronize()
        assert torch.equal(copy, expected)
    assert len(set(addresses)) < len(addresses)


def test_an_awaited_call_keeps_the_order_of_its_stream(cuda_device, torch, paths):
    async def on_a_stream_of_its_own(path):
        stream, expected = torch.cuda.Stream(), torch.from_numpy(pixels_of(path)).to(cuda_device)
        out = torch.empty_like(expected)
        with torch.cuda.stream(stream):
            torch.cuda._sleep(50 * CYCLES_IN_A_MILLISECOND)
            out.zero_()
        await jetpeg.torch.decode_async(path, out=out, stream=stream)
        made = await jetpeg.torch.decode_async(path, stream=stream)
        with torch.cuda.stream(stream):
            assert torch.equal(out, expected)
            assert torch.equal(made, expected)

    async def main():
        await asyncio.gather(*map(on_a_stream_of_its_own, paths))

    asyncio.run(main())


def test_the_loop_runs_while_another_librarys_out_waits_for_its_stream(cuda_device, torch, paths):
    out = torch.zeros(pixels_of(paths[2]).shape, dtype=torch.uint8, device=cuda_device)
    jetpeg.decode(paths[2], device=cuda_device)

    async def main():
        torch.cuda._sleep(500 * CYCLES_IN_A_MILLISECOND)
        backlog = torch.cuda.current_stream().record_event()
        task, turns = asyncio.create_task(jetpeg.decode_async(paths[2].read_bytes(), out=out)), 0
        while not backlog.query():
            assert not task.done()
            await asyncio.sleep(0.001)
            turns += 1
        await task
        return turns

    assert asyncio.run(main()) > 20
    with torch.cuda.stream(torch.cuda.Stream()):
        assert_same(out.cpu(), pixels_of(paths[2]))


def test_loaders_hold_little_and_give_it_back(cuda_device, torch, configure):
    def held():
        stats = jetpeg.stats(cuda_device)
        return stats.workspace_bytes + stats.pool_bytes

    configure()
    Path("photo.jpg").write_bytes(jpeg_of(picture(500, 375)))
    torch.cuda.empty_cache()
    before, threads = torch.cuda.memory_reserved(), threading.active_count()
    loaders = [jetpeg.torch.Loader([("photo.jpg", 0)] * 2560, 256, size=224) for _ in range(2)]
    assert max(held() for _ in itertools.zip_longest(*loaders)) <= 256 * MB
    assert jetpeg.stats(cuda_device).peak_workspace_bytes <= 256 * MB
    del loaders
    gc.collect()
    jetpeg.release_memory()
    assert held() + torch.cuda.memory_reserved() - before <= 32 * MB
    assert threading.active_count() == threads
