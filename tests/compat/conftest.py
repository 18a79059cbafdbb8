"""JETPEG_BUILD names the build folder, which lists where NVIDIA's libraries were found."""

import importlib.metadata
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
def nvjpeg():
    """Finds a file of NVIDIA's nvJPEG 12 or 13, which come from PyPI."""

    def find(version, name):
        package = {12: "nvidia-nvjpeg-cu12", 13: "nvidia-nvjpeg"}[version]
        return next(Path(f.locate()) for f in importlib.metadata.files(package) if f.name == name)

    return find


@pytest.fixture
def nvidia():
    """Finds one of NVIDIA's files, or skips the test."""
    folders = (BUILD / "nvidia_folders.txt").read_text().splitlines()

    def find(name):
        found = [path for folder in folders if (path := Path(folder) / name).exists()]
        return found[0] if found else pytest.skip(f"NVIDIA's {name} is not installed")

    return find
