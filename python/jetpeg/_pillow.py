"""Pillow's images as sources, and the formats that only Pillow reads."""

import io
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from . import _native
from ._call import asarray
from ._devices import host_threads, max_pixels
from ._errors import DAMAGED, LIMIT, WARNING
from ._sources import NEVER_PILLOWS, Picture, Reader, refusal, start_of, usual_name

Result = TypeVar("Result")

# EPS starts Ghostscript, and IPTC opens what it wraps as any format. The rest are stubs, which do
# whatever has been registered for them.
_UNSAFE = frozenset({"EPS", "IPTC", "BUFR", "GRIB", "HDF5", "WMF"})
# Nothing is known of what other packages' plug-ins do, except those for these formats.
_FROM_OTHERS = frozenset({"HEIF", "AVIF", "JXL"})

_ORIENTATION_TAG = 0x0112
_TOO_LARGE = (Image.DecompressionBombError, Image.DecompressionBombWarning)


def safe_formats() -> dict[str, str]:
    """Gives Pillow's name for each of ours."""
    Image.init()
    return {
        usual_name(name): name
        for name, (opener, _) in Image.OPEN.items()
        if name not in _UNSAFE
        and usual_name(name) not in NEVER_PILLOWS
        and (opener.__module__.startswith("PIL.") or name in _FROM_OTHERS)
    }


def _in_16_bits(samples: NDArray[Any]) -> NDArray[np.uint16]:
    """Floats run from 0 to 1 and integers to 65,535, unless the picture goes beyond that."""
    peak = 1 if samples.dtype.kind == "f" else 65535
    values = np.nan_to_num(samples.astype(np.float32), posinf=peak, neginf=0).astype(np.float64)
    low, high = values.min(initial=0), values.max(initial=peak)
    scaled: NDArray[np.uint16] = np.rint((values - low) * (65535 / (high - low))).astype(np.uint16)
    return scaled


def has_alpha(image: Image.Image) -> bool:
    return image.mode[-1] in "Aa" or "transparency" in image.info


def _samples_of(image: Image.Image) -> NDArray[Any]:
    if image.mode.startswith("I;16"):
        return np.asarray(image).astype(np.uint16)
    if image.mode in ("I", "F"):
        return _in_16_bits(np.asarray(image))
    if image.mode == "La":
        image = image.convert("LA")
    mode = "RGBA" if has_alpha(image) else "L" if image.mode in ("1", "L") else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _in_srgb(image: Image.Image, samples: NDArray[Any], profile: bytes) -> NDArray[Any]:
    from PIL import ImageCms

    own, srgb = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
    if samples.dtype != np.uint8:
        image = Image.fromarray(np.rint(samples / 257).astype(np.uint8))
    mode = {"CMYK": "CMYK", "GRAY": "L"}.get(own.profile.xcolor_space.strip(), "RGB")
    converted = np.asarray(
        ImageCms.profileToProfile(image.convert(mode), own, srgb, outputMode="RGB")
    )
    return np.dstack([converted, samples[..., 3]]) if samples.shape[2:] == (4,) else converted


def orientation_of(image: Image.Image) -> int:
    try:
        stated = image.getexif().get(_ORIENTATION_TAG, 1)
    except Exception:  # malformed metadata costs only itself
        return 1
    return int(stated) if stated in range(1, 9) else 1


def _refusal_for(error: Exception, name: str | None) -> Picture:
    if isinstance(error, _TOO_LARGE):
        return refusal(LIMIT, f"the image is over Pillow's limit: {error}")
    return refusal(DAMAGED, f"Pillow cannot read the {name or 'given'} image: {error}")


def _warned(picture: Picture, problem: str, reader: Reader) -> Picture:
    if not problem:
        return picture
    if reader.strict:
        return refusal(DAMAGED, problem)
    return picture._replace(status=WARNING, message=problem)


def picture_of(image: Image.Image, reader: Reader) -> Picture:
    if image.width * image.height > (limit := max_pixels()):
        return refusal(
            LIMIT, f"the image is {image.width}x{image.height}; the limit is {limit} pixels"
        )
    try:
        image.load()
        samples = _samples_of(image)
    except MemoryError:
        raise
    except Exception as error:  # plug-ins raise all kinds
        return _refusal_for(error, image.format)
    if not samples.size:
        return refusal(DAMAGED, "the image has no pixels")
    problem = ""
    if reader.color and (profile := image.info.get("icc_profile")):
        try:
            samples = _in_srgb(image, samples, profile)
        except Exception:
            problem = "the colour profile is broken, so the colours stay as they are"
    orientation = orientation_of(image) if reader.orient else 0
    return _warned(Picture(asarray(samples, layout="hwc"), orientation), problem, reader)


def _accepts(name: str, start: bytes) -> bool:
    recognizes = Image.OPEN[name][1]
    try:
        return bool(recognizes and recognizes(start) is True)
    except Exception:  # a start that is too short for it
        return False


def with_opened(
    file: Any,  # noqa: ANN401
    reader: Reader,
    use: Callable[[Image.Image], Result],
) -> Result | Picture | None:
    """Gives None for a file of none of the reader's formats."""
    wanted = [own for name, own in safe_formats().items() if name in (reader.names or (name,))]
    if not (start := start_of(file)) or 0 <= _native.identify(start) < len(NEVER_PILLOWS):
        return None
    try:
        source = os.fspath(file) if isinstance(file, str | os.PathLike) else io.BytesIO(file)
        with Image.open(source, formats=wanted) as image:
            return use(image)
    except MemoryError:
        raise
    except Exception as error:
        name = next((name for name in wanted if _accepts(name, start)), None)
        cause = (
            OSError("its header is damaged") if isinstance(error, UnidentifiedImageError) else error
        )
        return _refusal_for(cause, name) if name or isinstance(error, _TOO_LARGE) else None


def _has_more(image: Image.Image) -> bool:
    try:
        return image.format != "PSD" and getattr(image, "is_animated", False)  # PSD's are layers
    except Exception:
        return True


def read_all(files: Sequence[Any], reader: Reader) -> list[Picture | None]:
    def first_picture(image: Image.Image) -> Picture:
        picture = picture_of(image, reader)
        if picture.pixels is None or not _has_more(image):
            return picture
        message = f"only the first of the {image.format} file's pictures is read"
        return _warned(picture, message, reader)

    def read(file: object) -> Picture | None:
        return with_opened(file, reader, first_picture)

    if len(files) < 2:
        return list(map(read, files))
    with ThreadPoolExecutor(host_threads(), "jetpeg") as threads:
        return list(threads.map(read, files))
