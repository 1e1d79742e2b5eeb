"""Khronos's validator and disassembler."""

import shutil
import subprocess


def available():
    return shutil.which("spirv-val") is not None


def validate(data):
    done = subprocess.run(["spirv-val", "-"], input=data, capture_output=True)
    assert not done.returncode, done.stderr.decode(errors="replace")


def disassemble(data):
    return subprocess.run(["spirv-dis", "-"], input=data, capture_output=True, check=True).stdout.decode()
