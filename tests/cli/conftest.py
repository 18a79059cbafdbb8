"""Gives each test an empty working folder, and runs those that ask on every device."""

import os

import numpy as np
import pytest

pytest.register_assert_rewrite("harness")

from harness import devices  # noqa: E402


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=range(int(os.environ.get("JETPEG_TEST_ROUNDS", "1"))))
def rng(request):
    """Random numbers that depend on the test's name, and not on the device."""
    seed = int(os.environ.get("JETPEG_TEST_SEED", "0"))
    return np.random.default_rng([seed, request.param, *request.node.originalname.encode()])


def pytest_generate_tests(metafunc):
    # A device named in the environment must exist, or its tests fail.
    named = os.environ.get("JETPEG_TEST_DEVICES")
    chosen = named.split(",") if named else devices()
    if "device" in metafunc.fixturenames:
        metafunc.parametrize("device", chosen)
    if "kernel_device" in metafunc.fixturenames:
        missing = pytest.param("none", marks=pytest.mark.skip(reason="no CUDA or OpenCL device"))
        with_kernels = [device for device in chosen if device != "cpu"]
        metafunc.parametrize("kernel_device", with_kernels or [missing])
