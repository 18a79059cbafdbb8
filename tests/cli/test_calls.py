"""Help, the version, devices, and calls that are wrong."""

import re
import shlex
from pathlib import Path

import pytest
from harness import (
    devices,
    encode,
    files_in,
    jetpeg,
    jpeg,
    kernel_devices,
    lines,
    picture,
    report,
    write,
)

MANUAL = Path(__file__).parents[2] / "docs" / "command-line.md"


def test_version():
    assert re.fullmatch(rb"jetpeg \d+\.\d+\.\d+\n", jetpeg("--version").stdout)


def test_help_is_given_alone_after_a_command_and_for_an_empty_call():
    text = jetpeg("--help").stdout
    assert b"Examples:" in text
    assert jetpeg(status=2).stderr == text
    own = {name: jetpeg(name, "-h").stdout for name in ("convert", "check", "info", "bench")}
    assert [name for name, help in own.items() if b"--quality" in help] == ["convert"]
    assert [name for name, help in own.items() if b"  --json" in help] == ["info", "bench"]
    assert jetpeg("help", "check").stdout == own["check"]


def test_help_and_the_manual_name_the_same_options():
    in_help = set(re.findall(r"--\w[\w-]+", jetpeg("--help").stdout.decode()))
    assert in_help == set(re.findall(r"--\w[\w-]+", MANUAL.read_text()))


def test_the_examples_in_help_work():
    data = encode(picture(800, 600))
    write("photo.jpg", data)
    write("photos/a.jpg", data)
    write("in.rgb", bytes(1920 * 1080 * 3))
    examples = jetpeg("--help").stdout.decode().split("Examples:\n")[1].split("\n\n")[0]
    for example in examples.splitlines():
        jetpeg(*shlex.split(example.split("jetpeg ")[1].split(">")[0]), input=data)
    assert {
        "thumbs/a.jpg",
        "out.rgb",
        "photo.png",
        "out/a.png",
        "detail.png",
        "report.jsonl",
    } <= set(files_in("."))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("transmute a.jpg", "not a command"),
        ("devices a.jpg", "no input"),
        ("info", "needs a file"),
        ("info - -", "only once"),
        ("info a.jpg --strict", "does not take --strict"),
        ("info a.jpg --json=yes", "takes no value"),
        ("check a.jpg --bogus", "--bogus"),
        ("check a.jpg -z", "-z"),
        ("check a.jpg --stric", "mean --strict"),
        ("check --dev cpu a.jpg", "option --dev; did you mean --device"),
        ("check a.jpg --dev=cpu", "mean --device"),
        ("check a.jpg --device", "--device needs"),
        ("check a.jpg --device toaster", "cuda[:N]"),
        ("check a.jpg --route fast", "auto, gpu, hybrid, cpu or hardware"),
        ("check a.jpg --route gpu --device cpu", "--route gpu"),
        ("check a.jpg --route hybrid --device cpu", "--route hybrid"),
        ("check a.jpg --route hardware --device cpu", "--route hardware"),
        ("check a.jpg --max-scans 0", "--max-scans"),
        ("convert a.jpg -o b.png --scale 1/3", "1/2, 1/4 or 1/8"),
        ("convert a.jpg -o b.png --scale 2", "1/2, 1/4 or 1/8"),
        ("check a.jpg --threads 0", "--threads"),
        ("check a.jpg --threads -1", "--threads"),
        ("check a.jpg --threads 4294967297", "--threads"),
        ("check a.jpg --max-pixels 1e6", "--max-pixels"),
        ("check a.jpg --memory 5Q", "--memory"),
        ("check a.jpg --memory 99999999999T", "--memory"),
        ("check a.jpg --report nowhere/report.jsonl", "No such file"),
        ("bench a.jpg --seconds nan", "--seconds"),
        ("convert a.jpg", "-o OUTPUT"),
        ("convert a.jpg -o ''", "--output"),
        ("convert a.jpg -o b.gif", "png, pnm or raw"),
        ("convert a.jpg -o b.png --format gif", "png, pnm or raw"),
        ("convert a.jpg -o b.png --format pnm", "disagrees"),
        ("convert a.jpg -o - --format raw --report -", "both"),
        ("convert a.jpg -o b.jpg --quality 0", "1 to 100"),
        ("convert a.jpg -o b.jpg --quality 101", "1 to 100"),
        ("convert a.jpg -o b.jpg --subsampling 421", "444, 422"),
        ("convert a.jpg -o b.jpg --restart 65536", "0 to 65535"),
        ("convert a.jpg -o b.png --optimize", "--optimize is for JPEG output"),
        ("convert a.jpg -o b.jpg --resize 8x8 --fit 8x8", "not both"),
        ("convert a.jpg -o b.jpg --fit 0x8", "WxH"),
        ("convert a.jpg -o b.jpg --resize 8x4294967297", "WxH"),
        ("convert a.jpg -o b.jpg --filter sharp", "lanczos"),
        ("convert a.jpg -o b.jpg --rotate nan", "degrees"),
        ("convert a.jpg -o b.jpg --rotate 1e999", "degrees"),
        ("convert a.jpg -o b.jpg --mirror up", "left-right"),
        *(
            (f"convert a.jpg -o b.jpg --threshold {spec}", "lt:LEVEL")
            for spec in [
                "256",
                "1/2",
                "1/2/3/4",
                "5:0",
                "lt:",
                "lt:1:",
                "lt:1,",
                "lt:1,lt:2",
                "eq:1",
            ]
        ),
        ("convert a.jpg -o b.jpg --raw-size 8", "WxH"),
        ("convert a.jpg -o b.jpg --raw-size 8x0", "WxH"),
        ("convert . -o a.jpg --format png", "not a folder"),
        ("convert a.jpg -o b.png --crop 8x8", "WxH+X+Y"),
        ("convert a.jpg -o b.png --crop 0x8+0+0", "WxH+X+Y"),
        ("convert a.jpg -o b.png --crop 8x8+-1+0", "WxH+X+Y"),
        ("convert a.jpg -o b.png --crop 8x8+0+0+0", "WxH+X+Y"),
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(call, cause):
    write("a.jpg", jpeg())
    done = jetpeg(*shlex.split(call), status=2)
    [line] = lines(done.stderr)
    assert cause in line
    assert done.stdout == b""
    assert files_in(".") == ["a.jpg"]


def test_values_may_be_attached_and_options_may_come_anywhere():
    write("-a.jpg", jpeg())
    jetpeg("convert", "--device=cpu", "-qob.jpg", "--quality", "50", "--strict", "--", "-a.jpg")
    assert files_in(".") == ["-a.jpg", "b.jpg"]


def test_devices_end_with_the_cpu():
    assert devices()[-1] == "cpu"
    assert all(re.fullmatch(r"(cuda|opencl):\d+", device) for device in devices()[:-1])


def test_an_absent_device_is_named_and_nothing_is_written():
    write("a.jpg", jpeg())
    done = jetpeg("convert", "a.jpg", "-o", "a.png", "--device", "opencl:99", status=None)
    assert done.returncode in (1, 2)
    assert b"cannot start the device" in done.stderr
    assert files_in(".") == ["a.jpg"]


def test_auto_takes_the_cpu_for_a_small_job():
    write("a.jpg", jpeg())
    jetpeg("check", "a.jpg", "--report", "report.jsonl")
    assert [(row["device"], row["route"]) for row in report()] == [("cpu", "cpu")]


def test_the_gpu_route_takes_the_first_device_that_runs_kernels():
    write("a.jpg", jpeg())
    status = 0 if kernel_devices() else 1
    jetpeg("check", "a.jpg", "--route", "gpu", "--report", "report.jsonl", status=status)
    taken = [(row["device"], row["route"]) for row in report()]
    assert taken == [(device, "gpu") for device in kernel_devices()[:1]]


@pytest.mark.parametrize("flags", [("-q", "80"), ("-q80",)])
def test_a_number_after_q_points_to_quality(flags):
    done = jetpeg("convert", write("a.jpg", jpeg()), "-o", "z.jpg", *flags, status=2)
    assert b"--quality 80" in done.stderr
    assert files_in(".") == ["a.jpg"]


def test_an_option_that_is_given_twice_gets_a_warning():
    done = jetpeg("convert", write("a.jpg", jpeg()), "-o", "y.jpg", "-o", "z.jpg")
    assert b"--output is given more than once" in done.stderr
    assert files_in(".") == ["a.jpg", "z.jpg"]
