"""jetpeg as one part of a process: its import, threads, forks, limits, and the README's example."""

import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from pictures import assert_same, jpeg_of, pixels_of, run_python

import jetpeg

FORK = """
    import os, signal, sys, jetpeg
    device, *paths = sys.argv[1:]
    jetpeg.configure(threads=4)
    images = jetpeg.decode(paths * 20, device=device)
    expected = images[0].numpy().copy()
    if os.fork() == 0:
        signal.alarm(20)
        for attempt in (lambda: images, lambda: jetpeg.decode(paths * 20, device=device)):
            try:
                print((attempt()[0].numpy() == expected).all())
            except jetpeg.DeviceError as error:
                print(error)
        del images
        print((jetpeg.decode(paths * 20, device="cpu")[0].numpy() == expected).all())
        sys.exit()
    assert os.wait()[1] == 0
    assert (jetpeg.decode(paths[0], device=device).numpy() == expected).all()
"""


def test_the_cpu_needs_no_driver_and_no_optional_package(paths):
    code = """
        import sys, jetpeg
        jetpeg.info(sys.argv[1])
        jetpeg.encode(jetpeg.decode(sys.argv[1], device="cpu"))
        print(*sys.modules, open("/proc/self/maps").read())
    """
    loaded = run_python(code, paths[0])
    assert "jetpeg/_native." in loaded
    assert not re.search(r"libcuda|libOpenCL| torch | ray ", loaded)


def test_no_other_libjpeg_can_stand_in_for_its_own():
    loaded = run_python("import jetpeg; print(open('/proc/self/maps').read())")
    assert set(re.findall(r"/libjpeg[^/\s]*$", loaded, re.MULTILINE)) == {"/libjpeg-jetpeg.so"}


def test_the_child_of_a_process_that_used_the_cpu_decodes(paths):
    assert run_python(FORK, "cpu", *paths).split() == ["True"] * 3


def test_the_child_of_a_process_that_used_a_driver_is_told_what_to_do(kernel_device, paths):
    *refusals, on_cpu = run_python(FORK, kernel_device, *paths).splitlines()
    assert [("forked" in line, "spawn" in line) for line in refusals] == [(True, True)] * 2
    assert on_cpu == "True"


def test_other_threads_run_during_a_call():
    """With so long a switch interval, the other thread runs only if a call releases the GIL."""
    files = [jpeg_of(np.zeros((1000, 1000, 3), np.uint8))] * 8
    jetpeg.decode(files, device="cpu")
    gate, seen, interval = threading.Event(), [], sys.getswitchinterval()
    other = threading.Thread(target=lambda: gate.wait() and seen.append(True))
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.set()
        assert any(jetpeg.decode(files, device="cpu") and seen for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_get_their_own_results(device, paths):
    def work(path):
        return jetpeg.encode(jetpeg.decode(path, device=device))

    with ThreadPoolExecutor(4) as threads:
        files = list(threads.map(work, paths * 4))
    assert files == [jpeg_of(pixels_of(path)) for path in paths] * 4


def test_limits_apply_to_later_calls_and_earlier_arrays_stay_valid(device, paths):
    earlier = jetpeg.decode(paths[0], device=device)
    jetpeg.configure(max_pixels=2000)
    try:
        with pytest.raises(jetpeg.ImageError, match="limit of 2000"):
            jetpeg.decode(paths[0], device=device)
    finally:
        jetpeg.configure()
    assert_same(earlier, pixels_of(paths[0]))


def test_devices_end_with_the_cpu_and_can_be_passed_on(paths):
    last = jetpeg.devices()[-1]
    assert (last.id, last.platform, last.is_gpu) == ("cpu", "libjpeg-turbo", False)
    assert jetpeg.decode(paths[0], device=last).device == "cpu"


def test_the_readmes_first_example_runs(paths):
    readme = Path(__file__).parents[2].joinpath("README.md").read_text()
    names = {}
    exec(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1], names)
    assert_same(names["images"][0], pixels_of(paths[0]))
    assert names["batch"].shape == (len(paths), 3, 224, 224)
