"""How inputs are found, recognised and named."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from harness import encode, files_in, jetpeg, jpeg, lines, read, report, write


def convert(*inputs, output="out", status=0):
    flags = ("-o", output, "--format", "raw", "--report", "report.jsonl")
    return jetpeg("convert", *inputs, *flags, status=status)


def raw(data):
    return jetpeg("convert", "-", "-o", "-", "--format", "raw", input=data).stdout


@pytest.mark.parametrize("folder", ["in", "in/", "in//", "./in/."])
def test_the_output_folder_mirrors_the_input_folder(folder):
    for name in ["a.jpg", "b/c.JPG", "b/d.e/f.g.jpeg", "b/d.e/bare", "wrong.txt", ".hidden"]:
        write(f"in/{name}", jpeg())
    convert(folder)
    expected = [".hidden.raw", "a.raw", "b/c.raw", "b/d.e/bare.raw", "b/d.e/f.g.raw", "wrong.raw"]
    assert files_in("out") == expected


def test_named_files_go_into_a_folder_under_their_own_names():
    convert(write("x/a.jpg", jpeg()), write("y/b.jpg", jpeg()))
    convert(write("c.jpg", jpeg()))
    convert("c.jpg", output="new/")
    assert files_in("out") == ["a.raw", "b.raw", "c.raw"]
    assert files_in("new") == ["c.raw"]


def test_other_files_are_skipped_and_counted_unless_named_like_a_jpeg():
    write("in/a.jpg", jpeg())
    for name in ["a.txt", ".DS_Store", "._a.jpg", "fake.JPEG"]:
        write(f"in/{name}", b"some words")
    os.mkfifo("in/pipe")
    os.mkfifo("in/pipe.jpg")
    *problems, closing = lines(convert("in", status=1).stderr)
    assert [line.split(": ")[0] for line in problems] == ["in/fake.JPEG", "in/pipe.jpg"]
    assert "4 other files skipped" in closing
    assert files_in("out") == ["a.raw"]


def test_a_named_input_is_never_skipped():
    convert(write("notes.txt", b"some words"), "missing.jpg", write("a.jpg", jpeg()), status=1)
    assert [row["status"] for row in report()] == ["error", "error", "ok"]
    assert "No such file" in report()[1]["message"]


def test_a_folder_without_inputs_is_a_failure():
    write("in/a.gif", encode(kind="GIF"))
    assert b"no pictures found" in convert("in", status=1).stderr
    write("in/a.png", encode(kind="PNG"))
    assert b"no JPEG files found" in jetpeg("check", "in", status=1).stderr


def test_a_huge_misnamed_file_is_not_loaded():
    os.truncate(write("film.jpg", b"RIFF"), 1 << 38)
    assert b"not a JPEG" in jetpeg("check", "film.jpg", status=1).stdout


def test_an_endless_input_that_is_not_a_jpeg_is_not_read_to_its_end():
    assert b"/dev/zero: error" in jetpeg("check", "/dev/zero", status=1).stdout


def test_links_are_followed_and_loops_end():
    write("in/sub/a.jpg", jpeg())
    write("elsewhere/b.jpg", jpeg())
    Path("in/sub/loop").symlink_to("..")
    Path("in/linked").symlink_to("../elsewhere")
    Path("in/c.jpg").symlink_to("sub/a.jpg")
    Path("in/itself").symlink_to("itself")
    Path("in/dangling.jpg").symlink_to("nothing")
    convert("in", status=1)
    assert files_in("out") == ["c.raw", "linked/b.raw", "sub/a.raw"]
    assert [row["input"] for row in report() if row["status"] != "ok"] == ["in/dangling.jpg"]


def test_an_output_folder_inside_the_input_folder_is_not_searched():
    write("in/a.jpg", jpeg())
    write("in/out/earlier.jpg", jpeg())
    convert("in", output="in/out")
    assert files_in("in") == ["a.jpg", "out/a.raw", "out/earlier.jpg"]


def test_the_output_folder_may_be_the_input_folder():
    write("in/a.jpg", jpeg())
    convert("in", output="in")
    assert files_in("in") == ["a.jpg", "a.raw"]


# A name's bytes, as JSON gives it back, and as a terminal shows it.
NAMES = [
    (b"two words", "two words", "two words"),
    ("été 写真 📷".encode(), "été 写真 📷", "été 写真 📷"),
    (b'"quoted\\ %s%n', '"quoted\\ %s%n', '"quoted\\ %s%n'),
    (b"latin\xe9", r"latin\xe9", r"latin\xe9"),
    (b"\xc0\x80\xed\xa0\x80", r"\xc0\x80\xed\xa0\x80", r"\xc0\x80\xed\xa0\x80"),
    (b"line\n\x1b[31m\x7f", "line\n\x1b[31m\x7f", r"line\x0a\x1b[31m\x7f"),
    ("\u009b\u202e".encode(), "\u009b\u202e", r"\xc2\x9b\xe2\x80\xae"),
    (b"n" * 251, "n" * 251, "n" * 251),
]


@pytest.mark.parametrize(("name", "in_json", "on_terminal"), NAMES, ids=range(len(NAMES)))
def test_any_name_is_kept_on_disk_and_stays_text(name, in_json, on_terminal):
    stem = os.fsdecode(name)
    write(f"in/{stem}.jpg", jpeg())
    convert("in")
    assert files_in("out") == [f"{stem}.raw"]
    [row] = report()
    assert (row["input"], row["output"]) == (f"in/{in_json}.jpg", f"out/{in_json}.raw")
    assert json.loads(jetpeg("info", "in", "--json").stdout)["files"][0]["input"] == row["input"]
    assert lines(jetpeg("info", "in").stdout)[0].startswith(f"in/{on_terminal}.jpg: ")
    refusal = lines(convert("in", status=1).stderr)[0]
    assert refusal.startswith(f"in/{on_terminal}.jpg: error: cannot write out/{on_terminal}.raw")


def test_standard_input_and_named_pipes_give_what_the_file_gives():
    data = encode(comment=b"longer than a pipe holds" * 2000, icc_profile=bytes(200_000))
    jetpeg("convert", write("a.jpg", data), "-o", "a.raw")
    jetpeg("convert", "/dev/stdin", "-o", "b.raw", input=data)
    jetpeg("convert", "-", "-o", "out/", "--format", "raw", input=data)
    assert raw(data) == read("a.raw") == read("b.raw") == read("out/stdin.raw")


def test_empty_standard_input_is_an_error():
    done = jetpeg("convert", "-", "-o", "a.png", stdin=subprocess.DEVNULL, status=1)
    assert done.stderr.startswith(b"-: error: ")


def test_standard_output_takes_many_pictures_in_order():
    for seed in range(5):
        write(f"in/{seed}.jpg", jpeg(seed))
    assert convert("in", output="-").stdout == b"".join(raw(jpeg(seed)) for seed in range(5))


def test_a_name_that_looks_like_an_option_follows_two_dashes():
    assert b"-a.jpg: 48x32" in jetpeg("info", "--", write("-a.jpg", jpeg())).stdout
