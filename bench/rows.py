"""What a suite declares, and what a measurement gives."""

import argparse
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .sets import Photos

ALL_DEVICES = ("cuda", "opencl", "cpu")
TORCH_DEVICES = ("cuda", "cpu")
# nvJPEG's pixels are close to libjpeg-turbo's, not equal. This mean error, in levels, only catches
# a wrong picture, or one that was never written.
INEXACT = 16


class WrongOutputError(Exception):
    """A wrong output has no speed."""


@dataclass
class Figure:
    value: float
    unit: str  # "/s" counts images; for all others, less is better
    details: dict[str, float | str] = field(default_factory=dict)


@dataclass
class Job:
    """One side's turn at one row."""

    options: argparse.Namespace
    device: str
    photos: Photos


class Side:
    """`measure` gets the arguments and then the job. A peer's name does not start with "jetpeg"."""

    def __init__(
        self, name: str, devices: Sequence[str], measure: Callable[..., Figure], *arguments: object
    ) -> None:
        self.name, self.devices = name, devices
        self.measure = functools.partial(measure, *arguments)


@dataclass
class Row:
    name: str
    sets: Sequence[str]  # unless others are asked for; none if it makes its own input
    sides: Sequence[Side]  # the peers first, so that jetpeg's lines can give their ratios at once
    rivals: Sequence[str] = ()  # the rows whose peers count, if not its own
    cold: bool = False  # each side needs a new process
