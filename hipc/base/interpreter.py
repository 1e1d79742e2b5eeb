"""What a compilation needs of Python itself: deep recursion, a stack that bears it, and a quiet cycle collector."""

import gc
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Trees are walked by recursion, and a long expression is a deep tree.
RECURSION_LIMIT = 200_000
# A frame that is entered through C, as a generator's is, takes up to about 1 KiB of the C stack. Pages that are never
# touched cost nothing.
STACK_SIZE = 512 << 20
# An ordinary compile ends before the cycle collector first runs, and a huge one still has its memory bounded.
ALLOCATIONS_PER_COLLECTION = 2_000_000


class _Settings:
    """Python's limits while anything is being compiled. They are put back when the last compilation ends."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.users = 0

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.limit = sys.getrecursionlimit()
                self.thresholds = gc.get_threshold()
                sys.setrecursionlimit(max(self.limit, RECURSION_LIMIT))
                gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                sys.setrecursionlimit(self.limit)
                gc.set_threshold(*self.thresholds)


suited_to_compiling = _Settings()


def run_deeply(work: Callable[[], T]) -> T:
    """Call a function on a thread whose stack outlasts the recursion limit, so that no input can overflow it."""
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            with suited_to_compiling:
                results.append(work())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=run, name="hipc", daemon=True)
    with suited_to_compiling.lock:
        usual = threading.stack_size(STACK_SIZE)
        try:
            thread.start()
        finally:
            threading.stack_size(usual)
    try:
        thread.join()
    except BaseException:  # an interrupt reaches only the main thread, so pass it on
        import ctypes

        assert thread.ident
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident), ctypes.py_object(KeyboardInterrupt))
        raise
    if errors:
        raise errors.pop()
    return results.pop()
