"""Builds PNG chunks, JPEG segments and HEIF files that Pillow does not write."""

import struct
import subprocess
import zlib
from pathlib import Path

AFTER_PNG_HEADER = 33


def chunk(name, body=b""):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def png_of(width, height, depth, color_type, interlace, rows):
    header = struct.pack(">2I5B", width, height, depth, color_type, 0, 0, interlace)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND")
    return b"\x89PNG\r\n\x1a\n" + chunks


def with_chunks(png, *chunks):
    return png[:AFTER_PNG_HEADER] + b"".join(chunks) + png[AFTER_PNG_HEADER:]


def segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def with_segments(jpeg, *segments):
    return jpeg[:2] + b"".join(segments) + jpeg[2:]


def xmp_of(attributes, elements=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:tiff="http://ns.adobe.com/tiff/1.0/" '
        'xmlns:exif="http://ns.adobe.com/exif/1.0/" '
        'xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" '
        f"{attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def heif_of(data, extension, *flags):
    """Takes a PNG or JPEG file, and gives libheif's own encoding of it."""
    source = Path("source.png" if data.startswith(b"\x89PNG") else "source.jpg")
    source.write_bytes(data)
    target = source.with_suffix(f".{extension}")
    codec = ["--avif"] if extension == "avif" else []
    subprocess.run(
        ["heif-enc", *codec, *flags, source, "-o", target], check=True, capture_output=True
    )
    return target.read_bytes()
