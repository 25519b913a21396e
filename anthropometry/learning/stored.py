"""Storing a dataclass of arrays in a model file."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import ClassVar, Self

from anthropometry.core.arrays import Array


@dataclass(frozen=True, eq=False)
class StoredArrays:
    """Each field is stored as `<name>.<key>`, so that one file can hold several.

    The key is part of the file format. It is the field's name, unless `STORED_KEYS` maps it.
    """

    STORED_KEYS: ClassVar[Mapping[str, str]] = {}

    def to_arrays(self, name: str) -> dict[str, Array]:
        return {key: getattr(self, field) for field, key in self._keys(name).items()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], name: str) -> Self:
        return cls(**{field: arrays[key] for field, key in cls._keys(name).items()})

    @classmethod
    def _keys(cls, name: str) -> dict[str, str]:
        return {f.name: f"{name}.{cls.STORED_KEYS.get(f.name, f.name)}" for f in fields(cls)}
