from dataclasses import replace

import pytest

from tests import devices

GFX1200 = replace(devices.DEVICES["gfx1100"], name="gfx1200", arch="gfx1200")


def on_devices(*names):
    """The PTX interpreter has no matrix instructions, so on NVIDIA's side only a real GPU runs these tests."""
    chosen = devices.parameters(lambda device: device.name in (*names, "cuda", "rocm"))
    if "gfx1200" in names:
        chosen.append(pytest.param(GFX1200, id="gfx1200"))
    return pytest.mark.parametrize("device", chosen)
