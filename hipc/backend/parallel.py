"""Compiles the parts of a module side by side, each in an LLVM worker of its own."""

from __future__ import annotations

from collections.abc import Callable

from hipc.backend import pool


def share(task: Callable[[str], bytes], parts: list[str]) -> list[bytes]:
    """Helpers take parts from the front, once their workers have loaded. This thread takes them from the back."""
    cores = min(len(parts), pool.CORES)
    if cores == 1:
        return [task(part) for part in parts]
    from concurrent.futures import ThreadPoolExecutor

    helpers = ThreadPoolExecutor(cores - 1, initializer=pool.grow, initargs=(cores,))
    try:
        futures = {helpers.submit(task, part): part for part in parts}
        mine = {future: task(futures[future]) for future in reversed(futures) if future.cancel()}
        return [mine.get(future) or future.result() for future in futures]
    finally:
        helpers.shutdown(wait=False, cancel_futures=True)
