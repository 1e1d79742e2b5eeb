import pytest

from tests import devices


def on_devices(*names):
    """The PTX interpreter has no matrix instructions, so on NVIDIA's side only a real GPU runs these tests."""
    return pytest.mark.parametrize("device", devices.parameters(lambda each: each.name in (*names, "cuda", "rocm")))
