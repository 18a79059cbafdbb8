"""libjetpeg_npp gives NPP's pixels and statuses."""

import ctypes as c
import json
import os

import npp_model
import numpy as np
import pytest
from npp_calls import (
    CUBIC,
    GREATER,
    LANCZOS,
    LINEAR,
    SUPER,
    VARIANTS,
    Call,
    Maker,
    Npp,
    Rect,
    random_calls,
)

ROUNDS = int(os.environ.get("JETPEG_TEST_ROUNDS", "1"))
SUCCESS = 0


def assert_within_a_level(actual, expected, call):
    np.testing.assert_allclose(actual.astype(float), expected, 0, 1, err_msg=str(call)[:300])


@pytest.mark.parametrize("family", VARIANTS)
def test_every_form_follows_npps_conventions(npp, family):
    for number, (maker, variant, call) in enumerate(random_calls(family, ROUNDS)):
        status, result = npp.run(call, plain=number % 2)
        assert status == SUCCESS, call.function
        expected = getattr(npp_model, family)(maker, variant, call)
        assert_within_a_level(result, expected, call)
        if family in ("mirror", "threshold"):
            assert (result == expected).all()


def recorded_argument(function, value):
    if isinstance(value, list):
        return tuple(value)
    return np.float32(value) if "Threshold" in function and isinstance(value, float) else value


def test_recorded_calls_give_what_npp_gave(npp):
    path = os.environ.get("JETPEG_NPP_RECORDING") or pytest.skip("JETPEG_NPP_RECORDING is not set")
    archive = np.load(path)
    inputs = {name: archive[name] for name in ("rgb", "xmap", "ymap", "floats")}
    cases = json.loads(str(archive["cases"]))
    assert len(cases) == 80
    for case in cases:
        function, expected = case["function"].removeprefix("nppi"), archive[case["name"]]
        arguments = [recorded_argument(function, value) for value in case["arguments"]]
        if function == "GetRotateBound":
            result, motion = np.zeros((2, 2)), map(c.c_double, arguments[2:])
            status = npp.find("nppiGetRotateBound")(Rect(*arguments[0]), result.ctypes, *motion)
            np.testing.assert_allclose(result, expected)
        else:
            # A second filling tells untouched pixels from those that happen to get the first.
            runs = (inputs | {"dst": np.full_like(expected, fill)} for fill in (77, 78))
            (status, result), (_, other) = (npp.run(Call(function, arguments, a)) for a in runs)
            assert_within_a_level(result, expected, case)
            if result.ndim == 3:
                assert ((result != other).all(2) == (expected == 77).all(2)).all(), case
        assert status == case["status"], case


@pytest.fixture
def nvidias_npp(device, nvidia):
    if not device.startswith("cuda"):
        pytest.skip("NVIDIA's NPP needs a CUDA device")
    return Npp([nvidia(f"libnpp{part}.so") for part in ("c", "isu", "ig", "itc")], True)


@pytest.fixture(params=["npp", "nvidias_npp"])
def either_npp(request, device):
    """NVIDIA's library takes the same test, which shows that the expected status is its own."""
    return request.getfixturevalue(request.param)


# The family, the index of an argument, its value, and the status that NPP 13.0 gives.
REFUSALS = [
    ("resize", 0, None, -8),
    ("resize", 1, 2, -14),
    ("resize", 5, 1001, -108),
    ("resize", 3, (0, 0, 1, 5), -201),
    ("resize", 7, (99, 0, 5, 5), -201),
    ("resize", 8, 3, -22),
    ("batch", 4, 16, -22),
    ("batch", 6, 1, -5),
    ("advanced_batch", 4, None, -8),
    ("sqr_pixel", 3, (0, 0, 1, 5), -57),
    ("sqr_pixel", 3, (99, 0, 5, 5), 29),
    ("sqr_pixel", 6, (-3, 0, 5, 5), -6),
    ("sqr_pixel", 7, 0.0, -23),
    ("remap", 4, None, -8),
    ("remap", 11, SUPER, -22),
    ("rotate", 8, 500.0, 30),
    ("rotate", 10, 16, -22),
    ("warp_affine", 3, (99, 0, 5, 5), -1020),
    ("warp_affine", 7, np.array([1.0, 2, 0, 2, 4, 0]), -56),
    ("mirror", 4, (-1, 2), -6),
    ("mirror", 4, (0, 2), SUCCESS),
    ("mirror", 5, 3, -21),
    ("threshold", 6, 1, -9999),
]


@pytest.mark.parametrize(("family", "index", "value", "status"), REFUSALS)
def test_bad_arguments_get_npps_status_and_write_nothing(either_npp, family, index, value, status):
    # NVIDIA's library has no batches of 16-bit images.
    call = getattr(Maker(0, "32f" if "batch" in family else "16u", 3), family)(LINEAR)
    call.arguments[index] = value
    actual, result = either_npp.run(call)
    assert actual == status
    assert (result == 77).all()


@pytest.mark.parametrize("size", [(3, 4), (4, 3)])
def test_a_mirror_in_place_needs_even_sides(either_npp, size):
    pixels = np.arange(16, dtype=np.uint8).reshape(4, 4)
    status, result = either_npp.run(Call("Mirror_8u_C1IR", ["dst", 4, size, 2], {"dst": pixels}))
    assert status == -6
    assert (result == pixels).all()


@pytest.mark.parametrize("size", [(4, 12), (12, 4)])
def test_supersampling_must_shrink_both_sides(either_npp, size):
    arrays = {"src": np.zeros((8, 8), np.uint8), "dst": np.full((12, 12), 77, np.uint8)}
    arguments = ["src", 8, (8, 8), (0, 0, 8, 8), "dst", 12, size, (0, 0, *size), SUPER]
    status, result = either_npp.run(Call("Resize_8u_C1R", arguments, arrays))
    assert status == -23
    assert (result == 77).all()


def test_rows_are_as_long_as_npps(npp):
    for width, expected in ((2, 512), (512, 1024), (513, 1024)):
        step = c.c_int()
        memory = npp.find("nppiMalloc_8u_C1")(width, 4, c.byref(step))
        npp.find("nppiFree")(c.c_void_p(memory))
        assert step.value == expected
    assert npp.find("nppiMalloc_8u_C1")(0, 4, c.byref(step)) is None


def test_a_step_that_makes_npp_fault_is_fine(npp):
    pixels = np.random.default_rng(0).integers(0, 256, (26, 31), np.uint8)
    arguments = ["dst", 31, (16, 26), 70, 44, GREATER]
    status, result = npp.run(Call("Threshold_Val_8u_C1IR", arguments, {"dst": pixels}))
    assert status == SUCCESS
    assert (result == np.where((pixels > 70) & (np.arange(31) < 16), 44, pixels)).all()


def rows_that_npp_finishes(family, maker, mode):
    """See the differences in docs/layers.md."""
    if family != "sqr_pixel" or mode not in (CUBIC, LANCZOS):
        return slice(None)
    _, top, _, height = maker.to_roi
    return slice(top + max(height - top + 7, 0) // 8 * 8)


@pytest.mark.parametrize("family", VARIANTS)
def test_random_calls_agree_with_nvidias_library(npp, nvidias_npp, family):
    # An odd step can make NPP's thresholds fault, which spoils every later call of the process.
    for maker, variant, call in random_calls(family, ROUNDS, 16 if family == "threshold" else 1):
        if "batch" in family and maker.type == np.uint16:
            continue
        (status, result), (expected_status, expected) = npp.run(call), nvidias_npp.run(call)
        assert status == expected_status, call.function
        rows = rows_that_npp_finishes(family, maker, variant)
        assert_within_a_level(result[rows], expected[rows], call)
