"""LLVM's worker processes never take their host down, and never outlive it."""

import os
import select
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

from hipc import isel
from hipc.backend import pool
from hipc.base.diagnostics import SourceError
from hipc.base.source import SourceFile, Token
from hipc.isel.generator import Code
from hipc.targets import TARGETS, Configuration

WHERE = Token("name", "k", SourceFile("k.cu", "k\n"), 0)
KERNEL = "define ptx_kernel void @k(ptr %out) {{\n store i32 {}, ptr %out\n ret void\n}}"


def ptx(number=7):
    return isel.generator_for(Configuration(TARGETS["sm_90"])).compile(Code(KERNEL.format(number), ["O2"]), WHERE)


def script(text, **options):
    """A fresh interpreter, with no `__main__` guard."""
    opening = "import os, signal\nfrom tests.backend.test_pool import *\n"
    return subprocess.Popen([sys.executable, "-c", opening + textwrap.dedent(text)], text=True, **options)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("this is not IR", "expected top-level entity"),
        ("define void @f() {\n %x = add i32 %x, 1\n ret void\n}", "Only PHI nodes may reference their own value"),
        ("define double @f(double %x) {\n %y = call double @llvm.exp(double %x)\n ret double %y\n}", "fexp"),
        ("define i32 @f() {\n %y = call i32 @llvm.nvvm.activemask()\n ret i32 %y\n}", "activemask"),
    ],
)
def test_what_llvm_refuses_or_dies_of_is_an_error(text, reason):
    expected = ptx()
    with pytest.raises(SourceError, match=f"k.cu:1:1: error: LLVM cannot compile this file for gfx942: .*{reason}"):
        isel.generator_for(Configuration(TARGETS["gfx942"])).compile(Code(text, ["O2"]), WHERE)
    assert ptx() == expected


def test_a_worker_is_kept_and_a_killed_one_replaced():
    expected = ptx()
    worker = pool._idle[-1]
    assert ptx() == expected
    assert pool._idle[-1] is worker
    os.kill(worker.process, signal.SIGKILL)
    os.waitid(os.P_PID, worker.process, os.WEXITED | os.WNOWAIT)
    assert ptx() == expected


def test_a_worker_that_has_done_its_share_is_replaced(monkeypatch):
    expected = ptx()
    worker = pool._idle[-1]
    monkeypatch.setattr(pool, "MAX_REQUESTS", worker.requests + 1)
    assert ptx() == expected
    assert worker not in pool._living
    assert worker.has_died()


def test_threads_get_their_own_answers():
    numbers = range(1000, 1030)
    with ThreadPoolExecutor(3) as threads:
        for number, text in zip(numbers, threads.map(ptx, numbers), strict=True):
            assert b" %d;" % number in text
    assert len(pool._living) <= pool.CORES


def test_both_sides_of_a_fork_compile():
    process = script("""
        ptx()
        child = os.fork()
        right = all(b" %d;" % number in ptx(number) for number in (range(100, 120) if child else range(200, 220)))
        raise SystemExit(not right or bool(child and os.waitpid(child, 0)[1]))
    """)
    assert process.wait() == 0


def test_an_interrupted_request_leaves_no_stale_reply(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pool.marshal, "load", interrupt)
        ptx(111)
    assert b" 222;" in ptx(222)


@pytest.mark.parametrize("ending", ["pass", "os._exit(0)", "os.kill(os.getpid(), signal.SIGKILL)"])
def test_a_worker_ends_with_its_parent(ending):
    # The worker inherits one end of this pipe, which therefore closes only when it has ended too.
    watched, inherited = os.pipe()
    process = script(f"ptx()\n{ending}", pass_fds=[inherited])
    os.close(inherited)
    process.wait()
    assert select.select([watched], [], [], 60)[0]
    os.close(watched)


def test_warming_up_imports_next_to_nothing():
    text = "import sys; from hipc.backend import warm_up; warm_up(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", text], check=True, capture_output=True, text=True).stdout.split()
    assert not {"llvmlite", "subprocess", "threading", "hipc.ir"} & set(modules)
