"""Outputs appear whole or not at all, and never at the cost of another file."""

import os
import resource
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    BINARY,
    TIMEOUT_SECONDS,
    encode,
    files_in,
    jetpeg,
    jpeg,
    lines,
    noise,
    read,
    report,
    write,
)
from PIL import Image


def convert_folder(*arguments, status=0, **popen):
    return jetpeg(
        "convert", "in", "-o", "out", "--format", "png", *arguments, status=status, **popen
    )


def test_an_existing_file_is_replaced_only_with_overwrite():
    write("in/a.jpg", jpeg())
    write("in/b.jpg", jpeg())
    write("out/a.png", b"precious")
    assert b"--overwrite" in convert_folder(status=1).stderr
    assert read("out/a.png") == b"precious"
    assert Image.open("out/b.png").size == (48, 32)
    convert_folder("--overwrite")
    assert read("out/a.png") == read("out/b.png")


def test_a_failed_input_leaves_the_earlier_output():
    write("in/a.jpg", b"broken")
    write("out/a.png", b"precious")
    convert_folder("--overwrite", status=1)
    assert read("out/a.png") == b"precious"


def test_of_two_inputs_with_one_output_the_first_wins_and_the_second_fails():
    write("in/a.jpeg", encode(noise(8, 8)))
    write("in/a.jpg", encode(noise(9, 9)))
    done = convert_folder("--overwrite", status=1)
    line = "in/a.jpg: error: cannot write out/a.png: it is the output of in/a.jpeg"
    assert lines(done.stderr)[0] == line
    assert Image.open("out/a.png").size == (8, 8)


def test_two_names_for_one_output_are_noticed():
    write("in/x/a.jpg", jpeg(1))
    write("in/y/a.jpg", jpeg(2))
    Path("out/x").mkdir(parents=True)
    Path("out/y").symlink_to("x")
    convert_folder("--overwrite", "--report", "report.jsonl", status=1)
    assert sorted(row["status"] for row in report()) == ["error", "ok"]
    assert files_in("out/x") == ["a.png"]


@pytest.mark.parametrize("output", ["a.png", "./a.png", "soft.png", "hard.png", "new/../a.png"])
def test_an_input_is_never_replaced(output):
    write("a.png", jpeg())
    Path("soft.png").symlink_to("a.png")
    os.link("a.png", "hard.png")
    assert (
        b"it is an input"
        in jetpeg("convert", "a.png", "-o", output, "--overwrite", status=1).stderr
    )
    assert read("a.png") == read(output) == jpeg()


def test_an_input_is_not_replaced_by_another_inputs_output():
    write("in/a.jpg", jpeg(1))
    write("in/a.png", jpeg(2))
    jetpeg("convert", "in", "-o", "in", "--format", "png", "--overwrite", status=1)
    assert read("in/a.png") == jpeg(2)


def test_converting_a_folder_into_itself_harms_no_input():
    write("in/a.jpg", jpeg())
    done = jetpeg("convert", "in", "-o", "in", "--quality", "5", "--overwrite", status=1)
    assert b"it is an input" in done.stderr
    assert read("in/a.jpg") == jpeg()


def test_an_input_is_safe_behind_a_redirection():
    with write("a.png", jpeg()).open("rb") as source:
        jetpeg("convert", "-", "-o", "a.png", "--overwrite", stdin=source, status=1)
    with Path("a.png").open("ab") as sink:
        jetpeg("convert", "a.png", "-o", "-", "--format", "raw", stdout=sink, status=1)
    assert read("a.png") == jpeg()


def test_the_report_replaces_only_an_earlier_report():
    write("a.jpg", jpeg())
    write("b.jpg", jpeg())
    jetpeg("check", "--report", "a.jpg", "b.jpg", status=2)
    jetpeg("check", "--report", "a.jpg", "a.jpg", "--overwrite", status=2)
    assert read("a.jpg") == jpeg()
    jetpeg("check", "--report", "report.jsonl", "a.jpg")
    jetpeg("check", "--report", "report.jsonl", "b.jpg")
    assert [row["input"] for row in report()] == ["b.jpg"]


def test_a_picture_does_not_replace_the_report():
    write("a.jpg", jpeg())
    jetpeg("convert", "a.jpg", "-o", "a.png", "--report", "a.png", "--overwrite", status=1)
    assert report("a.png")[0]["status"] == "error"


def test_a_link_or_a_pipe_is_written_through():
    write("a.jpg", jpeg())
    Path("link.raw").symlink_to(write("target", b"old"))
    jetpeg("convert", "a.jpg", "-o", "link.raw", "--overwrite")
    assert Path("link.raw").is_symlink()
    os.mkfifo("pipe.raw")
    with os.fdopen(os.open("pipe.raw", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        jetpeg("convert", "a.jpg", "-o", "pipe.raw")
        assert pipe.read() == read("target")


def test_a_folder_or_a_file_in_the_way_fails_only_that_input():
    for name in ["a.jpg", "b/c.jpg", "d.jpg"]:
        write(f"in/{name}", jpeg())
    Path("out/a.png").mkdir(parents=True)
    write("out/b", b"a file")
    convert_folder("--overwrite", "--report", "report.jsonl", status=1)
    assert [row["output"] for row in report()] == [None, None, "out/d.png"]


def test_outputs_follow_the_umask():
    jetpeg("convert", write("a.jpg", jpeg()), "-o", "a.png", umask=0o027)
    assert stat.S_IMODE(Path("a.png").stat().st_mode) == 0o640


@pytest.mark.parametrize("kind", ["jpg", "png", "pnm"])
@pytest.mark.parametrize("side", [150, 500], ids=["on closing", "while writing"])
def test_running_out_of_space_leaves_no_partial_file(kind, side):
    write("in/large.jpg", encode(noise(side, side)))
    write("in/small.jpg", jpeg())
    write(f"out/large.{kind}", b"precious")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    done = convert_folder("--format", kind, "--overwrite", preexec_fn=limit_file_size, status=1)
    assert f"cannot write out/large.{kind}: File too large" in done.stderr.decode()
    assert files_in("out") == [f"large.{kind}", f"small.{kind}"]
    assert read(f"out/large.{kind}") == b"precious"


@pytest.mark.parametrize(
    "call", ["convert a.jpg -o - --format png", "info a.jpg", "check a.jpg --report -"]
)
def test_a_full_standard_output_is_a_failure(call):
    write("a.jpg", jpeg())
    with Path("/dev/full").open("wb") as full:
        assert b"No space left" in jetpeg(*call.split(), stdout=full, status=1).stderr


def start_long_conversion(number, disposition):
    """Returns the process once it is in the middle of writing a file."""
    first = write("in/0.jpg", encode(noise(1000, 1000)))
    for index in range(1, 12):
        os.link(first, f"in/{index}.jpg")
    Path("out").mkdir()
    process = subprocess.Popen(
        [BINARY, "convert", "in", "-o", "out", "--format", "png", "--threads", "2", "--quiet"],
        preexec_fn=lambda: signal.signal(number, disposition),
    )
    while not any(name.endswith(".tmp") for name in files_in("out")):
        assert process.poll() is None
        time.sleep(0.001)
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_leaves_only_whole_files(number):
    process = start_long_conversion(number, signal.SIG_DFL)
    process.send_signal(number)
    assert process.wait(TIMEOUT_SECONDS) == -number
    assert len(files_in("out")) < 12
    for name in files_in("out"):
        assert name.endswith(".png")
        Image.open(f"out/{name}").verify()


def test_a_signal_that_was_ignored_stays_ignored():
    process = start_long_conversion(signal.SIGHUP, signal.SIG_IGN)
    process.send_signal(signal.SIGHUP)
    assert process.wait(TIMEOUT_SECONDS) == 0
    assert len(files_in("out")) == 12


def test_a_replaced_file_keeps_its_mode():
    write("in/a.jpg", jpeg())
    write("out/a.png", b"old").chmod(0o600)
    convert_folder("--overwrite")
    assert stat.S_IMODE(Path("out/a.png").stat().st_mode) == 0o600
    assert read("out/a.png").startswith(b"\x89PNG")


def test_skip_existing_converts_only_the_rest():
    write("in/a.jpg", jpeg())
    write("in/b.jpg", jpeg())
    write("out/a.png", b"old")
    convert_folder("--skip-existing", "--report", "report.jsonl")
    assert [row["status"] for row in report()] == ["skipped", "ok"]
    assert (read("out/a.png"), files_in("out")) == (b"old", ["a.png", "b.png"])


def test_a_leftover_temporary_file_is_no_input():
    write("in/a.jpg", jpeg())
    write("in/.jetpeg-123-0.tmp", jpeg())
    convert_folder()
    assert files_in("out") == ["a.png"]


def test_a_closed_pipe_ends_the_job():
    for number in range(300):
        write(f"in/{number}.jpg", jpeg())
    reader, writer = os.pipe()
    os.close(reader)
    done = jetpeg("convert", "in", "-o", "-", stdout=writer, restore_signals=False, status=1)
    os.close(writer)
    assert done.stderr.count(b"error") == 1


def test_a_file_that_changes_after_it_was_listed_is_not_cut():
    write("a.jpg", jpeg())
    os.mkfifo("pipe")
    call = [BINARY, "convert", "a.jpg", "pipe", "-o", "out"]
    with subprocess.Popen(call, stderr=subprocess.PIPE) as process:
        with Path("pipe").open("wb") as pipe:  # which is opened after the file has been listed
            write("a.jpg", encode(noise(99, 99)))
            pipe.write(jpeg())
        assert b"a.jpg: error: the file was changed" in process.communicate()[1]
    assert files_in("out") == ["pipe.jpg"]
