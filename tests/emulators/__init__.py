"""Interpreters that run hipc's GPU output without a GPU, and the parts that they share."""


class EmulatorError(Exception):
    """The program did something illegal, or something that the emulator does not know."""


class Trap(EmulatorError):
    """The program stopped itself, as a failed `assert` does."""
