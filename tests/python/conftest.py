"""Gives each test an empty working folder, and runs those that ask on every device."""

import os

import pytest
from pictures import jpeg_of, picture

import jetpeg

SIZES = [(67, 45), (40, 90), (128, 96), (33, 33), (150, 41)]


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def paths(tmp_path):
    """Files of several sizes and samplings, the last one grey, with names as people give them."""
    (tmp_path / "photos").mkdir()
    made = [tmp_path / "photos" / f"été {number}.jpg" for number in range(len(SIZES))]
    for number, (path, size) in enumerate(zip(made, SIZES, strict=True)):
        pixels = picture(*size, seed=number)
        path.write_bytes(
            jpeg_of(pixels[..., 0] if path == made[-1] else pixels, subsampling=number % 3)
        )
    return made


def pytest_generate_tests(metafunc):
    # A device named in the environment must exist, or its tests fail.
    named = os.environ.get("JETPEG_TEST_DEVICES")
    chosen = named.split(",") if named else [device.id for device in jetpeg.devices()]
    kinds = {
        "device": ("cuda", "opencl", "cpu"),
        "kernel_device": ("cuda", "opencl"),
        "torch_device": ("cuda", "cpu"),
        "cuda_device": ("cuda",),
    }
    for name in kinds.keys() & set(metafunc.fixturenames):
        skip = pytest.mark.skip(reason=f"no device of the kind {' or '.join(kinds[name])}")
        fitting = [device for device in chosen if device.startswith(kinds[name])]
        metafunc.parametrize(name, fitting or [pytest.param("none", marks=skip)])


@pytest.fixture
def configure():
    """jetpeg.configure, for one test."""
    yield jetpeg.configure
    jetpeg.configure()
