"""The driver's handle for a stream of PyTorch's, CuPy's or another library's."""

from __future__ import annotations

from typing import Any

from hipc.runtime.errors import Mismatch


def stream_handle(stream: Any) -> int:
    if hasattr(stream, "cuda_stream"):  # PyTorch, for either vendor
        handle = stream.cuda_stream
    elif hasattr(stream, "ptr"):  # CuPy
        handle = stream.ptr
    elif hasattr(stream, "__cuda_stream__"):
        _, handle = stream.__cuda_stream__()
    else:
        handle = stream
    if type(handle) is not int or not 0 <= handle < 2**64:
        raise Mismatch(f"must be a stream of PyTorch or CuPy, or a stream's handle as an integer, not {stream!r}")
    return handle
