"""JETPEG_BUILD names the build folder, which lists where NVIDIA's libraries were found."""

import os
from pathlib import Path

import pytest
from npp_calls import Npp

BUILD = Path(os.environ["JETPEG_BUILD"])


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        named = os.environ.get("JETPEG_TEST_DEVICES")
        metafunc.parametrize("device", named.split(",") if named else ["opencl", "cpu"])


@pytest.fixture
def build():
    return BUILD


@pytest.fixture
def npp(device, monkeypatch):
    monkeypatch.setenv("JETPEG_DEVICE", device)
    return Npp([BUILD / "libjetpeg_npp.so"], device.startswith("cuda"))


@pytest.fixture
def nvidia():
    """Finds one of NVIDIA's files, or skips the test."""
    folders = (BUILD / "nvidia_folders.txt").read_text().splitlines()

    def find(name):
        found = [path for folder in folders if (path := Path(folder) / name).exists()]
        return found[0] if found else pytest.skip(f"NVIDIA's {name} is not installed")

    return find
