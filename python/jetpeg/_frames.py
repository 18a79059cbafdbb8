"""Camera streams."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Literal

from . import _native
from ._errors import ImageWarning, report, warn_caller
from ._names import choose, whole

Piece = bytes | bytearray | memoryview
Stream = str | os.PathLike[str] | Piece | BinaryIO | Iterable[Piece]

_PIECE_BYTES = 1 << 18


def _pieces_of(stream: Any) -> Iterator[Piece]:  # noqa: ANN401
    if isinstance(stream, str | os.PathLike):
        with Path(stream).open("rb") as file:
            yield from _pieces_of(file)
    elif isinstance(stream, bytes | bytearray | memoryview):
        view = memoryview(stream).cast("B")
        yield from (view[at : at + _PIECE_BYTES] for at in range(0, len(view), _PIECE_BYTES))
    elif hasattr(stream, "read"):
        # A buffered file's `read` would wait for a whole piece.
        read = getattr(stream, "read1", stream.read)
        yield from iter(lambda: read(_PIECE_BYTES), b"")
    else:
        yield from filter(len, stream)


def _split(stream: Stream, splitter: object) -> Iterator[tuple[int, int, str, bytes | None]]:
    for piece in _pieces_of(stream):
        yield from _native.split(splitter, piece)
    yield from _native.split(splitter, b"")


def _sound_frames(stream: Stream, splitter: object, skips: int) -> Iterator[bytes]:
    for index, status, reason, frame in _split(stream, splitter):
        if status:
            for lost in report([(0, status, reason)], (), "return" if skips else "raise", index):
                warn_caller(ImageWarning(index, None, f"skipped: {reason}", lost.kind))
        if frame is not None:
            yield frame


def frames(
    stream: Stream, /, *, errors: Literal["skip", "raise"] = "skip", max_bytes: int = 64 << 20
) -> Iterator[bytes]:
    """Yields each JPEG file of a stream, bare or multipart MJPEG, as soon as it has arrived.

    `stream` is a path, a binary file or pipe, bytes, or any iterable of pieces. A frame that was
    cut short comes with a warning. One that has no start, or is over `max_bytes`, is skipped with
    a warning, or raises an ImageError.
    """
    splitter = _native.open_splitter(whole("max_bytes", max_bytes, 1, 1 << 62))
    return _sound_frames(stream, splitter, choose("errors", errors, ("raise", "skip")))
