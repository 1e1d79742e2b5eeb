import os

import pytest

from tests import devices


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


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """With HIPC_NO_SKIPS set, as in CI, only a test that needs a real GPU may skip."""
    report = yield
    needs_gpu = any(item.iter_markers("rocm")) or any(item.iter_markers("cuda"))
    if report.skipped and os.environ.get("HIPC_NO_SKIPS") and not needs_gpu and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"this test may not skip: {report.longrepr[2]}"
    return report
