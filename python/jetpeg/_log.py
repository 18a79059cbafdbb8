"""Passes the library's log lines to the logger "jetpeg"."""

import logging

from . import _native

_LEVELS = (logging.INFO, logging.WARNING)

_logger = logging.getLogger("jetpeg")
_logger.addHandler(logging.NullHandler())


def deliver_log() -> None:
    """Runs the application's handlers, so the caller must hold none of the package's locks."""
    for level, line in _native.take_log():
        _logger.log(_LEVELS[level], line)
