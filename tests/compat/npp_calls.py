"""Calls NPP's interface through ctypes, and makes seeded random calls.

A call is a function's name, without `nppi` and `_Ctx`, and its arguments. A string among those
names an array in device memory; "dst" is the one that comes back.
"""

import ctypes as c
from dataclasses import dataclass

import numpy as np

NEAREST, LINEAR, CUBIC, SUPER, LANCZOS = 1, 2, 4, 8, 16
LESS, GREATER = 0, 4
TYPES = {"8u": np.uint8, "16u": np.uint16, "32f": np.float32}


def structure(*types):
    fields = [(f"f{i}", kind) for i, kind in enumerate(types)]
    return type("Structure", (c.Structure,), {"_fields_": fields})


Size, Rect = structure(*[c.c_int] * 2), structure(*[c.c_int] * 4)
Context = structure(c.c_void_p, *[c.c_int] * 4, c.c_size_t, *[c.c_int] * 4)


@dataclass
class Call:
    function: str
    arguments: list
    arrays: dict


def as_c(value, addresses):
    if isinstance(value, str):
        return c.c_void_p(addresses[value])
    if isinstance(value, tuple):
        return (Size if len(value) == 2 else Rect)(*value)
    if isinstance(value, np.ndarray):
        return value.ctypes
    if isinstance(value, np.float32):
        return c.c_float(value)
    if isinstance(value, np.integer):
        return int(value)
    return c.c_double(value) if isinstance(value, float) else value


class Npp:
    """`libraries` are searched in order. Memory comes from the first."""

    def __init__(self, libraries, on_cuda):
        self.libraries = [c.CDLL(str(path)) for path in libraries]
        self.copy = c.memmove
        if on_cuda:
            driver, primary = c.CDLL("libcuda.so.1"), c.c_void_p()
            assert not driver.cuInit(0)
            assert not driver.cuDevicePrimaryCtxRetain(c.byref(primary), 0)
            assert not driver.cuCtxSetCurrent(primary)
            self.copy = driver.cuMemcpy
            self.copy.argtypes = [c.c_void_p, c.c_void_p, c.c_size_t]
        self.context = Context()
        assert self.find("nppGetStreamContext")(c.byref(self.context)) == 0
        self.find("nppiMalloc_8u_C1").restype = c.c_void_p

    def find(self, name):
        return next(getattr(each, name) for each in self.libraries if hasattr(each, name))

    def run(self, call, plain=False):
        """Returns the status and the destination. A callable array is made from the addresses."""
        addresses = {}
        for name, given in call.arrays.items():
            array = np.ascontiguousarray(given(addresses) if callable(given) else given)
            addresses[name] = self.find("nppiMalloc_8u_C1")(array.nbytes, 1, c.byref(c.c_int()))
            self.copy(addresses[name], array.ctypes.data, array.nbytes)
        arguments = [as_c(value, addresses) for value in call.arguments]
        if plain:
            status = self.find(f"nppi{call.function}")(*arguments)
        else:
            status = self.find(f"nppi{call.function}_Ctx")(*arguments, self.context)
        result = np.empty_like(call.arrays["dst"])
        self.copy(result.ctypes.data, addresses["dst"], result.nbytes)
        for address in addresses.values():
            self.find("nppiFree")(c.c_void_p(address))
        return status, result


class Maker:
    """Random calls of one layout. Samples run to 255 in every type, so one level means the same."""

    def __init__(self, seed, kind, channels, width_unit=1):
        self.rng, self.width_unit = np.random.default_rng(seed), width_unit
        self.type, self.channels, self.layout = TYPES[kind], channels, f"{kind}_C{channels}"
        self.size, self.to_size = self.random_size(), self.random_size()
        self.roi, self.to_roi = self.random_roi(self.size), self.random_roi(self.to_size)
        source = self.rng.integers(0, 256, (*self.size[::-1], channels)).astype(self.type)
        self.arrays = {"src": source, "dst": self.blank(self.to_size)}
        self.step = source.strides[0]

    def random_size(self):
        width, height = self.rng.integers(6, 48, 2).tolist()
        return width + -width % self.width_unit, height

    def random_roi(self, size):
        if self.rng.random() < 0.4:
            return (0, 0, *size)
        x, y, right, bottom = (int(self.rng.integers(0, side // 3 + 1)) for side in size * 2)
        return (x, y, size[0] - x - right, size[1] - y - bottom)

    def blank(self, size):
        return np.full((size[1], size[0], self.channels), 77, self.type)

    def source(self):
        return ["src", self.size, self.step, self.roi]

    def destination(self):
        return ["dst", self.arrays["dst"].strides[0]]

    def call(self, family, *arguments, form="R"):
        return Call(f"{family}_{self.layout}{form}", list(arguments), self.arrays)

    def shrink_if(self, wanted):
        if wanted:
            sides = (int(self.rng.integers(1, side)) for side in self.roi[2:])
            self.to_roi = (*self.to_roi[:2], *sides)
            self.to_size = (48, 48)
            self.arrays["dst"] = self.blank(self.to_size)

    def resize(self, mode):
        self.shrink_if(mode == SUPER)
        source = ["src", self.step, self.size, self.roi]
        return self.call("Resize", *source, *self.destination(), self.to_size, self.to_roi, mode)

    def batch(self, mode, advanced=False):
        """Two copies of one resize, into the halves of "dst"."""
        self.shrink_if(mode == SUPER)
        self.arrays["dst"] = both = np.stack([self.arrays["dst"]] * 2)
        half, step = both.strides[:2]
        if not advanced:
            self.arrays["list"] = lambda at: np.array(
                [(at["src"], self.step, at["dst"] + i * half, step) for i in (0, 1)], np.uint64
            )
            shapes = self.size, self.roi, self.to_size, self.to_roi
            return self.call("ResizeBatch", *shapes, mode, "list", 2)
        entry = np.dtype("u8,i4,i4,i4", align=True)
        self.arrays["from"] = lambda at: np.array([(at["src"], self.step, *self.size)] * 2, entry)
        self.arrays["to"] = lambda at: np.array(
            [(at["dst"] + i * half, step, *self.to_size) for i in (0, 1)], entry
        )
        self.arrays["rois"] = np.array([self.roi + self.to_roi] * 2, np.int32)
        lists = "from", "to", "rois"
        return self.call("ResizeBatch", *self.to_size, *lists, 2, mode, form="R_Advanced")

    def advanced_batch(self, mode):
        return self.batch(mode, advanced=True)

    def sqr_pixel(self, mode):
        factors = self.rng.uniform(0.2, 0.99 if mode == SUPER else 2.5, 2).tolist()
        shifts = self.rng.uniform(-4, 4, 2).tolist()
        target = [*self.destination(), self.to_roi]
        return self.call("ResizeSqrPixel", *self.source(), *target, *factors, *shifts, mode)

    def remap(self, mode):
        for name, side in zip("xy", self.size, strict=True):
            self.arrays[name] = self.rng.uniform(-2, side + 1, self.to_size[::-1]).astype("f4")
        maps = "x", 4 * self.to_size[0], "y", 4 * self.to_size[0]
        return self.call("Remap", *self.source(), *maps, *self.destination(), self.to_size, mode)

    def shift_to_centre(self, matrix):
        centres = [np.add(roi[:2], np.divide(roi[2:], 2)) for roi in (self.roi, self.to_roi)]
        return centres[1] - matrix @ centres[0] + self.rng.uniform(-1, 1, 2)

    def rotate(self, mode):
        degrees = self.rng.uniform(-180, 180)
        shift = self.shift_to_centre(rotation(degrees)).tolist()
        target = [*self.destination(), self.to_roi]
        return self.call("Rotate", *self.source(), *target, degrees, *shift, mode)

    def warp_affine(self, mode):
        linear = rotation(self.rng.uniform(-180, 180)) * self.rng.uniform(0.5, 2, 2)
        matrix = np.column_stack([linear, self.shift_to_centre(linear)])
        target = [*self.destination(), self.to_roi]
        return self.call("WarpAffine", *self.source(), *target, matrix, mode)

    def pixelwise(self, family, in_place, *arguments):
        size = tuple(side // 2 * 2 for side in self.roi[2:])
        self.arrays["dst"] = self.arrays["src"] if in_place else self.blank(self.size)
        images = ([] if in_place else ["src", self.step]) + self.destination()
        return self.call(family, *images, size, *arguments, form="IR" if in_place else "R")

    def mirror(self, variant):
        return self.pixelwise("Mirror", variant // 3, variant % 3)

    def threshold(self, variant):
        family, count, comparison = THRESHOLDS[variant // 2]
        levels = np.sort(self.rng.integers(0, 256, (4, 3)), axis=0).astype(self.type)
        levels = [row[0] if self.channels == 1 else row for row in levels[[1, 0, 2, 3]]]
        self.layout = self.layout.replace("C4", "AC4")
        in_place = variant % 2 or self.channels == 4
        return self.pixelwise(f"Threshold{family}", in_place, *levels[:count], *comparison)


def rotation(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


THRESHOLDS = [
    *(
        (family, count, [way])
        for family, count in (("", 1), ("_Val", 2))
        for way in (LESS, GREATER)
    ),
    ("_LTVal", 2, []),
    ("_GTVal", 2, []),
    ("_LTValGTVal", 4, []),
]

VARIANTS = {
    "resize": (NEAREST, LINEAR, CUBIC, SUPER, LANCZOS),
    "batch": (NEAREST, LINEAR, CUBIC, SUPER),
    "advanced_batch": (NEAREST, LINEAR, CUBIC, SUPER),
    "sqr_pixel": (NEAREST, LINEAR, CUBIC, SUPER, LANCZOS),
    "remap": (NEAREST, LINEAR, CUBIC, LANCZOS),
    "rotate": (NEAREST, LINEAR, CUBIC),
    "warp_affine": (NEAREST, LINEAR, CUBIC),
    "mirror": range(6),
    "threshold": range(2 * len(THRESHOLDS)),
}


def random_calls(family, rounds=1, width_unit=1):
    """Yields a maker, a variant and its call, for every layout and variant of the family."""
    for turn in range(rounds):
        for variant in VARIANTS[family]:
            for number, kind in enumerate(TYPES):
                for channels in (1, 3, 4):
                    maker = Maker([turn, variant, number, channels], kind, channels, width_unit)
                    yield maker, variant, getattr(maker, family)(variant)
