"""The version of hipc."""

__version__ = "0.1.0"
