"""NVIDIA's drivers and GPUs of every age, as mock_cuda.c plays them."""

import os

import pytest

START = """
import warnings, jetpeg
warnings.simplefilter("always")
for _ in range(2):
    print(jetpeg.decode("photo.jpg").device)
    jetpeg.configure()
"""
NEWEST_GPU_OF_DRIVER = {525: 90, 550: 90, 570: 120}


@pytest.mark.parametrize(
    ("driver", "capability"),
    [
        (driver, capability)
        for driver, newest in NEWEST_GPU_OF_DRIVER.items()
        for capability in (70, 75, 80, 86, 89, 90, 100, 120)
        if capability <= newest
    ],
)
def test_the_wheel_starts_on_each_gpu_of_each_driver(installation, wheel, driver, capability):
    if not wheel:
        pytest.skip("JETPEG_TEST_WHEEL is not set")
    installation.on_mock_driver(driver, capability)
    done = installation.jetpeg("check", "--device=cuda", "--route=cpu", "photo.jpg")
    assert done.returncode == 0, done.stderr
    assert "on cuda:0" in done.stderr


@pytest.mark.parametrize(
    ("driver", "capability", "init_error", "reason"),
    [
        (470, 130, 0, "driver is for CUDA 11.4, and this build needs CUDA 1"),
        (580, 60, 0, "compute capability 6.0, and this build needs"),
        (580, 90, 803, "the driver does not start: mock error 803"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_named_with_the_reason(
    installation, driver, capability, init_error, reason
):
    installation.on_mock_driver(driver, capability, MOCK_INIT_ERROR=str(init_error))
    listed = installation.jetpeg("devices")
    assert [line.split()[0] for line in listed.stdout.splitlines()] == ["DEVICE", "cpu"]
    assert "cuda:0" in listed.stderr
    assert reason in listed.stderr

    named = installation.jetpeg("check", "--device=cuda", "photo.jpg")
    assert named.returncode == 1
    assert reason in named.stderr

    os.truncate("photo.jpg", 17 << 20)  # enough to be worth a GPU
    chosen = installation.jetpeg("check", "--threads=1", "photo.jpg")
    assert chosen.returncode == 0
    assert reason in chosen.stderr

    in_python = installation.python(START)
    assert in_python.stdout == "cpu\ncpu\n"
    assert in_python.stderr.count("RuntimeWarning") == in_python.stderr.count(reason) == 1


def test_a_driver_without_a_gpu_is_no_cause_for_a_warning(installation):
    installation.on_mock_driver(580, 90, MOCK_INIT_ERROR="100")
    assert not installation.jetpeg("devices").stderr
    done = installation.python(START)
    assert (done.stdout, done.stderr) == ("cpu\ncpu\n", "")
