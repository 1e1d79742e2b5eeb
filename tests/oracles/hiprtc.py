"""AMD's run-time compiler, called through ctypes on the library under ROCM_PATH. It needs no GPU."""

import ctypes
import functools

from tests.oracles import comgr

LIBRARY = comgr.ROCM / "lib/libhiprtc.so"


class CompileError(Exception):
    """hiprtc refused its input. The message is its log."""


def available():
    return LIBRARY.exists()


def compile(source, arch="gfx942", options=()):
    """The linked code object of `source`, as bytes."""
    return compile_with_names(source, (), arch, options)[0]


def compile_with_names(source, names, arch="gfx942", options=()):
    """The code object of `source`, and the symbol of each of `names`, which are expressions such as `scale<float>`."""
    flags = [f"--offload-arch={arch}", "-std=c++17", "-O3", *options]
    program = ctypes.c_void_p()
    _call("CreateProgram", ctypes.byref(program), source.encode(), b"kernel.hip", 0, None, None)
    try:
        for name in names:
            _call("AddNameExpression", program, name.encode())
        encoded = (ctypes.c_char_p * len(flags))(*map(str.encode, flags))
        if _library().hiprtcCompileProgram(program, len(flags), encoded):
            raise CompileError(_contents(program, "ProgramLog").decode())
        return _contents(program, "Code"), {name: _symbol(program, name) for name in names}
    finally:
        _call("DestroyProgram", ctypes.byref(program))


@functools.cache
def _library():
    comgr.library()  # hiprtc opens comgr by its bare name, which is found only if it is loaded already
    library = ctypes.CDLL(str(LIBRARY))
    library.hiprtcGetErrorString.restype = ctypes.c_char_p
    return library


def _call(function, *arguments):
    if status := getattr(_library(), f"hiprtc{function}")(*arguments):
        raise RuntimeError(f"hiprtc{function}: {_library().hiprtcGetErrorString(status).decode()}")


def _contents(program, what):
    size = ctypes.c_size_t()
    _call(f"Get{what}Size", program, ctypes.byref(size))
    buffer = ctypes.create_string_buffer(size.value)
    _call(f"Get{what}", program, buffer)
    return buffer.raw


def _symbol(program, name):
    symbol = ctypes.c_char_p()
    _call("GetLoweredName", program, name.encode(), ctypes.byref(symbol))
    return symbol.value.decode()
