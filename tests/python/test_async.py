"""The forms for asyncio: their results, a full queue, cancellation, and loops that end early."""

import asyncio
import gc
import inspect
import os
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from pictures import assert_same, jpeg_of, picture, pixels_of, run_python

import jetpeg


@pytest.fixture(scope="module")
def slow_file():
    return jpeg_of(picture(1200, 900), progressive=True)


async def until_submitted(device, start):
    """Gives the task of `start()` once the library has its request."""
    before, task = jetpeg.stats(device).requests, asyncio.create_task(start())
    while jetpeg.stats(device).requests == before and not task.done():
        await asyncio.sleep(0)
    return task


@pytest.mark.parametrize("name", ["decode", "load", "encode"])
def test_each_is_a_coroutine_function_with_the_blocking_forms_arguments(name):
    blocking, awaited = getattr(jetpeg, name), getattr(jetpeg, f"{name}_async")
    assert inspect.iscoroutinefunction(awaited)
    assert awaited.__name__ == f"{name}_async"
    assert inspect.signature(awaited) == inspect.signature(blocking)


def test_the_results_are_those_of_the_blocking_forms(device, paths):
    async def main():
        one = await jetpeg.decode_async(paths[0].read_bytes(), device=device, layout="chw")
        assert_same(one, pixels_of(paths[0]).transpose(2, 0, 1))
        images = await jetpeg.decode_async(iter(paths), device=device)
        files = await jetpeg.encode_async(images, quality=70, metadata_from=paths)
        assert files == jetpeg.encode(images, quality=70, metadata_from=paths)
        options = {"resize": 9, "mean": [0.5, 0.4, 0.3], "flip": True, "device": device}
        assert_same(await jetpeg.load_async(paths, **options), jetpeg.load(paths, **options))
        out = np.zeros((45, 67, 4), np.uint8)
        assert await jetpeg.decode_async(paths[0], device=device, format="rgba", out=out) is out
        assert_same(out[..., :3], pixels_of(paths[0]))
        planes = np.zeros((4, 45, 67), np.uint8).transpose(1, 2, 0)
        await jetpeg.decode_async(paths[0], device=device, format="rgba", out=planes)
        assert_same(planes, out)
        assert await jetpeg.decode_async([], device=device) == []

    asyncio.run(main())


def test_bad_files_and_options_are_reported_as_usual(device, paths):
    async def main():
        with pytest.raises(jetpeg.ImageError, match=r"image 1 \('absent.jpg'\)"):
            await jetpeg.decode_async([paths[0], "absent.jpg"], device=device)
        _, (error,) = await jetpeg.load_async(b"<html>", resize=8, device=device, errors="return")
        assert error.kind == "not-jpeg"
        with pytest.warns(jetpeg.ImageWarning) as warned:
            await jetpeg.decode_async(paths[2].read_bytes()[:-900], device=device)
        assert warned[0].filename == __file__
        with pytest.raises(ValueError, match="quality"):
            await jetpeg.encode_async(picture(8, 8), quality=0)

    asyncio.run(main())


def test_several_loops_wait_for_room_in_one_short_queue(device, paths, configure):
    configure(max_requests=2)
    files = [path.read_bytes() for path in paths] * 8

    async def main():
        return await asyncio.gather(*(jetpeg.decode_async(file, device=device) for file in files))

    with ThreadPoolExecutor(3) as threads:
        for images in threads.map(lambda _: asyncio.run(main()), range(3)):
            for image, file in zip(images, files, strict=True):
                assert_same(image, pixels_of(file))


def test_a_stopped_loop_does_not_hold_the_room_of_another(paths, slow_file, configure):
    configure(max_requests=1)
    stopped = asyncio.new_event_loop()
    slow = stopped.run_until_complete(
        until_submitted("cpu", lambda: jetpeg.decode_async([slow_file] * 8, device="cpu"))
    )
    image = asyncio.run(asyncio.wait_for(jetpeg.decode_async(paths[0], device="cpu"), 300))
    assert_same(image, pixels_of(paths[0]))
    assert len(stopped.run_until_complete(slow)) == 8
    stopped.close()


def test_a_cancelled_request_keeps_its_sources_until_it_has_ended(slow_file, configure):
    configure(threads=2)

    async def main():
        source = np.frombuffer(slow_file, np.uint8).copy()
        alive, sources = weakref.ref(source), [source] * 200
        task = await until_submitted("cpu", lambda: jetpeg.decode_async(sources, device="cpu"))
        del source
        sources.clear()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        del task
        while alive() is not None:
            await asyncio.sleep(0.001)
            gc.collect()

    asyncio.run(asyncio.wait_for(main(), 300))
    assert jetpeg.stats("cpu").cpu_images < 200


def test_out_is_not_written_after_its_cancellation(slow_file):
    outs = np.zeros((12, 900, 1200, 3), np.uint8)

    async def main():
        task = asyncio.create_task(jetpeg.decode_async([slow_file] * 12, out=list(outs)))
        while not outs[:, 0].any():
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        return outs[:, -1].copy()

    last_rows = asyncio.run(main())
    gc.collect()  # which ends whatever the loop left in work
    assert_same(outs[:, -1], last_rows)


def test_cancelling_at_any_point_leaves_the_other_requests_exact(device, paths, configure):
    configure(max_requests=4)
    random, sources = np.random.default_rng(0), [*paths, *(p.read_bytes() for p in paths)] * 10

    async def main():
        tasks = [asyncio.create_task(jetpeg.decode_async(s, device=device)) for s in sources]
        for index in random.permutation(len(tasks))[: len(tasks) // 2]:
            await asyncio.sleep(random.random() / 2000)
            tasks[index].cancel()
        return await asyncio.gather(*tasks, return_exceptions=True)

    results = asyncio.run(main())
    finished = [not isinstance(result, asyncio.CancelledError) for result in results]
    assert sum(finished) >= len(sources) // 2
    for source, result, has_image in zip(sources, results, finished, strict=True):
        if has_image:
            assert_same(result, pixels_of(source))


def test_a_closed_loop_leaves_nothing_behind(slow_file):
    def descriptors():
        gc.collect()
        return sum("eventfd" in str(path.resolve()) for path in Path("/proc/self/fd").iterdir())

    jetpeg.decode(slow_file, device="cpu")
    before, source = descriptors(), bytearray(slow_file)
    for _ in range(10):
        asyncio.run(until_submitted("cpu", lambda: jetpeg.decode_async([source] * 8, device="cpu")))
    assert descriptors() <= before + 1  # the last notification may still be on its way
    source.clear()  # which a buffer that is still borrowed refuses


@pytest.mark.parametrize(
    "ending", ["loop.close()", "pass", "Thread(target=loop.run_forever, daemon=True).start()"]
)
def test_python_exits_with_requests_in_work(device, slow_file, ending):
    Path("slow.jpg").write_bytes(slow_file)
    code = f"""
        import asyncio, jetpeg
        from threading import Thread
        file = open("slow.jpg", "rb").read()
        jetpeg.decode(file, device="{device}")
        loop = asyncio.new_event_loop()
        calls = [jetpeg.decode_async([file] * 4, device="{device}") for _ in range(8)]
        tasks = list(map(loop.create_task, calls))
        loop.run_until_complete(asyncio.sleep(0))
        print(jetpeg.stats("{device}").requests)
        {ending}
    """
    assert run_python(code) == "9\n"


def test_the_loop_neither_opens_a_device_nor_reads_a_file(paths, configure, monkeypatch):
    threads = []

    def spy_on(owner, name):
        original = getattr(owner, name)

        def spy(*arguments):
            threads.append(threading.current_thread())
            return original(*arguments)

        monkeypatch.setattr(owner, name, spy)

    spy_on(jetpeg._native, "open_context")
    spy_on(jetpeg._decode.Decoding, "look_at_sources")
    configure()
    asyncio.run(jetpeg.decode_async(paths[0], out=np.zeros((45, 67, 3), np.uint8)))
    assert len(threads) == 2
    assert threading.current_thread() not in threads


def test_a_child_that_is_forked_during_a_request_has_its_own(slow_file, paths):
    Path("slow.jpg").write_bytes(slow_file)
    code = """
        import asyncio, os, signal, sys, jetpeg
        jetpeg.decode("slow.jpg", device="cpu")
        loop = asyncio.new_event_loop()
        task = loop.create_task(jetpeg.decode_async(["slow.jpg"] * 8, device="cpu"))
        loop.run_until_complete(asyncio.sleep(0))
        if os.fork() == 0:
            signal.alarm(100)
            print(asyncio.run(jetpeg.decode_async(sys.argv[1], device="cpu")).shape)
            sys.exit()
        assert os.wait()[1] == 0
        print(len(loop.run_until_complete(task)))
    """
    assert run_python(code, os.fspath(paths[0])) == "(45, 67, 3)\n8\n"
