"""The manual's examples run as they stand, and its links lead somewhere.

A page's blocks of `sh` and `c` run one by one, and those of `python` as one program, with the new
side of each `diff`. Blocks of `shell` are left out: they install, test or take long, and CI or a
make target runs their commands.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from pictures import jpeg_of, picture, run

import jetpeg

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
USERS_PAGES = [page for page in PAGES if page.stem not in ("building", "extending")]
BUILD = Path(jetpeg.__file__).parents[2]

# Without `jetpeg run` this fails, for want of NVIDIA's library or of its GPU.
NVJPEG_USER = """
import ctypes
assert ctypes.CDLL("libnvjpeg.so.13").nvjpegCreateSimple(ctypes.byref(ctypes.c_void_p())) == 0
"""


def blocks(page, *kinds):
    found = re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [
        re.sub(r"(?m)^-.*\n|^[+ ]", "", code) if kind == "diff" else code
        for kind, code in found
        if kind in kinds
    ]


def pages_with(*kinds):
    pages = [page for page in USERS_PAGES if blocks(page, *kinds)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


@pytest.fixture(autouse=True)
def readers_files(working_folder):
    photo = jpeg_of(picture(800, 600))
    classes = [f"imagenet/{part}/{name}" for part in ("train", "val") for name in ("cat", "dog")]
    for folder in (".", "photos", *classes):
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name in ("a.jpg", "b.jpg"):
            Path(folder, name).write_bytes(photo)
    Path("photo.jpg").write_bytes(photo)
    Path("camera.mjpeg").write_bytes(3 * photo)
    Path("in.rgb").write_bytes(bytes(1920 * 1080 * 3))
    Path("in.nv12").write_bytes(bytes(1920 * 1080 * 3 // 2))
    Path("train.py").write_text(NVJPEG_USER)
    shutil.copy(ROOT / "tests/system/nvjpeg_program.c", "program.c")


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The environment of someone who has run `make install`, on a machine without a GPU."""
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", prefix)
    (libraries,) = {path.parents[1] for path in prefix.rglob("jetpeg.pc")}
    return os.environ | {
        "PATH": f"{prefix}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{libraries}/pkgconfig",
        "LD_LIBRARY_PATH": str(libraries),
        "JETPEG_DEVICE": "cpu",
    }


@pages_with("sh")
def test_commands(page, installed):
    for commands in blocks(page, "sh"):
        run("bash", "-eo", "pipefail", "-c", commands, env=installed)


@pages_with("c")
def test_c(page, installed):
    functions = [code for code in blocks(page, "c") if code.startswith("static")]
    Path("functions.h").write_text("".join(functions))
    source = Path(__file__).with_name("manual_fragment.c")
    build = f"cc -Werror -I. '{source}' $(pkg-config --cflags --libs jetpeg) -o fragment"
    for statements in (code for code in blocks(page, "c") if code not in functions):
        Path("statements.h").write_text(statements)
        run("bash", "-c", f"{build} && ./fragment", env=installed)


def save_tiny_models():
    """transformers looks for a model's name as a folder first, so nothing is downloaded."""
    import tokenizers
    import transformers as library

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    dino = library.Dinov2Model(library.Dinov2Config(**sizes)), library.BitImageProcessor()
    for part in dino:
        part.save_pretrained("facebook/dinov2-small")
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
    tokenizer = library.PreTrainedTokenizerFast(tokenizer_object=words)
    tokenizer.add_tokens(["<|image_pad|>", "<|video_pad|>"], special_tokens=True)
    parts = library.Qwen2VLImageProcessor(), tokenizer, library.Qwen2VLVideoProcessor()
    library.Qwen2VLProcessor(*parts).save_pretrained("Qwen/Qwen2-VL-2B-Instruct")


@pages_with("python", "diff")
def test_python(page):
    program = "\n".join(blocks(page, "python", "diff"))
    for name in set(re.findall(r"\b(torch|torchvision|timm|transformers|ray)\b[. ,\n]", program)):
        if re.search(rf"(?m)^(import|from) .*\b{name}\b", program):
            pytest.importorskip(name)
    if "from_pretrained" in program:
        save_tiny_models()
    Path("page.py").write_text(program)
    run(sys.executable, "page.py", env=os.environ | {"HF_HUB_OFFLINE": "1"})


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
