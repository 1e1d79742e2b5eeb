"""A small CUDA and HIP kernel compiler.

    binary = hipc.compile(source, arch="cpu")
    hipc.load(binary)["kernel"](grid, block, (x, out, n))

Each name is imported when it is first used, so that the command can start LLVM before it loads anything else.
"""

from hipc.base.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hipc.api import compile
    from hipc.base.diagnostics import CompileError, Diagnostic
    from hipc.binary import Binary
    from hipc.runtime import load
    from hipc.runtime.addresses import address
    from hipc.runtime.errors import KernelFault, LaunchError
    from hipc.runtime.textures import Surface, Texture

__all__ = [
    "Binary", "CompileError", "Diagnostic", "KernelFault", "LaunchError", "Surface", "Texture", "__version__",
    "address", "compile", "load",
]  # fmt: skip

_MODULES = {
    "compile": "hipc.api",
    "load": "hipc.runtime",
    "address": "hipc.runtime.addresses",
    "Binary": "hipc.binary",
    "CompileError": "hipc.base.diagnostics",
    "Diagnostic": "hipc.base.diagnostics",
    "KernelFault": "hipc.runtime.errors",
    "LaunchError": "hipc.runtime.errors",
    "Surface": "hipc.runtime.textures",
    "Texture": "hipc.runtime.textures",
    "testing": "hipc.testing",
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in _MODULES:
        raise AttributeError(f"module 'hipc' has no attribute {name!r}")
    module = import_module(_MODULES[name])
    return globals().setdefault(name, module if name == "testing" else getattr(module, name))
