"""`jetpeg run`, with programs that were built against NVIDIA's own libraries."""

import importlib.metadata
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

HERE = Path(__file__).parent
HEADERS = HERE.parents[1] / "compat" / "include"


@pytest.fixture
def run(installation):
    linked = subprocess.check_output(["ldd", installation.command], text=True)
    if "libasan" in linked:
        pytest.skip("a sanitizer's runtime cannot be preloaded into other programs")
    installation.environment["JETPEG_DEVICE"] = "cpu"
    return lambda *command: installation.jetpeg("run", *command)


@pytest.fixture(params=[12, 13])
def theirs(request, installation):
    """A copy of NVIDIA's library in the working folder."""
    package = {12: "nvidia-nvjpeg-cu12", 13: "nvidia-nvjpeg"}[request.param]
    found = next(f for f in importlib.metadata.files(package) if f.name.startswith("libnvjpeg.so"))
    return Path(shutil.copy(found.locate(), installation.folder))


def compile_program(*flags):
    source = HERE / "nvjpeg_program.c"
    subprocess.run(["cc", f"-I{HEADERS}", "-o", "program", source, *flags, "-ldl"], check=True)


def assert_decoded(done):
    """NVIDIA's library could not have: there is no GPU, or the memory is not on it."""
    assert (done.returncode, done.stderr) == (0, "")
    assert Path("pixels.rgb").read_bytes() == Image.open("photo.jpg").tobytes()
    Path("pixels.rgb").unlink()


def test_a_linked_program_runs_on_jetpeg_with_nvidias_library_or_without(run, theirs):
    compile_program(theirs, f"-Wl,--disable-new-dtags,-rpath,{theirs.parent}")
    assert_decoded(run("./program", "photo.jpg"))
    theirs.unlink()
    assert_decoded(run("./program", "photo.jpg"))


def test_a_program_that_opens_the_library_runs_on_jetpeg_whatever_it_names(run, theirs):
    compile_program("-DLOOKS_UP")
    for name in (theirs, theirs.name, "libnvjpeg.so"):
        assert_decoded(run("sh", "-c", './program photo.jpg "$0"', name))


def test_a_look_up_in_npp_gives_jetpegs_function_where_there_is_one(run):
    names = "nppiMirror_8u_C1R_Ctx", "nppiAdd_8u_C1RSfs_Ctx", "nppiMirror_8u_C1R"
    source = "".join(f"int {name}(void) {{ return 77; }}" for name in names)
    subprocess.run(["cc", "-shared", "-o", "libnppig.so", "-xc", "-"], input=source.encode())
    code = f"import ctypes; npp = ctypes.CDLL('./libnppig.so'); names = {names}\n"
    code += "print([npp[name](*[0] * 16) == 77 for name in names])"
    assert run(sys.executable, "-c", code).stdout == "[False, True, True]\n"


def test_the_programs_own_libraries_and_look_ups_are_left_alone(run):
    """The wrapper would find itself, were RTLD_NEXT to count from the preloaded library."""
    wrapper = (
        "#define _GNU_SOURCE\n#include <dlfcn.h>\nint getpid(void) { return 0; }\n"
        'int finds_itself(void) { return dlsym(RTLD_NEXT, "getpid") == (void *)getpid; }'
    )
    subprocess.run(["cc", "-shared", "-fPIC", "-o", "w.so", "-xc", "-"], input=wrapper.encode())
    main = b"int finds_itself(void); int main(void) { return finds_itself(); }"
    subprocess.run(["cc", "-o", "main", "-xc", "-", "-xnone", "./w.so"], input=main, check=True)
    assert run("./main").returncode == 0

    code = """import ctypes
everything = ctypes.CDLL(None)
print(everything.nvjpegCreateSimple(ctypes.byref(ctypes.c_void_p())))
print([name for name in ("jp_decode", "jpeg_read_header") if hasattr(everything, name)])"""
    assert run(sys.executable, "-c", code).stdout == "0\n[]\n"


def test_arguments_and_statuses_are_the_programs(run):
    assert run("printf", "%s|", "--help", "-q", "é ü").stdout == "--help|-q|é ü|"
    assert run("--", "sh", "-c", "exit 7").returncode == 7
    absent = run("./absent")
    assert absent.returncode == 127
    assert "cannot run ./absent" in absent.stderr
    assert run().returncode == 2


IN_OWN_CONTEXT = """
from ctypes import *
driver, ours = CDLL("libcuda.so.1"), CDLL(None)
launched_in = c_size_t.in_dll(driver, "context_of_last_launch")
file, pixels = open("photo.jpg", "rb").read(), create_string_buffer(3 << 16)
image = (c_size_t * 8)(addressof(pixels), 0, 0, 0, 3 * 256)
decode = lambda: ours.nvjpegDecode(handle, state, file, c_size_t(len(file)), 5, image, None)
for context in (7, 1, 9):
    driver.cuCtxPushCurrent_v2(c_size_t(context))
    ours.nppiMirror_8u_C1IR(pixels, 256, c_uint64(16 << 32 | 16), 0)
    print(launched_in.value, end=" ")
    launched_in.value, handle, state = 0, c_void_p(), c_void_p()
    ours.nvjpegCreateSimple(byref(handle)), ours.nvjpegJpegStateCreate(handle, byref(state))
    decode()
    print(launched_in.value, end=" ")
driver.cuCtxPushCurrent_v2(c_size_t(7))
print(decode())
"""


def test_work_goes_to_the_callers_cuda_context_or_is_refused(run, installation):
    installation.on_mock_driver(580, 90, JETPEG_DEVICE="")
    done = run(sys.executable, "-c", IN_OWN_CONTEXT)
    assert done.stdout == "7 7 1 1 9 9 2\n", done.stderr


def test_the_hardware_route_does_not_take_the_stand_in_for_nvidias(run, installation):
    installation.on_mock_driver(580, 90)
    done = run(installation.command, "check", "--device=cuda", "--route=hardware", "photo.jpg")
    assert "which jetpeg run hides" in done.stdout + done.stderr


ON_A_REAL_GPU = """
from ctypes import *
driver, ours = CDLL("libcuda.so.1"), CDLL(None)
context, stream, memory, handle, state = (c_void_p() for _ in range(5))
file, pixels = open("photo.jpg", "rb").read(), create_string_buffer(3 << 16)
size, flags, is_active = c_size_t(len(pixels)), c_uint(), c_int()
assert not driver.cuInit(0) and not driver.cuCtxCreate_v2(byref(context), 0, 0)
assert not driver.cuStreamCreate(byref(stream), 1) and not driver.cuMemAlloc_v2(byref(memory), size)
assert not ours.nvjpegCreateSimple(byref(handle))
assert not ours.nvjpegJpegStateCreate(handle, byref(state))
image = (c_size_t * 8)(memory.value, 0, 0, 0, 3 * 256)
assert not ours.nvjpegDecode(handle, state, file, c_size_t(len(file)), 5, image, stream)
assert not ours.nppSetStream(stream)
assert not ours.nppiMirror_8u_C3IR(memory, 3 * 256, c_uint64(256 << 32 | 256), 0)
assert not driver.cuMemcpyDtoHAsync_v2(pixels, memory, size, stream)
assert not driver.cuStreamSynchronize(stream)
assert not driver.cuDevicePrimaryCtxGetState(0, byref(flags), byref(is_active))
assert not is_active.value
open("pixels.rgb", "wb").write(pixels)
"""


def test_a_context_of_the_callers_serves_on_a_gpu_and_the_primary_one_stays_idle(run, installation):
    if "cuda:0" not in installation.jetpeg("devices").stdout:
        pytest.skip("no device of the kind cuda")
    installation.environment["JETPEG_DEVICE"] = ""
    Image.linear_gradient("L").convert("RGB").save("photo.jpg")
    done = run(sys.executable, "-c", ON_A_REAL_GPU)
    assert done.returncode == 0, done.stderr
    expected = Image.open("photo.jpg").transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    assert Path("pixels.rgb").read_bytes() == expected.tobytes()
