"""`python -m hipc`."""

from hipc.cli import run

run()
