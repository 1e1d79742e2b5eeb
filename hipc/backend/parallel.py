"""Compiles the parts of a module side by side, each in an LLVM process of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from hipc.backend import pool

Task = Callable[[], bytes]


def run(tasks: Iterable[Task], count: int) -> list[bytes]:
    """The results of `count` tasks, in order. A task may start while `tasks` is still making the next.

    Other threads take tasks from the front, once their processes have loaded. This thread makes them all, and then
    takes from the back those that have not started.
    """
    cores = min(count, pool.CORES)
    if cores == 1:
        return [task() for task in tasks]
    from concurrent.futures import ThreadPoolExecutor

    threads = ThreadPoolExecutor(cores - 1, initializer=pool.grow, initargs=(cores,))
    try:
        submitted = {threads.submit(task): task for task in tasks}
        done_here = {}
        for future, task in reversed(submitted.items()):
            if future.cancel():
                done_here[future] = task()
        return [done_here[future] if future in done_here else future.result() for future in submitted]
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
