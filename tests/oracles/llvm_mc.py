"""LLVM's assembler, which checks operands that its code generator encodes without a word."""

import functools
import re
import shutil
import subprocess


@functools.cache
def find():
    return shutil.which("llvm-mc-22")


def assemble(text, processor, features=""):
    """A relocatable object for AMD."""
    text = re.sub(rb"[\x80-\xff]", b"_", text)  # LLVM prints such a kernel's name without the quotes that it needs
    options = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}", f"-mattr={features}", "-filetype=obj"]
    done = subprocess.run([find(), *options], input=text, capture_output=True)
    assert not done.returncode, f"llvm-mc refuses this code for {processor}: {done.stderr.decode(errors='replace')}"
    return done.stdout
