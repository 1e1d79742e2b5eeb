"""Launching on an NVIDIA GPU, through the driver API. The driver compiles the PTX as it loads it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import c_int
from functools import partial

from hipc.binary import Binary
from hipc.runtime import cuda_textures
from hipc.runtime.device_arrays import CUDA
from hipc.runtime.drivers import CudaDriver
from hipc.runtime.gpu import GpuDevice
from hipc.runtime.textures import Image

MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97
MAX_DYNAMIC_SHARED_SIZE_BYTES = 8


class CudaDevice(GpuDevice):
    """On the calling thread's current GPU, or else the first, in the primary context that CuPy and PyTorch use."""

    end_of_extra = 0

    def __init__(self, binary: Binary) -> None:
        driver = CudaDriver()
        device = driver.current_device()
        self.memory = (CUDA, device)
        self.shared_limit = driver.get("device_attribute", MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device, result=c_int)
        self.context = driver.get("primary_context", device)
        super().__init__(binary, driver, partial(_current, driver, self.context))

    def is_current(self) -> bool:
        return self.driver.get("current_context") == self.context

    def allow_shared(self, function: int, shared_mem: int) -> None:
        """A kernel gets more than 48 KiB only if it asks."""
        self.driver.call("set_kernel_attribute", function, MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_mem)

    def create_object(self, image: Image, cleanup: ExitStack) -> int:
        cleanup.enter_context(self.active())
        return cuda_textures.create(self.driver, image, cleanup)


@contextmanager
def _current(driver: CudaDriver, context: int) -> Iterator[None]:
    driver.call("push_context", context)
    try:
        yield
    finally:
        driver.get("pop_context")
