"""The package as a user gets it: installed outside the checkout, beside other libraries.

JETPEG_TEST_INSTALL lists what to give pip: wheels, or URLs to build from.
"""

import importlib.util
import os
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from pictures import assert_same, pixels_of, run, run_python
from PIL import Image

REQUIREMENTS = os.environ.get("JETPEG_TEST_INSTALL", "").split()
NOTHING = pytest.param("none", marks=pytest.mark.skip(reason="JETPEG_TEST_INSTALL is not set"))
WHEELS = [name for name in REQUIREMENTS if name.endswith(".whl")]


def kind_of(requirement):
    return "wheel" if requirement in WHEELS else requirement.partition("+")[0]


def install(requirement, home):
    """A new environment's bin folder. It borrows this one's other packages."""
    venv.create(home, symlinks=True)
    next(home.glob("lib/*/site-packages")).joinpath("others.pth").write_text(
        sysconfig.get_path("purelib")
    )
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        home / "bin/python",
        "install",
        requirement,
        cwd=home,
    )
    return home / "bin"


@pytest.fixture(scope="module")
def environments():
    return {}


@pytest.fixture
def installed(requirement, environments, tmp_path_factory, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    if requirement not in environments:
        environments[requirement] = install(requirement, tmp_path_factory.mktemp("environment"))
    return environments[requirement]


def each(requirements):
    return pytest.mark.parametrize("requirement", requirements or [NOTHING], ids=kind_of)


@each(REQUIREMENTS)
def test_photographs_decode_to_pillows_pixels(installed, paths):
    code = """
        import pathlib, sys, numpy, jetpeg
        from PIL import Image
        assert jetpeg.__file__.startswith(sys.prefix)
        assert pathlib.Path(jetpeg.__file__).with_name("py.typed").exists()
        paths = sys.argv[1:]
        for path, image in zip(paths, jetpeg.decode(paths, orient=False), strict=True):
            print(numpy.array_equal(image, Image.open(path).convert("RGB")))
    """
    if folder := os.environ.get("JETPEG_PHOTOS"):
        paths = [*paths, *Path(folder).glob("*.JPEG")]
    assert run_python(code, *paths, python=installed / "python").split() == ["True"] * len(paths)


@each(REQUIREMENTS)
def test_the_command_works(installed, paths):
    run(installed / "jetpeg", "convert", paths[0], "-o", "out.png")
    with Image.open("out.png") as written:
        assert_same(written, pixels_of(paths[0]))


@each(WHEELS)
@pytest.mark.parametrize("others_first", [True, False])
def test_it_keeps_its_own_libjpeg_beside_those_of_others(installed, paths, others_first):
    """The library loaded by hand has the same name as the one that jetpeg was built with."""
    for module in ("cv2", "torchvision"):
        if not importlib.util.find_spec(module):
            pytest.skip(f"{module} is not installed")
    others = "import ctypes; ctypes.CDLL('libjpeg.so.8'); import PIL.Image, cv2, torchvision"
    imports = [others, "import jetpeg; jetpeg.decode(path, device='cpu')"]
    code = f"""
        import sys, numpy
        path = sys.argv[1]
        {"; ".join(imports if others_first else imports[::-1])}
        ours = jetpeg.decode(path, device="cpu").numpy()
        assert numpy.array_equal(ours, PIL.Image.open(path))
        assert numpy.array_equal(ours, cv2.imread(path)[..., ::-1])
        assert numpy.array_equal(ours, torchvision.io.decode_image(path).permute(1, 2, 0))
        def where(library):
            return ctypes.cast(ctypes.CDLL(library).jpeg_read_header, ctypes.c_void_p).value
        assert where(jetpeg._native.__file__) != where("libjpeg.so.8")
        print(jetpeg.devices()[-1].driver)
    """
    assert run_python(code, paths[0], python=installed / "python").startswith("3.")
