"""ICC profiles, made from the published numbers of their colour spaces."""

import itertools
import struct

import numpy as np

D50 = (0.9642, 1.0, 0.8249)


def fixed(*numbers):
    return struct.pack(f">{len(numbers)}i", *(round(number * 65536) for number in numbers))


def profile_of(kind, space, connection, tags):
    tags = {b"wtpt": b"XYZ \0\0\0\0" + fixed(*D50), **tags}
    table, data, start = b"", b"", 132 + 12 * len(tags)
    for name, body in tags.items():
        table += name + struct.pack(">2I", start + len(data), len(body))
        data += body + bytes(-len(body) % 4)
    head = struct.pack(">2I", start + len(data), 0) + b"\2\x40\0\0" + kind + space + connection
    head += bytes(12) + b"acsp" + bytes(28) + fixed(*D50)
    return head.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + data


def power(gamma):
    return b"para" + bytes(8) + fixed(gamma)


def rgb_profile(curve, *primaries):
    tags = {name + b"TRC": curve for name in (b"r", b"g", b"b")}
    for name, primary in zip((b"r", b"g", b"b"), primaries, strict=True):
        tags[name + b"XYZ"] = b"XYZ \0\0\0\0" + fixed(*primary)
    return profile_of(b"mntr", b"RGB ", b"XYZ ", tags)


def ink_profile():
    """Each ink moves white towards its own colour in Lab, and the inks darken each other."""
    inks = np.array([[-45, -37, -50], [-52, 74, -3], [-11, -5, 93], [-84, 0, 0]])
    cover = np.array(list(itertools.product(np.linspace(0, 1, 5) ** 0.8, repeat=4)))
    lightness = 255 * np.prod(1 + cover * inks[:, 0] / 100, axis=1, keepdims=True)
    tints = 128 + cover @ inks[:, 1:] * (1 - cover[:, 3:]) * 0.8
    grid, line = np.hstack([lightness, tints]).round().astype("u1").tobytes(), bytes(range(256))
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 5, 0]) + fixed(*np.eye(3).flat)
    return profile_of(b"prtr", b"CMYK", b"Lab ", {b"A2B0": table + line * 4 + grid + line * 3})


SRGB_CURVE = b"para\0\0\0\0\0\3\0\0" + fixed(2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
DISPLAY_P3 = rgb_profile(
    SRGB_CURVE, (0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)
)
ADOBE_RGB = rgb_profile(
    power(563 / 256), (0.6097, 0.3111, 0.0195), (0.2053, 0.6257, 0.0609), (0.1492, 0.0632, 0.7446)
)
SRGB = rgb_profile(
    SRGB_CURVE, (0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141)
)
GRAY = profile_of(b"mntr", b"GRAY", b"XYZ ", {b"kTRC": power(1.8)})
INKS = ink_profile()
