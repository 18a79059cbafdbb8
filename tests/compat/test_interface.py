"""The libraries export what their headers declare, and the headers agree with NVIDIA's."""

import os
import re
import subprocess
from pathlib import Path

import pytest

OURS = Path(__file__).parents[2] / "compat" / "include"
TYPES = {"nvjpeg": "jetpeg_nvjpeg_types.h", "npp": "nppdefs.h"}
THEIR_NAMES = r"\b(?:nvjpeg|NVJPEG_|Npp|NPPI?_|tDev|tPinned)\w+"


def output_of(*command, source=None):
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[:3000]
    return done.stdout


def functions_in(part, *flags):
    text = output_of("cc", "-E", "-P", *flags, "-", source=f"#include <{part}.h>")
    return set(re.findall(r"\b((?:nvjpeg|nppi?)[A-Z]\w+)\s*\((?!\*)", text))


def exports(library):
    flags = "--dynamic", "--defined-only", "--format=just-symbols"
    return set(output_of("nm", *flags, library).split())


@pytest.mark.parametrize("part", TYPES)
def test_exports_are_the_declared_functions_without_versions(build, part):
    assert exports(build / f"libjetpeg_{part}.so") == functions_in(part, f"-I{OURS}")


def test_the_library_that_run_preloads_exports_both_and_nothing_of_jetpeg(build):
    declared = set().union(*(functions_in(part, f"-I{OURS}") for part in TYPES))
    assert exports(build / "jetpeg-run" / "libjetpeg_run.so") == declared | {
        "dlsym",
        "nvjpeg_of_jetpeg",
    }


def assertions(text):
    """Our types under other names, and what must hold between those and NVIDIA's."""
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.S)
    yield re.sub(THEIR_NAMES, r"our_\g<0>", text).replace("#include", "//")
    claims = [f"(int){name} == (int)our_{name}" for name in re.findall(r"\b[A-Z]+_\w+", text)]
    claims = [claim for claim in claims if re.match(r"\(int\)N", claim)]
    for kind, body, name in re.findall(r"typedef (enum|struct)[^{;]*\{(.*?)\} (\w+);", text, re.S):
        claims += [f"{size}({name}) == {size}(our_{name})" for size in ("sizeof", "_Alignof")]
        for field in re.findall(r"(\w+)(?:\[\w+\])?[,;]", body) if kind == "struct" else []:
            claims.append(f"offsetof({name}, {field}) == offsetof(our_{name}, {field})")
            claims.append(f"sizeof(({name} *)0)->{field} == sizeof((our_{name} *)0)->{field}")
    for name in re.findall(r"\b(t(?:Dev|Pinned)\w+|Npp\d+[usf])\b", text):
        claims.append(f"__builtin_types_compatible_p({name}, our_{name})")
    assert len(claims) > 100
    yield from (f'_Static_assert({claim}, "");' for claim in claims)


def assert_agreement(part, flags, with_types=True):
    # NVIDIA's flags are shifts without brackets, hence the extra ones.
    checks = re.sub(
        r"\(int\)(\w+)", r"(int)(\1)", "\n".join(assertions((OURS / TYPES[part]).read_text()))
    )
    # A prototype that is declared again must be the same.
    headers = "stdint.h", f"{part}.h", OURS / f"jetpeg_{part}_calls.h"
    source = "".join(f"#include <{header}>\n" for header in headers) + checks * with_types
    output_of("cc", "-fsyntax-only", *flags, "-xc", "-", source=source)


@pytest.mark.parametrize("version", [12, 13])
def test_nvjpegs_header_agrees_with_nvidias(nvidia, nvjpeg, version):
    headers = nvjpeg(version, "nvjpeg.h"), nvidia("cuda_runtime_api.h")
    assert_agreement("nvjpeg", [f"-I{header.parent}" for header in headers], version == 13)


def test_nvjpegs_exports_are_those_of_both_versions(build, nvjpeg):
    theirs = set().union(*(exports(nvjpeg(n, f"libnvjpeg.so.{n}")) for n in (12, 13)))
    assert exports(build / "libjetpeg_nvjpeg.so") == {
        name.partition("@")[0] for name in theirs if name.startswith("nvjpeg")
    }


def test_npps_header_agrees_with_nvidias(nvidia):
    flags = [f"-I{nvidia(name).parent}" for name in ("npp.h", "cuda_runtime_api.h")]
    assert_agreement("npp", flags)
    ours, theirs = functions_in("npp", f"-I{OURS}"), functions_in("npp", *flags)
    with_context = {name for name in ours if re.search("_Ctx|Malloc", name)}
    assert all("Batch_16u" in name for name in with_context - theirs)


def test_a_stream_that_is_set_reaches_a_preloaded_programs_own_npp(build, tmp_path):
    """The stand-in for NVIDIA's library has a version on its symbols, as that has."""
    (tmp_path / "theirs.c").write_text(
        "static void *stream; int nppSetStream(void *s) { stream = s; return 0; }"
        "void *nppGetStream(void) { return 0; } void *theirs(void) { return stream; }"
    )
    (tmp_path / "main.c").write_text(
        "int nppSetStream(void *); void *nppGetStream(void), *theirs(void);"
        "int main(int n) { return nppSetStream(&n) || nppGetStream() != &n || theirs() != &n; }"
    )
    library, program = tmp_path / "libtheirs.so", tmp_path / "main"
    output_of(
        "cc", "-shared", "-fPIC", "-Wl,--default-symver", "-o", library, tmp_path / "theirs.c"
    )
    output_of("cc", "-o", program, tmp_path / "main.c", library)
    assert subprocess.run([program], check=False).returncode == 1
    preload = f"{os.environ.get('LD_PRELOAD', '')} {build}/libjetpeg_npp.so"
    output_of("env", f"LD_PRELOAD={preload}", program)
