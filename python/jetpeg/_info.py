"""Reading headers."""

from dataclasses import dataclass
from typing import Any

from . import _native
from ._devices import context_for
from ._errors import check_errors, with_errors
from ._items import Source, one_or_many
from ._names import COLOR_SPACES, METADATA, PROCESSES, Errors


@dataclass(frozen=True)
class Info:
    """What a file's headers say. The size is as stored: orientations 5 to 8 swap its sides."""

    width: int
    height: int
    orientation: int
    components: int
    precision: int
    process: str
    coding: str
    color_space: str
    sampling_factors: tuple[tuple[int, int], ...]
    restart_interval: int
    metadata: frozenset[str]


def _make_info(fields: Any) -> Info:  # noqa: ANN401
    width, height, orientation, components, precision, process, arithmetic, color = fields[:8]
    across, down, restart_interval, kinds = fields[8:]
    sampling = tuple(zip(across, down, strict=True))[:components]
    metadata = frozenset(name for bit, name in enumerate(METADATA) if kinds >> bit & 1)
    words = (PROCESSES[process], "arithmetic" if arithmetic else "huffman", COLOR_SPACES[color])
    return Info(
        width,
        height,
        orientation,
        components,
        precision,
        *words,
        sampling,
        restart_interval,
        metadata,
    )


@one_or_many
def info(sources: tuple[Source, ...], /, *, errors: Errors = "raise") -> list[Info]:
    """Reads the headers of one JPEG file or several. Touches no driver."""
    check_errors(errors)
    headers, problems = _native.Request(context_for("cpu").stream(), sources).headers()
    found = [fields and _make_info(fields) for fields in headers]
    return with_errors(found, problems, sources, errors)
