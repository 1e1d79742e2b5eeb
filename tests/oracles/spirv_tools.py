"""Khronos's validator, assembler and disassembler."""

import re
import shutil
import subprocess


def available():
    return shutil.which("spirv-val") is not None


def run(tool, data, *options):
    done = subprocess.run([f"spirv-{tool}", *options, "-"], input=data, capture_output=True)
    assert not done.returncode, done.stderr.decode(errors="replace")
    return done.stdout


def disassemble(data):
    return run("dis", data).decode()


def validate(data):
    # Debian 12's validator takes a module that reads the clock for a graphics shader. It judges the rest of one.
    if b"SPV_KHR_shader_clock" in data:
        text = re.sub(r"OpReadClockKHR (\S+).*", r"OpUndef \1", disassemble(data))
        data = run("as", text.replace("OpCapability ShaderClockKHR", "").encode(), "--target-env", "spv1.3", "-o", "-")
    run("val", data)
