"""The settings of Python itself that a compilation needs. They are put back when the last one ends."""

import gc
import sys
from _thread import RLock

# Trees are walked by recursion, and a long expression is a deep tree. Python's own frames take no room on the C stack.
RECURSION_LIMIT = 200_000
# An ordinary compile ends before the cycle collector first runs, and a huge one still has its memory bounded.
ALLOCATIONS_PER_COLLECTION = 2_000_000


class _Settings:
    def __init__(self) -> None:
        self.lock, self.users = RLock(), 0

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.limit, self.thresholds = sys.getrecursionlimit(), gc.get_threshold()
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
