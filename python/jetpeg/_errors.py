"""What a bad file becomes: an exception, a warning, or an entry among the results."""

import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, get_args

from ._names import Errors, choose
from ._native import DeviceError

Problem = tuple[int, int, str]  # index, jp_status, message

WARNING, ARGUMENT, NOT_JPEG, DAMAGED, LIMIT, _MEMORY, _DEVICE = 1, -1, -2, -3, -5, -6, -7
_KINDS = {
    WARNING: "damaged",
    ARGUMENT: "argument",
    NOT_JPEG: "not-jpeg",
    DAMAGED: "damaged",
    -4: "unsupported",
    LIMIT: "limit",
    -9: "cancelled",
}
_ERRORS = get_args(Errors)
_PACKAGE = __name__.rpartition(".")[0]


class _AboutImage(Exception):  # noqa: N818
    def __init__(self, index: int, name: str | None, reason: str, kind: str) -> None:
        super().__init__(index, name, reason, kind)
        self.index, self.name, self.reason, self.kind = index, name, reason, kind

    def __str__(self) -> str:
        name = "" if self.name is None else f" ({self.name!r})"
        return f"image {self.index}{name}: {self.reason}"


class ImageError(_AboutImage, ValueError):
    """One image of a batch has no result.

    It has that image's `index`, its path as `name` (else None), the `reason`, and a `kind`:
    "argument", "not-jpeg" (of no format that is read), "damaged", "unsupported" or "limit".
    """

    __module__ = "jetpeg"


class ImageWarning(_AboutImage, UserWarning):
    """A file gave a picture, but is damaged or irregular. It has ImageError's attributes."""

    __module__ = "jetpeg"


def raise_device_failure(problems: list[Problem]) -> None:
    """Raises if a problem is not its file's fault."""
    for _, status, reason in problems:
        if status in (_MEMORY, _DEVICE):
            raise (MemoryError if status == _MEMORY else DeviceError)(reason)


def warn_caller(warning: Warning) -> None:
    """Blames the line that called the package, however many wrappers lie between."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == _PACKAGE:
        level, frame = level + 1, frame.f_back
    warnings.warn(warning, stacklevel=level)


def check_errors(errors: Errors) -> None:
    choose("errors", errors, _ERRORS)


def report(
    problems: list[Problem], items: Sequence[object], errors: Errors, first_index: int = 0
) -> list[ImageError]:
    """Warns and raises as `errors` asks, and returns the errors that were not raised."""
    raise_device_failure(problems)
    failed = []
    for index, status, reason in problems:
        item = items[index] if items else None
        name = os.fsdecode(item) if isinstance(item, str | os.PathLike) else None
        facts = (first_index + index, name, reason, _KINDS[status])
        if status == WARNING:
            warn_caller(ImageWarning(*facts))
        else:
            failed.append(ImageError(*facts))
    if failed and errors == "raise":
        raise failed.pop(0)  # left in the list, it would form a cycle with its traceback
    return failed


def with_errors(
    results: list[Any], problems: list[Problem], items: Sequence[object], errors: Errors
) -> list[Any]:
    """Reports, and puts each error that was not raised in the place of its result."""
    for error in report(problems, items, errors):
        results[error.index] = error
    return results
