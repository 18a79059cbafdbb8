"""Programs rely on every line of the lists beside this file. Lines may be added, never changed."""

import dataclasses
import importlib
import inspect
import os
import re
import subprocess
import sys
import typing
from pathlib import Path
from unittest import mock

import pytest
from c_facts import exports_of, facts_of

HERE = Path(__file__).parent
HEADER = (HERE.parents[1] / "include" / "jetpeg.h").read_text()
BUILD = Path(os.environ.get("JETPEG", HERE.parents[1] / "build" / "jetpeg")).resolve().parent
# How the ends of the structs that the cases below alter have moved since the first release.
GROWN = {
    "reserved[9]": "reserved[2]",
    "reserved[10]": "reserved[3]",
    "more, reserved[8]": "more, reserved[1]",
    "void *opencl_context": "void *cuda_context",
}


def assert_as_listed(name, facts):
    path = HERE / f"{name}.txt"
    listed = path.read_text().splitlines()
    broken = [line for line in listed if line not in facts]
    assert not broken, "these no longer hold:\n" + "\n".join(broken)
    added = [fact for fact in facts if fact not in listed]
    assert not added, f"add these to {path.name}:\n" + "\n".join(added)


def test_the_c_interface_is_as_listed(tmp_path):
    assert_as_listed("c", facts_of(HEADER, exports_of(BUILD / "libjetpeg.so"), tmp_path))


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("uint32_t components;", "uint32_t more, components;", "no longer hold"),
        ("uint64_t reserved[9];", "uint64_t reserved[10];", "no longer hold"),
        ("JP_ROUTE_CPU = 2", "JP_ROUTE_CPU = 5", "no longer hold"),
        ("unsigned plane)", "size_t plane)", "no longer hold"),
        ("uint64_t reserved[9];", "uint64_t more, reserved[8];", "add these"),
        ("void *opencl_context;", "void *opencl_context, *more;", "add these"),
    ],
)
def test_a_break_is_told_from_growth(tmp_path, old, new, verdict):
    for then, now in GROWN.items():
        old, new = old.replace(then, now), new.replace(then, now)
    facts = facts_of(HEADER.replace(old, new), exports_of(BUILD / "libjetpeg.so"), tmp_path)
    with pytest.raises(AssertionError, match=verdict):
        assert_as_listed("c", facts)


@pytest.mark.parametrize(("language", "standard"), [("c", "c99"), ("c++", "c++11")])
def test_the_header_needs_no_extensions(language, standard):
    flags = "-fsyntax-only", "-pedantic-errors", "-D_WIN32", f"-std={standard}", f"-x{language}"
    source = HEADER.replace(
        "#define JP_VERSION_MAJOR", "#define __attribute__(x) none\n#define JP_VERSION_MAJOR"
    )
    subprocess.run(["cc", *flags, "-"], input=source, text=True, check=True)


def test_structs_that_grow_have_no_padding():
    """An older program leaves rubbish there, which a later field must not be read from."""
    structs = re.findall(r"typedef struct \w+ \{\s+size_t struct_size;.*?\} \w+;", HEADER, re.S)
    assert len(structs) >= 8
    copies = re.sub(r"jp_\w+_options", r"copy_of_\g<0>", "\n".join(structs))
    source = f'{HEADER}#pragma GCC diagnostic error "-Wpadded"\n{copies}'
    subprocess.run(["cc", "-fsyntax-only", "-xc", "-"], input=source, text=True, check=True)


def test_the_stand_ins_for_nvidias_libraries_export_what_is_listed():
    names = [exports_of(BUILD / f"libjetpeg_{part}.so") for part in ("nvjpeg", "npp")]
    assert_as_listed("compat", names[0] + names[1])


def test_the_commands_and_flags_are_as_listed():
    text = subprocess.check_output([BUILD / "jetpeg", "--help"], text=True)
    commands = re.findall(r"^  jetpeg (\w+)", text, re.M)
    flags = re.findall(r"(?:^  |, )(--?[\w-]+)", text, re.M)
    assert_as_listed("command_line", sorted({*commands, *flags}))


def further_keywords(function):
    """Those of the TypedDict that types `**`, in the function or in its overloads."""
    for form in typing.get_overloads(function) or [function]:
        for hint in form.__annotations__.values():
            if typing.get_origin(hint) is typing.Unpack:
                yield from typing.get_args(hint)[0].__annotations__


def argument_facts(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is each.VAR_KEYWORD:
            yield from (f"{name}({keyword})" for keyword in further_keywords(function))
        elif each.name != "self":
            default = "" if each.default is each.empty else f"={each.default!r}"
            where = "" if each.kind is each.KEYWORD_ONLY else f" at {place}"
            yield f"{name}({each.name}{default}){where}"


def python_facts(name, thing):
    yield name
    if dataclasses.is_dataclass(thing):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(thing))
    elif inspect.isclass(thing):
        for member, value in inspect.getmembers(thing):
            is_ours = not hasattr(Exception, member) and not member.startswith("_")
            if is_ours or (member in ("__init__", "__call__") and inspect.isfunction(value)):
                yield from python_facts(f"{name}.{member}", value)
    elif inspect.isfunction(thing):
        yield from argument_facts(name, thing)


def test_the_python_names_and_arguments_are_as_listed(monkeypatch):
    if not (BUILD / "python" / "jetpeg").is_dir():
        pytest.skip("this build has no Python package")
    monkeypatch.syspath_prepend(BUILD / "python")
    # Only signatures are read, so the optional packages need not be installed.
    for optional in "torch", "ray":
        monkeypatch.setitem(sys.modules, optional, mock.MagicMock())
    facts = []
    for module in map(importlib.import_module, ["jetpeg", "jetpeg.torch", "jetpeg.ray"]):
        for name in module.__all__:
            facts += python_facts(f"{module.__name__}.{name}", getattr(module, name))
    # A batch_sampler takes batch_size's place. A call that gives it works as it did.
    if "jetpeg.torch.Loader.__init__(batch_size=None) at 2" in facts:
        facts.append("jetpeg.torch.Loader.__init__(batch_size) at 2")
    assert_as_listed("python", facts)
