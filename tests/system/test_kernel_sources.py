"""Rules of the kernels that only a GPU would otherwise enforce."""

import re
from pathlib import Path

KERNELS = Path(__file__).parents[2] / "src" / "kernels"
AWAITS = "await_earlier_kernel()", "THIS_JOB(", "resize_tile("


def test_every_kernel_awaits_the_one_before():
    """Without that call it races with its predecessor, but only on Hopper and later."""
    sources = "\n".join(path.read_text() for path in sorted(KERNELS.rglob("*.cl")))
    bodies = re.findall(r"(?ms)^ *((?:JOB_)?KERNEL\(.*?)^ {0,4}}", sources)
    assert len(bodies) > 40
    assert [body for body in bodies if not any(call in body for call in AWAITS)] == []
