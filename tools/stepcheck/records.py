"""The immutable values that flow from each layer to the next."""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """A frozen dataclass, except that mypy does the freezing.

    `frozen=True` compiles six methods for each class at every start, and this compiles one.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would work out a signature
    made: Any = dataclass(eq=False, repr=False)(cls)
    compared = [part.name for part in fields(made) if part.compare]
    key = attrgetter(*compared or ["__class__"])

    def equals(self: T, other: Any) -> Any:
        return key(self) == key(other) if type(other) is type(self) else NotImplemented

    def shown(self: T) -> str:
        parts = (f"{part.name}={getattr(self, part.name)!r}" for part in fields(made) if part.repr)
        return f"{cls.__name__}({', '.join(parts)})"

    made.__eq__, made.__hash__, made.__repr__ = equals, lambda self: hash(key(self)), shown
    return cls
