"""What the runtime's tests share."""

import subprocess
import sys
import textwrap
from functools import cache
from pathlib import Path

import hipc

DIRECTORY = Path(__file__).parent


@cache
def compiled(source, filename="k.cu", arch="cpu", **options):
    return hipc.compile(source, arch=arch, filename=filename, **options)


def load(source, optimized=False, **options):
    """A small launch with checks runs code that is not optimised, unless it is told to."""
    module = hipc.load(compiled(source, **options))
    if optimized:
        module.device.allowances = dict.fromkeys(module.device.allowances, 0)
    return module


def load_file(path, **options):
    return load(path.read_text(), filename=f"{path.parent.name}/{path.name}", **options)


def python(script, folder, **keywords):
    """What a script prints, in a process of its own."""
    (folder / "script.py").write_text(textwrap.dedent(script))
    result = subprocess.run(
        [sys.executable, "script.py"], cwd=folder, capture_output=True, text=True, timeout=120, **keywords
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout
