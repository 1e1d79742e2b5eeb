"""The decorator behind every tree node: a dataclass that compares by identity and is cheap to define."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """Generate `__init__` alone. Each further method is compiled at import, which a cold start would pay for."""
    return dataclass(eq=False, repr=False)(cls)
