"""Launching on an AMD GPU, through HIP's module API."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_int
from functools import partial

from hipc.binary import Binary
from hipc.runtime.device_arrays import ROCM
from hipc.runtime.drivers import HipDriver
from hipc.runtime.gpu import GpuDevice


class RocmDevice(GpuDevice):
    """On the calling thread's current GPU."""

    end_of_extra = 3

    def __init__(self, binary: Binary) -> None:
        driver = HipDriver()
        device = driver.get("current_device", result=c_int)
        self.memory = (ROCM, device)
        self.shared_limit = binary.configuration.target.static_shared_limit
        super().__init__(binary, driver, partial(_current, driver, device))


@contextmanager
def _current(driver: HipDriver, device: int) -> Iterator[None]:
    previous = driver.get("current_device", result=c_int)
    driver.call("select_device", device)
    try:
        yield
    finally:
        driver.call("select_device", previous)
