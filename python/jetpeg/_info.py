"""Reading headers."""

from dataclasses import dataclass
from typing import Any

from . import _native
from ._devices import context_for
from ._errors import NOT_JPEG, Problem, check_errors, with_errors
from ._items import Source, one_or_many
from ._names import CODECS, COLOR_SPACES, METADATA, PROCESSES, Errors
from ._sources import Formats, Reader, pillow, reader_for, usual_name

_FIRST_TRANSPOSING = 5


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
    format: str | None = "jpeg"  # None for a picture that is decoded already
    alpha: bool = False

    @property
    def upright_width(self) -> int:
        return self.height if self.orientation >= _FIRST_TRANSPOSING else self.width

    @property
    def upright_height(self) -> int:
        return self.width if self.orientation >= _FIRST_TRANSPOSING else self.height


def _make_info(fields: Any) -> Info:  # noqa: ANN401
    width, height, orientation, components, precision, process, arithmetic, color = fields[:8]
    across, down, restart_interval, kinds, codec, alpha = fields[8:]
    sampling = tuple(zip(across, down, strict=True))[:components]
    metadata = frozenset(name for bit, name in enumerate(METADATA) if kinds >> bit & 1)
    coding = "other" if codec else "arithmetic" if arithmetic else "huffman"
    return Info(
        width,
        height,
        orientation,
        components,
        precision,
        PROCESSES[process],
        coding,
        COLOR_SPACES[color],
        sampling,
        restart_interval,
        metadata,
        CODECS[codec] if codec >= 0 else None,
        bool(alpha),
    )


def _ask_pillow(source: Source, reader: Reader) -> Any:  # noqa: ANN401
    """Gives an Info, a refusal or None."""
    if not (module := pillow()):
        return None

    def describe(image: Any) -> Info:  # noqa: ANN401
        is_gray, alpha = image.mode[0] in "1LIF" and image.mode != "LAB", module.has_alpha(image)
        components = 4 if image.mode == "CMYK" else (1 if is_gray else 3) + alpha
        keys = {"exif": "exif", "icc_profile": "icc", "xmp": "xmp", "comment": "comment"}
        return Info(
            width=image.width,
            height=image.height,
            # Pillow gives a TIFF file's size and pixels upright.
            orientation=1 if image.format == "TIFF" else module.orientation_of(image),
            components=components,
            precision=16 if image.mode[0] in "IF" else 8,
            process="other",
            coding="other",
            color_space="cmyk" if image.mode == "CMYK" else "gray" if is_gray else "rgb",
            sampling_factors=((1, 1),) * components,
            restart_interval=0,
            metadata=frozenset(kind for key, kind in keys.items() if image.info.get(key)),
            format=usual_name(image.format),
            alpha=alpha,
        )

    return module.with_opened(source, reader, describe)


@one_or_many
def info(
    sources: tuple[Source, ...], /, *, formats: Formats = None, errors: Errors = "raise"
) -> list[Info]:
    """Reads the headers of one file or several. Touches no driver."""
    check_errors(errors)
    reader = reader_for(formats, None, orient=True, strict=False)
    headers, problems = _native.Request(context_for("cpu").stream(), sources, reader).headers()
    found = [fields and _make_info(fields) for fields in headers]
    left: list[Problem] = []
    for index, status, reason in problems:
        answer = _ask_pillow(sources[index], reader) if status == NOT_JPEG else None
        if isinstance(answer, Info):
            found[index] = answer
        else:
            left.append(
                (index, answer.status, answer.message) if answer else (index, status, reason)
            )
    return with_errors(found, left, sources, errors)
