"""Every device that the execution tests run on."""

import functools
import importlib.util
import os
import sys
from dataclasses import dataclass

import pytest

import hipc
from hipc.runtime import detection
from hipc.runtime.device import HostDevice
from hipc.runtime.module import Module
from hipc.runtime.rocm import FaultRecord
from tests.oracles import spirv_tools


class Emulated(HostDevice):
    def __init__(self, emulator):
        self.launch, self.variable = emulator.launch, emulator.variable


class EmulatedAmd(HostDevice):
    """Watches for faults as `hipc.load` does under ROCm."""

    def __init__(self, binary, emulator):
        self.emulator, self.variable = emulator, emulator.variable
        self.faults = FaultRecord(binary, self)

    def create_object(self, image, cleanup):
        descriptor = super().create_object(image, cleanup)
        self.emulator.memory.map(image.array)
        return self.emulator.memory.map(descriptor)

    def launch(self, symbol, *rest):
        with self.faults.watching(symbol):
            self.emulator.launch(symbol, *rest)


def _on_amd_emulator(binary):
    from tests.emulators import amd

    return Module(binary, EmulatedAmd(binary, amd.Module(binary.data)))


def _on_ptx_interpreter(binary):
    from tests.emulators import ptx

    return Module(binary, Emulated(ptx.Module(binary.data)))


def _validated(binary):
    spirv_tools.validate(binary.data)
    return hipc.load(binary)


@dataclass(frozen=True, eq=False)
class Device:
    name: str
    arch: str | None
    warp_size: int
    loader: object = hipc.load
    marks: tuple = ()

    def load(self, source, filename="k.cu", **options):
        options.setdefault("warp_size", self.warp_size)
        return self.loader(hipc.compile(source, arch=self.arch, filename=filename, **options))


@functools.cache
def _local(prefix):
    arch = detection.native_arch()
    return arch if arch.startswith(prefix) else None


def _hardware(name, prefix, vendor):
    absent = pytest.mark.skipif(_local(prefix) is None, reason=f"no {vendor} GPU")
    return Device(name, _local(prefix), 32, marks=(getattr(pytest.mark, name), absent))


def _opencl(warp_size):
    found = {
        "pyopencl": importlib.util.find_spec("pyopencl"),
        "intel-opencl-rt": os.path.exists(os.path.join(sys.prefix, "lib", "libintelocl.so")),
        "spirv-val": spirv_tools.available(),
    }
    missing = ", ".join(name for name in found if not found[name])
    absent = pytest.mark.skipif(bool(missing), reason=f"not installed: {missing}")
    return Device(f"spirv{warp_size}", "spirv64", warp_size, _validated, (absent,))


DEVICES = {
    device.name: device
    for device in (
        Device("cpu32", "cpu", 32),
        Device("cpu64", "cpu", 64),
        Device("gfx942", "gfx942", 32, _on_amd_emulator),
        Device("gfx942w64", "gfx942", 64, _on_amd_emulator),
        Device("gfx1100", "gfx1100", 32, _on_amd_emulator),
        Device("ptx", "sm_90", 32, _on_ptx_interpreter),
        _opencl(32),
        _opencl(64),
        _hardware("rocm", "gfx", "AMD"),
        _hardware("cuda", "sm_", "NVIDIA"),
    )
}


def parameters(keep=lambda device: True):
    return [pytest.param(device, id=name, marks=device.marks) for name, device in DEVICES.items() if keep(device)]
