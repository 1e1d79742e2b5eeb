"""The CUDA driver and the HIP runtime, with the emulators for GPUs.

    python -m tests.runtime.emulated_drivers VENDOR DRIVER PROGRAM ARGUMENT...

PROGRAM is a shared library with a `main`. DRIVER is the library that `shim` describes, whose every function calls the
method of its name here. Work waits in one queue until the host asks for a result, so a missing wait shows.
"""

import ctypes
import inspect
import itertools
import os
import struct
import sys
import threading
import traceback
from ctypes import c_float, c_int, c_uint64

import numpy as np

from tests.emulators import EmulatorError, Trap, amd, ptx
from tests.emulators.memory import junk

INVALID_VALUE, OUT_OF_MEMORY, INVALID_CONTEXT, NO_BINARY, ILLEGAL_ADDRESS, ASSERT = 1, 2, 201, 209, 700, 710
CAPTURE_UNSUPPORTED = 900
HOST, DEVICE, MANAGED = 1, 2, 3
BUILT_IN_STREAMS = None, 0, 2  # ROCm 6.2 has no 1, which is CUDA's other name for the legacy stream
MAX_ARGUMENTS = 11
LIBC = ctypes.CDLL(None)


class Refusal(Exception):
    pass


def require(condition, status=INVALID_VALUE):
    if not condition:
        raise Refusal(status)


def put(address, value, kind=c_uint64):
    kind.from_address(address).value = value


def view(address, size):
    return np.frombuffer((ctypes.c_char * size).from_address(address), np.uint8)


def words(address, count):
    return struct.unpack(f"{count}Q", ctypes.string_at(address, 8 * count))


def called(cuda=None, hip=None, narrow=()):
    """A method's names in each library. The arguments in `narrow` have 32 bits, and junk above those."""

    def mark(method):
        method.names, method.narrow = {"cuda": cuda, "hip": hip}, narrow
        return method

    return mark


class Driver:
    """What the two vendors do alike."""

    def __init__(self):
        self.allocations = {}  # the bytes and the type, by address
        self.objects = {}  # by handle
        self.handles = itertools.count(0x1000)
        self.queue = []
        self.captures = {}  # the captured work, by the handle of each stream and event that is in the capture
        self.limits = {}
        self.failure = 0

    def create(self, result, value):
        put(result, handle := next(self.handles))
        self.objects[handle] = value

    def submit(self, stream, work):
        require(stream in BUILT_IN_STREAMS or stream in self.objects)
        self.captures.get(stream, self.queue).append(work)

    def type_at(self, address):
        return next((kind for start, (data, kind) in self.allocations.items() if 0 <= address - start < data.size), 0)

    @called("cuInit", "hipInit", ["flags"])
    def initialize(self, flags):
        require(not flags)

    @called("cuDeviceGetCount", "hipGetDeviceCount")
    def count(self, result):
        put(result, int(os.environ.get("EMULATED_GPUS", 1)), c_int)

    @called("cuDriverGetVersion", "hipDriverGetVersion")
    def version(self, result):
        put(result, 12000, c_int)

    @called("cuDeviceGetName", "hipDeviceGetName")
    def name(self, result):
        ctypes.memmove(result, b"emulator\0", 9)

    @called("cuDeviceGetUuid_v2", "hipDeviceGetUuid")
    def uuid(self, result):
        view(result, 16)[:] = 1

    @called("cuDeviceTotalMem_v2", "hipDeviceTotalMem")
    def total_memory(self, result):
        put(result, 1 << 30)

    @called("cuDeviceGetAttribute", "hipDeviceGetAttribute", ["attribute"])
    def attribute(self, result, attribute):
        put(result, self.attributes.get(attribute, 0), c_int)

    @called("cuCtxSetLimit", "hipDeviceSetLimit", ["limit"])
    def set_limit(self, limit, value):
        self.limits[limit] = value

    @called("cuCtxGetLimit", "hipDeviceGetLimit", ["limit"])
    def get_limit(self, result, limit):
        put(result, self.limits[limit])

    @called("cuDevicePrimaryCtxReset_v2", "hipDeviceReset")
    def reset(self):
        self.allocations.clear()
        self.objects.clear()

    @called("cuCtxSynchronize", "hipDeviceSynchronize")
    def synchronize(self):
        LIBC.fflush(None)
        while self.queue and not self.failure:
            try:
                self.queue.pop(0)()
            except EmulatorError as error:
                print(error, file=sys.stderr)
                self.failure = ASSERT if isinstance(error, Trap) else ILLEGAL_ADDRESS
        sys.stdout.flush()
        require(not self.failure, self.failure)

    # Memory

    @called("cuMemAlloc_v2", "hipMalloc")
    def allocate(self, result, size):
        self.add_allocation(result, size, DEVICE)

    @called("cuMemAllocAsync", "hipMallocAsync")
    def allocate_async(self, result, size):
        self.add_allocation(result, size, DEVICE)

    @called("cuMemAllocManaged", "hipMallocManaged")
    def allocate_managed(self, result, size):
        self.add_allocation(result, size, MANAGED)

    @called("cuMemHostAlloc", "hipHostMalloc")
    def allocate_pinned(self, result, size):
        self.add_allocation(result, size, HOST)

    def add_allocation(self, result, size, kind):
        require(size)
        require(size < 1 << 30, OUT_OF_MEMORY)
        data = junk(size)
        self.allocations[data.ctypes.data] = data, kind
        put(result, data.ctypes.data)

    @called("cuMemHostRegister_v2", "hipHostRegister")
    def pin(self, address, size):
        self.allocations[address] = view(address, size), HOST

    @called("cuMemFree_v2 cuMemFreeAsync", "hipFree hipFreeAsync")
    def free(self, address):
        require(self.type_at(address) in (DEVICE, MANAGED))
        self.synchronize()
        del self.allocations[address]

    @called("cuMemFreeHost cuMemHostUnregister", "hipHostFree hipHostUnregister")
    def free_pinned(self, address):
        require(self.type_at(address) == HOST)
        self.synchronize()
        del self.allocations[address]

    @called("cuMemHostGetDevicePointer_v2", "hipHostGetDevicePointer")
    def mapped_address(self, result, address):
        require(self.type_at(address) == HOST)
        put(result, address)

    def copy(self, to, to_pitch, source, source_pitch, width, height, kind, stream):
        """`kind` is a `cudaMemcpyKind`. The host waits if the stream is None."""
        require(kind not in (1, 3) or self.type_at(to))
        require(kind not in (2, 3) or self.type_at(source))
        require(kind not in (0, 1) or self.type_at(source) != DEVICE)
        require(kind not in (0, 2) or self.type_at(to) != DEVICE)

        def work():
            for row in range(height):
                ctypes.memmove(to + row * to_pitch, source + row * source_pitch, width)

        self.submit(stream, work)
        if stream is None:
            self.synchronize()

    @called("cuMemsetD2D8Async", "hipMemset2DAsync", ["byte"])
    def fill_rows_async(self, to, pitch, byte, width, height, stream):
        require(self.type_at(to))
        self.submit(stream, lambda: [ctypes.memset(to + row * pitch, byte, width) for row in range(height)])

    @called("cuMemsetD2D8_v2", "hipMemset2D", ["byte"])
    def fill_rows(self, to, pitch, byte, width, height):
        self.fill_rows_async(to, pitch, byte, width, height, 0)

    @called("cuMemsetD8Async", "hipMemsetD8Async", ["byte"])
    def fill_async(self, to, byte, size, stream):
        self.fill_rows_async(to, size, byte, size, 1, stream)

    @called("cuMemsetD8_v2", "hipMemsetD8", ["byte"])
    def fill(self, to, byte, size):
        self.fill_async(to, byte, size, 0)

    # Streams, events and graphs

    @called(
        "cuStreamCreateWithPriority cuEventCreate", "hipStreamCreateWithPriority hipEventCreateWithFlags", ["flags"]
    )
    def create_with_flags(self, result, flags):
        self.create(result, flags)

    @called("cuStreamGetFlags", "hipStreamGetFlags")
    def stream_flags(self, stream, result):
        put(result, self.objects[stream], c_int)

    @called(
        "cuStreamDestroy_v2 cuEventDestroy_v2 cuGraphDestroy cuGraphExecDestroy",
        "hipStreamDestroy hipEventDestroy hipGraphDestroy hipGraphExecDestroy",
    )
    def destroy(self, handle):
        del self.objects[handle]

    @called(
        "cuStreamSynchronize cuStreamQuery cuEventSynchronize cuEventQuery",
        "hipStreamSynchronize hipStreamQuery hipEventSynchronize hipEventQuery",
    )
    def wait(self, handle):
        require(handle in BUILT_IN_STREAMS or handle in self.objects)
        self.synchronize()

    @called("cuEventRecord cuStreamWaitEvent", "hipEventRecord hipStreamWaitEvent")
    def follow(self, later, earlier):
        if earlier in self.captures:
            self.captures[later] = self.captures[earlier]

    @called("cuEventElapsedTime", "hipEventElapsedTime")
    def elapsed_time(self, result, start, end):
        require(start in self.objects and end in self.objects)
        put(result, 1, c_float)

    @called("cuLaunchHostFunc", "hipLaunchHostFunc")
    def call_host(self, stream, function, data):
        self.submit(stream, lambda: ctypes.CFUNCTYPE(None, ctypes.c_void_p)(function)(data))

    @called("cuStreamBeginCapture_v2", "hipStreamBeginCapture")
    def begin_capture(self, stream):
        require(stream, CAPTURE_UNSUPPORTED)
        self.captures[stream] = []

    @called("cuThreadExchangeStreamCaptureMode", "hipThreadExchangeStreamCaptureMode")
    def exchange_capture_mode(self, mode):
        require(c_int.from_address(mode).value <= 2)

    @called("cuStreamIsCapturing", "hipStreamIsCapturing")
    def is_capturing(self, stream, result):
        put(result, stream in self.captures, c_int)

    @called("cuStreamEndCapture", "hipStreamEndCapture")
    def end_capture(self, stream, result):
        self.create(result, self.captures[stream])
        self.captures.clear()

    @called("cuGraphInstantiateWithFlags", "hipGraphInstantiateWithFlags")
    def instantiate(self, result, graph):
        self.create(result, self.objects[graph])

    @called("cuGraphGetNodes", "hipGraphGetNodes")
    def count_nodes(self, graph, nodes, result):
        put(result, len(self.objects[graph]))

    @called("cuGraphLaunch", "hipGraphLaunch")
    def launch_graph(self, instance, stream):
        for work in self.objects[instance]:
            self.submit(stream, work)

    # Kernels

    @called("cuModuleGetFunction", "hipModuleGetFunction")
    def find_kernel(self, result, module, name):
        self.create(result, (self.objects[module], ctypes.string_at(name).decode()))

    @called("cuModuleGetGlobal_v2", "hipModuleGetGlobal")
    def find_variable(self, result, size, module, name):
        data = self.objects[module].variable(ctypes.string_at(name).decode())
        self.allocations[data.ctypes.data] = data, DEVICE
        put(result, data.ctypes.data)
        put(size, data.size)

    @called("cuFuncGetAttribute", "hipFuncGetAttribute", ["attribute"])
    def kernel_attribute(self, result, attribute, kernel):
        put(result, 0 if attribute else self.max_threads(*self.objects[kernel]), c_int)

    @called(
        "cuOccupancyMaxActiveBlocksPerMultiprocessor", "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor", ["threads"]
    )
    def occupancy(self, result, kernel, threads):
        put(result, min(32, 2048 // threads), c_int)

    @called(
        "cuLaunchKernel cuLaunchCooperativeKernel",
        "hipModuleLaunchKernel hipModuleLaunchCooperativeKernel",
        ["x", "y", "z", "width", "height", "depth", "shared"],
    )
    def launch(self, kernel, x, y, z, width, height, depth, shared, stream, arguments):
        module, symbol = self.objects[kernel]
        sizes = self.parameter_sizes(module, symbol)
        values = list(map(ctypes.string_at, words(arguments, len(sizes)), sizes))

        def work():
            for data, _ in self.allocations.values():
                module.memory.map(data)
            module.launch(symbol, (x, y, z), (width, height, depth), values, shared)

        self.submit(stream, work)


class Cuda(Driver):
    attributes = {1: 1024, 10: 32, 16: 4, 75: 9, 76: 0}  # noqa: RUF012
    CONTEXT = 0xC0

    def __init__(self):
        super().__init__()
        self.contexts = {}  # by thread

    def max_threads(self, module, symbol):
        return module.symbols[symbol].tuning.get("maxntid", [1024])[0]

    def parameter_sizes(self, module, symbol):
        return [parameter.size for parameter in module.symbols[symbol].parameters]

    def add_allocation(self, *arguments):
        require(self.contexts.get(threading.get_native_id()) == self.CONTEXT, INVALID_CONTEXT)
        super().add_allocation(*arguments)

    @called("cuDevicePrimaryCtxRetain")
    def retain_context(self, result):
        put(result, self.CONTEXT)

    @called("cuCtxSetCurrent")
    def set_context(self, context):
        self.contexts[threading.get_native_id()] = context

    @called("cuModuleLoadDataEx")
    def load(self, result, text):
        require(not self.captures, CAPTURE_UNSUPPORTED)
        self.create(result, ptx.Module(ctypes.string_at(text)))

    @called("cuFuncSetAttribute", narrow=["attribute"])
    def set_kernel_attribute(self, kernel, attribute):
        require(kernel in self.objects and attribute == 8)

    @called("cuPointerGetAttributes", narrow=["count"])
    def describe_pointer(self, count, attributes, values, address):
        kind = self.type_at(address)
        answers = {2: min(kind, DEVICE), 8: kind == MANAGED}
        for attribute, value in zip((c_int * count).from_address(attributes), words(values, count), strict=True):
            if attribute in answers:
                put(value, answers[attribute], c_int)

    @called("cuMemcpy")
    def copy_anywhere(self, to, source, size):
        self.copy(to, 0, source, 0, size, 1, 4, None)

    @called("cuMemcpyHtoD_v2")
    def copy_in(self, to, source, size):
        self.copy(to, 0, source, 0, size, 1, 1, None)

    @called("cuMemcpyDtoH_v2")
    def copy_out(self, to, source, size):
        self.copy(to, 0, source, 0, size, 1, 2, None)

    @called("cuMemcpyDtoD_v2")
    def copy_within(self, to, source, size):
        self.copy(to, 0, source, 0, size, 1, 3, None)

    @called("cuMemcpyHtoDAsync_v2")
    def copy_in_async(self, to, source, size, stream):
        self.copy(to, 0, source, 0, size, 1, 1, stream)

    @called("cuMemcpyDtoHAsync_v2")
    def copy_out_async(self, to, source, size, stream):
        self.copy(to, 0, source, 0, size, 1, 2, stream)

    @called("cuMemcpy2DAsync_v2")
    def copy_rows_async(self, description, stream):
        *sides, width, height = struct.unpack("QQiQQQQ" * 2 + "QQ", ctypes.string_at(description, 128))
        source_type, to_type = sides[2], sides[9]
        source, to = (
            sides[2 + source_type],
            sides[9 + to_type],
        )  # the host's pointer follows the type, then the device's
        kind = {(HOST, DEVICE): 1, (DEVICE, HOST): 2}[source_type, to_type]
        self.copy(to, sides[13], source, sides[6], width, height, kind, stream)

    @called("cuMemcpy2DUnaligned_v2")
    def copy_rows(self, description):
        self.copy_rows_async(description, None)


class Hip(Driver):
    attributes = {56: 1024, 63: 4, 74: 1 << 16, 87: 64}  # noqa: RUF012

    def max_threads(self, module, symbol):
        return module.kernels[symbol][".max_flat_workgroup_size"]

    def parameter_sizes(self, module, symbol):
        parameters = module.kernels[symbol].get(".args", [])
        return [each[".size"] for each in parameters if not each[".value_kind"].startswith("hidden_")]

    @called(hip="hipSetDevice", narrow=["device"])
    def select(self, device):
        require(device == 0)

    @called(hip="hipGetDevicePropertiesR0600")
    def properties(self, result):
        view(result, 1472)[:] = 0

    @called(hip="hipModuleLoadData")
    def load(self, result, image):
        sections, size, count = struct.unpack("40xQ10xHH2x", ctypes.string_at(image, 64))
        data = ctypes.string_at(image, sections + size * count)
        require(b"amdhsa--gfx942" in data, NO_BINARY)
        self.create(result, amd.Module(data))

    @called(hip="hipPointerGetAttributes")
    def describe_pointer(self, result, address):
        kind = self.type_at(address)
        ctypes.memmove(result, struct.pack("iiQQii", min(kind, DEVICE), 0, address, address, kind == MANAGED, 0), 32)

    @called(hip="hipMemcpy", narrow=["kind"])
    def copy_bytes(self, to, source, size, kind):
        self.copy(to, 0, source, 0, size, 1, kind, None)

    @called(hip="hipMemcpyAsync", narrow=["kind"])
    def copy_bytes_async(self, to, source, size, kind, stream):
        self.copy(to, 0, source, 0, size, 1, kind, stream)

    @called(hip="hipMemcpy2D", narrow=["kind"])
    def copy_rows(self, to, to_pitch, source, source_pitch, width, height, kind):
        self.copy(to, to_pitch, source, source_pitch, width, height, kind, None)

    @called(hip="hipMemcpy2DAsync", narrow=["kind"])
    def copy_rows_async(self, to, to_pitch, source, source_pitch, width, height, kind, stream):
        self.copy(to, to_pitch, source, source_pitch, width, height, kind, stream)


DRIVERS = {"cuda": Cuda, "hip": Hip}


def functions(vendor):
    """The library's functions, and the method of each."""
    methods = [method for _, method in inspect.getmembers(DRIVERS[vendor]) if hasattr(method, "names")]
    return {name: method for method in methods for name in (method.names[vendor] or "").split()}


def shim(vendor):
    """The C source of the library. Every argument is an integer or a pointer, so one signature serves for all."""
    names = [f"a{number}" for number in range(MAX_ARGUMENTS)]
    parameters = ", ".join(f"long {name}" for name in names)
    lines = ["int (*dispatch)(const char*, long*);"]
    for name in functions(vendor):
        lines.append(f'int {name}({parameters}) {{ return dispatch("{name}", (long[]){{{", ".join(names)}}}); }}')
    return "\n".join(lines)


def main(vendor, library, program, *arguments):
    driver, methods, lock = DRIVERS[vendor](), functions(vendor), threading.RLock()

    @ctypes.CFUNCTYPE(c_int, ctypes.c_char_p, ctypes.POINTER(c_uint64))
    def dispatch(name, values):
        method = methods[name.decode()]
        parameters = list(inspect.signature(method).parameters)[1:]
        given = [values[at] % 2**32 if each in method.narrow else values[at] for at, each in enumerate(parameters)]
        try:
            with lock:
                method(driver, *given)
        except Refusal as refusal:
            return refusal.args[0]
        except Exception:
            traceback.print_exc()  # ctypes would swallow it
            os._exit(2)
        return 0

    ctypes.c_void_p.in_dll(ctypes.CDLL(library), "dispatch").value = ctypes.cast(dispatch, ctypes.c_void_p).value
    command = [each.encode() for each in (program, *arguments)]
    return ctypes.CDLL(program).main(len(command), (ctypes.c_char_p * len(command))(*command))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
