"""The manual page and the completion for bash."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAM = Path(os.environ.get("JETPEG", ROOT / "build" / "jetpeg")).resolve()


def test_the_manual_page_has_an_entry_for_every_command_and_option():
    text = subprocess.check_output([PROGRAM, "--help"], text=True)
    awk = "awk", "-v", "version=1", "-f", ROOT / "cli" / "shell" / "manual.awk"
    page = subprocess.check_output(awk, input=text, text=True).replace("\\-", "-")
    terms = "\n".join(re.findall(r"^\.TP\n\.B\n(.*)\n\\&\w", page, re.M))
    assert set(re.findall(r"--[\w-]+", terms)) == set(re.findall(r"--\w[\w-]+", text))
    assert set(re.findall(r"jetpeg (\w+)", terms)) == set(
        re.findall(r"^  jetpeg (\w+)", text, re.M)
    )


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        (["dev"], "devices"),
        (["convert", "--qual"], "--quality"),
        (["convert", "--qui"], "--quiet"),
        (["convert", "--filter", "bi"], "bilinear bicubic"),
        (["check", "--device", "cp"], "cpu"),
        (["convert", "--quality", ""], ""),
        (["convert", "--strip", "pho"], ""),
        (["run", "sha256su"], "sha256sum"),
    ],
)
def test_bash_completes(typed, offered):
    """With nothing offered, bash goes on to the names of files."""
    script = """source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _jetpeg "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}" """
    command = "bash", "-c", script, ROOT / "cli" / "shell" / "jetpeg.bash", PROGRAM, *typed
    assert subprocess.check_output(command, text=True).strip() == offered
