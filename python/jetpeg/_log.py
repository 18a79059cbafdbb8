"""Passes the library's log lines to the logger "jetpeg"."""

import logging

from . import _native
from ._errors import warn_caller

_LEVELS = (logging.INFO, logging.WARNING)

_logger = logging.getLogger("jetpeg")
_logger.addHandler(logging.NullHandler())
_warned: set[str] = set()


def deliver_log() -> None:
    """Runs the application's handlers, so the caller must hold none of the package's locks."""
    for level, line in _native.take_log():
        _logger.log(_LEVELS[level], line)
        # Few programs show the log, and a GPU that lies idle is worth knowing about.
        if level and line.startswith("passed over") and line not in _warned:
            _warned.add(line)
            warn_caller(RuntimeWarning(f"jetpeg {line}"))
