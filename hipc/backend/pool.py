"""The processes that run LLVM. `hipc.backend.worker` is what runs inside them.

LLVM reports many errors by ending its process, and it leaks, so it is kept out of the caller's. A worker serves one
request at a time, is kept for the next, and is replaced when it has died or reached the limits below.

A reply is a NUL byte and then a marshalled value. The worker's standard error goes down the same pipe, so the text
before the NUL, or before the end of the pipe, is what LLVM had to say.
"""

from __future__ import annotations

import atexit
import marshal
import os
import sys
from _thread import allocate_lock
from importlib.machinery import PathFinder

# A worker is replaced after this many requests or characters of IR, which holds its growth to some tens of megabytes.
MAX_REQUESTS = 300  # each leaks about 65 KB
MAX_CHARACTERS = 30_000_000

# LLVM frees and allocates without pause. Keeping what is freed, in huge pages, saves a twentieth of its time.
_ALLOCATOR_SETTINGS = ":".join(
    f"glibc.malloc.{each}" for each in ("hugetlb=1", "tcache_count=1000", "top_pad=4000000", "trim_threshold=64000000")
)

CORES = os.cpu_count() or 1
SIGINT, SIGKILL = 2, 9  # the `signal` module is slow to import

# LLVM's triple, processor, features and level of code generation. Then, from the workarounds, the options
# to set against their defaults, and whether LLVM starts again without vectors if it has made one for `uitofp`.
Machine = tuple[str, str, str, int, dict[str, bool], bool]
Linkages = tuple[tuple[str, str], ...]  # symbols, each with a linkage to take the place of the one in the text
Request = tuple[Machine, str, list[str], Linkages, str]  # the arguments of `worker.serve`
_NOTHING: Request = (("", "", "", 0, {}, False), "", [], (), "llvm")


class Failure(Exception):
    """LLVM refused a request, or died of it."""


class LlvmProcess:
    """One worker, as its parent sees it."""

    def __init__(self) -> None:
        self.requests = self.characters = 0
        (request_end, self.request_pipe), (self.reply_pipe, reply_end) = os.pipe(), os.pipe()
        # Without `site` the interpreter starts sooner, and it is given this process's search path instead.
        script = os.path.join(os.path.dirname(__file__), "worker.py")
        try:
            self.process = os.posix_spawn(
                sys.executable,
                [sys.executable, "-I", "-S", script, *_search_path()],
                {"GLIBC_TUNABLES": _ALLOCATOR_SETTINGS, **os.environ},
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, request_end, 0),
                    (os.POSIX_SPAWN_DUP2, reply_end, 1),
                    (os.POSIX_SPAWN_DUP2, reply_end, 2),
                ],
                setsigmask=[SIGINT],  # Ctrl-C is the parent's to handle
            )
        finally:
            os.close(request_end)
            os.close(reply_end)
        _living.add(self)

    def ask(self, request: Request) -> bytes:
        unsent = memoryview(marshal.dumps(request))
        self.requests += 1
        self.characters += len(unsent)
        try:
            while unsent:
                unsent = unsent[os.write(self.request_pipe, unsent) :]
        except BrokenPipeError:
            pass  # the worker has died, and its error message is read below
        with open(self.reply_pipe, "rb", closefd=False) as pipe:
            remarks = bytearray()
            while (byte := pipe.read(1)) not in (b"", b"\0"):
                remarks += byte
            try:
                reply: bytes | str = marshal.load(pipe)
            except EOFError:
                raise Failure(remarks.decode(errors="replace").strip() or "its process ended") from None
        if isinstance(reply, str):
            raise Failure(reply)
        return reply

    def has_died(self) -> bool:
        try:
            return os.waitpid(self.process, os.WNOHANG)[0] != 0
        except ChildProcessError:  # the host program ignores SIGCHLD, or collects children itself
            return True

    def disown(self) -> None:
        _living.discard(self)
        os.close(self.request_pipe)
        os.close(self.reply_pipe)

    def stop(self) -> None:
        if not self.has_died():
            os.kill(self.process, SIGKILL)
            try:  # noqa: SIM105 (`contextlib` is slow to import)
                os.waitpid(self.process, 0)
            except ChildProcessError:
                pass
        self.disown()


def _search_path() -> list[str]:
    """The folder that holds llvmlite, if it is on `sys.path`, and the one that holds hipc."""
    found = PathFinder.find_spec("llvmlite")
    packages = [os.path.dirname(found.origin)] if found and found.origin else []
    packages.append(os.path.dirname(os.path.dirname(__file__)))
    return [os.path.dirname(package) for package in packages]


_living: set[LlvmProcess] = set()
_idle: list[LlvmProcess] = []
_lock = allocate_lock()


def warm_up(count: int = 1) -> None:
    """Start loading LLVM in the background, until there are `count` workers or one for each core."""
    with _lock:
        while len(_living) < min(count, CORES):
            _idle.insert(0, LlvmProcess())


def grow(count: int) -> None:
    """Add a worker if there are fewer than `count`, and return when it is ready."""
    with _lock:
        if len(_living) >= count:
            return
        worker = LlvmProcess()
    _employ(worker, _NOTHING)


def ask(request: Request) -> bytes:
    """Have a worker serve a request. Threads that ask at once each get a worker of their own."""
    with _lock:
        while _idle and _idle[-1].has_died():
            _idle.pop().disown()
        worker = _idle.pop() if _idle else LlvmProcess()
    return _employ(worker, request)


def _employ(worker: LlvmProcess, request: Request) -> bytes:
    try:
        reply = worker.ask(request)
    except BaseException:
        with _lock:
            worker.stop()
        raise
    with _lock:
        if len(_idle) >= CORES:
            worker.stop()
        elif worker.requests < MAX_REQUESTS and worker.characters < MAX_CHARACTERS:
            _idle.append(worker)
        else:
            worker.stop()
            _idle.insert(0, LlvmProcess())
    return reply


@atexit.register
def _stop_all() -> None:
    with _lock:
        while _idle:
            _idle.pop().stop()


def _forget_all() -> None:
    """A forked child starts its own workers, and must not hold open the pipes of its parent's."""
    for worker in list(_living):
        worker.disown()
    _idle.clear()
    _lock.release()


os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_forget_all)
