"""NVIDIA's run-time compiler, called through ctypes on the library in the `nvidia-cuda-nvrtc` wheel."""

import ctypes
import functools

from tests.oracles import ptxas

LIBRARY = ptxas.WHEELS / "lib/libnvrtc.so.13"


class CompileError(Exception):
    """NVRTC refused its input. The message is its log."""


def available():
    return LIBRARY.exists()


def compile(source, arch="sm_90", options=()):
    """The PTX of `source`, as bytes."""
    return compile_with_names(source, (), arch, options)[0]


def compile_with_names(source, names, arch="sm_90", options=()):
    """The PTX of `source`, and the symbol of each of `names`, which are expressions such as `scale<float, 4>`."""
    flags = [f"--gpu-architecture={arch.replace('sm_', 'compute_')}", "--std=c++17", *options]
    if headers := ptxas.include_directory():
        flags.append(f"--include-path={headers}")
    program = ctypes.c_void_p()
    _call("CreateProgram", ctypes.byref(program), source.encode(), b"kernel.cu", 0, None, None)
    try:
        for name in names:
            _call("AddNameExpression", program, name.encode())
        encoded = (ctypes.c_char_p * len(flags))(*map(str.encode, flags))
        if _library().nvrtcCompileProgram(program, len(flags), encoded):
            raise CompileError(_text(program, "ProgramLog").decode())
        return _text(program, "PTX"), {name: _symbol(program, name) for name in names}
    finally:
        _call("DestroyProgram", ctypes.byref(program))


@functools.cache
def _library():
    # NVRTC opens this by its bare name, which is found only if it is loaded already.
    ctypes.CDLL(str(next(LIBRARY.parent.glob("libnvrtc-builtins.so.*"))))
    library = ctypes.CDLL(str(LIBRARY))
    library.nvrtcGetErrorString.restype = ctypes.c_char_p
    return library


def _call(function, *arguments):
    if status := getattr(_library(), f"nvrtc{function}")(*arguments):
        raise RuntimeError(f"nvrtc{function}: {_library().nvrtcGetErrorString(status).decode()}")


def _text(program, what):
    size = ctypes.c_size_t()
    _call(f"Get{what}Size", program, ctypes.byref(size))
    buffer = ctypes.create_string_buffer(size.value)
    _call(f"Get{what}", program, buffer)
    return buffer.value


def _symbol(program, name):
    symbol = ctypes.c_char_p()
    _call("GetLoweredName", program, name.encode(), ctypes.byref(symbol))
    return symbol.value.decode()
