"""NPP's conventions in NumPy, as docs/layers.md states them. Each function takes a Maker that
has made its call, and returns the destination."""

import numpy as np
from npp_calls import CUBIC, GREATER, LANCZOS, LESS, LINEAR, NEAREST, SUPER, THRESHOLDS, rotation

TIE = 1e-7


def lagrange(x):
    x = abs(x)
    return np.where(x < 1, (x * x - 1) * (x - 2) / 2, (x < 2) * (1 - x) * (x - 2) * (x - 3) / 6)


KERNELS = {
    NEAREST: lambda x: 1.0 * ((x > TIE - 0.5) & (x <= TIE + 0.5)),
    LINEAR: lambda x: np.maximum(1 - abs(x), 0),
    CUBIC: lagrange,
    LANCZOS: lambda x: (abs(x) < 3) * np.sinc(x) * np.sinc(x / 3),
}


def sample(image, x, y, mode):
    def taps(position, size):
        indices = np.floor(position)[..., None] + np.arange(-2, 4)
        weights = KERNELS[mode](indices - position[..., None])
        return indices.clip(0, size - 1).astype(int), weights / weights.sum(-1, keepdims=True)

    (columns, across), (rows, down) = taps(x, image.shape[1]), taps(y, image.shape[0])
    patches = image[rows[..., :, None], columns[..., None, :]]
    return np.einsum("hwi,hwj,hwijc->hwc", down, across, patches)


def average(image, x_edges, y_edges):
    def shares(edges, size):
        covered = (edges[:, None] - np.arange(size)).clip(0, 1)
        return np.diff(covered, axis=0) / np.diff(edges)[:, None]

    down, across = shares(y_edges, image.shape[0]), shares(x_edges, image.shape[1])
    return np.einsum("ay,bx,yxc->abc", down, across, image, optimize=True)


def region(image, roi):
    return image[roi[1] : roi[1] + roi[3], roi[0] : roi[0] + roi[2]]


def grid(maker):
    return np.meshgrid(*(np.arange(side, dtype=float) for side in maker.to_size))


def written(maker, values, mask, roi):
    if maker.type != np.float32:
        values = np.floor(values + 0.5).clip(0, np.iinfo(maker.type).max)
    result = maker.blank(maker.to_size)
    region(result, roi)[...] = region(np.where(mask[..., None], values, result), roi)
    return result


def resize(maker, mode, call):
    roi, to, source = maker.roi, maker.to_roi, maker.arrays["src"]
    ratios = roi[2] / to[2], roi[3] / to[3]
    if mode == SUPER:
        edges = ((np.arange(maker.to_size[i] + 1) - to[i]) * ratios[i] for i in (0, 1))
        values = average(region(source, roi), *edges)
    elif "Batch" in call.function:
        at = ((grid(maker)[i] - to[i]) * ratios[i] - 0.25 + roi[i] for i in (0, 1))
        values = sample(source, *at, mode)
    else:
        at = ((grid(maker)[i] - to[i]) * ratios[i] - 0.25 * (ratios[i] < 1) for i in (0, 1))
        values = sample(source[roi[1] :, roi[0] :], *at, mode)
    return written(maker, values, np.ones(values.shape[:2], bool), to)


def batch(maker, mode, call):
    return np.stack([resize(maker, mode, call)] * 2)


advanced_batch = batch


def sqr_pixel(maker, mode, call):
    roi, source = maker.roi, maker.arrays["src"]
    factors, shifts = call.arguments[7:9], call.arguments[9:11]
    x, y = ((grid(maker)[i] - shifts[i]) / factors[i] for i in (0, 1))
    if mode == SUPER:
        edges = ((np.arange(maker.to_size[i] + 1) - shifts[i]) / factors[i] for i in (0, 1))
        values = average(source[: roi[1] + roi[3], : roi[0] + roi[2]], *edges)
    else:
        x, y = x + 0.5 / factors[0] - 0.5, y + 0.5 / factors[1] - 0.5
        values = sample(source, x, y, mode)
    mask = True
    for i, position in enumerate((x - roi[0], y - roi[1])):
        before = 0.75 if roi[2 + i] < maker.to_roi[2 + i] else 0.5
        mask &= (position >= -before) & (position < roi[2 + i])
    return written(maker, values, mask, maker.to_roi)


def gather(maker, x, y, mode, before, beyond, to_roi):
    left, top, width, height = maker.roi
    mask = (x >= left - before) & (x < left + width - 1 + beyond)
    mask &= (y >= top - before) & (y < top + height - 1 + beyond)
    values = sample(maker.arrays["src"], np.maximum(x, left), np.maximum(y, top), mode)
    return written(maker, values, mask, to_roi)


def remap(maker, mode, _):
    x, y = (maker.arrays[name].astype(float) for name in "xy")
    return gather(maker, x, y, mode, 0.5, 1, (0, 0, *maker.to_size))


def affine(maker, mode, before, linear, shift):
    x, y = np.einsum("ij,jhw->ihw", np.linalg.inv(linear), grid(maker) - shift[:, None, None])
    return gather(maker, x, y, mode, before, 0, maker.to_roi)


def rotate(maker, mode, call):
    return affine(maker, mode, 0.5, rotation(call.arguments[7]), np.array(call.arguments[8:10]))


def warp_affine(maker, mode, call):
    return affine(maker, mode, 0, call.arguments[7][:, :2], call.arguments[7][:, 2])


def pixelwise(maker, call, change):
    """`change` gets the source's pixels and the arguments after the size."""
    at = 2 if call.function.endswith("IR") else 4
    roi, result = (0, 0, *call.arguments[at]), maker.arrays["dst"].copy()
    region(result, roi)[...] = change(region(maker.arrays["src"], roi), *call.arguments[at + 1 :])
    return result


def mirror(maker, _, call):
    return pixelwise(maker, call, lambda pixels, axis: np.flip(pixels, (0, 1, (0, 1))[axis]))


def threshold(maker, variant, call):
    family, count, comparison = THRESHOLDS[variant // 2]

    def change(pixels, *levels):
        colours, result = pixels[..., :3], pixels.copy()
        less = comparison == [LESS] or "LT" in family
        greater = comparison == [GREATER] or "GT" in family
        if less:
            result[..., :3] = np.where(colours < levels[0], levels[min(count, 2) - 1], colours)
        if greater:
            high = levels[max(count - 2, 0)]
            result[..., :3] = np.where(colours > high, levels[count - 1], result[..., :3])
        return result

    return pixelwise(maker, call, change)
