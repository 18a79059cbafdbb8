"""Tests the build that JETPEG names, or else the wheel that JETPEG_TEST_WHEEL does."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

HERE = Path(__file__).parent
CUDA_OF_DRIVER = {470: 11040, 525: 12000, 550: 12040, 570: 12080, 580: 13000}


class Installation:
    def __init__(self, command, python_path, folder):
        self.command, self.folder = command, folder
        self.environment = os.environ | {"PYTHONPATH": str(python_path)}

    def on_mock_driver(self, driver, capability, **more):
        """Makes that the machine's only driver."""
        flags = "-shared", "-fPIC", "-D_GNU_SOURCE", f"-DVERSION={CUDA_OF_DRIVER[driver]}"
        library = self.folder / "libcuda.so.1"
        subprocess.run(["cc", *flags, "-o", library, HERE / "mock_cuda.c"], check=True)
        self.environment |= more | {
            "LD_LIBRARY_PATH": str(self.folder),
            "MOCK_CAPABILITY": str(capability),
            "OCL_ICD_VENDORS": str(self.folder),
        }
        if "without nvcc" in self.jetpeg("check", "--device=cuda", "photo.jpg").stderr:
            pytest.skip("this build has no CUDA")

    def run(self, *command):
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=300, check=False
        )

    def jetpeg(self, *arguments):
        return self.run(self.command, *arguments)

    def python(self, code):
        return self.run(sys.executable, "-c", code)


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """The folder that it is installed in, or None."""
    if not (name := os.environ.get("JETPEG_TEST_WHEEL")):
        return None
    folder = tmp_path_factory.mktemp("site") / "with a space"
    pip = sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"
    subprocess.run([*pip, "--target", folder, name], check=True)
    return folder


@pytest.fixture
def installation(wheel, tmp_path, monkeypatch):
    command = Path(os.environ.get("JETPEG", HERE.parents[1] / "build" / "jetpeg")).resolve()
    monkeypatch.chdir(tmp_path)
    Image.radial_gradient("L").convert("RGB").save("photo.jpg")
    if wheel:
        return Installation(wheel / "jetpeg" / "jetpeg", wheel, tmp_path)
    return Installation(command, command.parent / "python", tmp_path)
