import os

import pytest

from hipc.backend import pool
from hipc.ir import verifier
from tests import devices
from tests.oracles import llvm_mc

verifier.enabled = True  # every compilation in the tests checks its IR after each pass


@pytest.fixture(params=devices.parameters(), scope="session")
def device(request):
    return request.param


@pytest.fixture(params=devices.parameters(lambda device: device.warp_size == 32), scope="session")
def family_device(request):
    """One device for each instruction set, for tests to which the number of lanes makes no difference."""
    return request.param


@pytest.fixture(scope="session")
def cpu():
    return devices.DEVICES["cpu32"]


@pytest.fixture(scope="session", autouse=True)
def _assemble_all_amd_code():
    """Whenever a test makes an object for AMD, llvm-mc must accept the same code as text."""
    ask = pool.ask

    def ask_and_assemble(request):
        reply = ask(request)
        (triple, processor, features, *_), *_, output = request
        if triple.startswith("amdgcn") and output == "object" and llvm_mc.find():
            llvm_mc.assemble(ask((*request[:-1], "asm")), processor, features)
        return reply

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool, "ask", ask_and_assemble)
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """With HIPC_NO_SKIPS set, as in CI, only a test that needs a real GPU may skip."""
    report = yield
    needs_gpu = any(item.iter_markers("rocm")) or any(item.iter_markers("cuda"))
    if report.skipped and os.environ.get("HIPC_NO_SKIPS") and not needs_gpu and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"this test may not skip: {report.longrepr[2]}"
    return report
