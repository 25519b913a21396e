"""Names for the columns of a learner's inputs or outputs."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from anthropometry.core.arrays import Array
from anthropometry.core.errors import InputError


def stack_rows(rows: Sequence[Mapping[str, ArrayLike]]) -> dict[str, Array]:
    """Stack `rows` of named blocks into one table, whose every block has a leading row axis."""
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


@dataclass(frozen=True)
class Blocks:
    """The shape of each named block in one row. A scalar has the shape ().

    >>> blocks = Blocks.from_table({"widths": np.zeros((50, 2)), "height": np.zeros(50)})
    >>> blocks.join({"height": 170, "age": 30, "widths": [31, 28]})
    array([ 31.,  28., 170.])
    """

    shapes: dict[str, tuple[int, ...]]

    @classmethod
    def from_table(cls, table: Mapping[str, ArrayLike]) -> Blocks:
        """Read the block shapes from `table`, whose every value has a leading row axis."""
        return cls({name: np.shape(rows)[1:] for name, rows in table.items()})

    @property
    def sizes(self) -> list[int]:
        return [math.prod(shape) for shape in self.shapes.values()]

    def join(self, named_blocks: Mapping[str, ArrayLike]) -> Array:
        """Concatenate the blocks of one row or many, ignoring other keys of `named_blocks`."""
        columns = []
        for name, shape in self.shapes.items():
            block = np.asarray(named_blocks.get(name, np.nan), float)
            row_shape = block.shape[: block.ndim - len(shape)]
            if name not in named_blocks or block.shape != row_shape + shape or len(row_shape) > 1:
                raise InputError(
                    f"The model was fitted on the feature {name}, of shape {shape}, which this "
                    "version does not give it. Fit it again."
                )
            columns.append(block.reshape(*row_shape, math.prod(shape)))
        return np.concatenate(columns, axis=-1)

    def split(self, joined: Array) -> dict[str, Array]:
        """Split `joined` into named blocks. This is the inverse of `join`."""
        ends = np.cumsum(self.sizes)
        parts = zip(self.shapes.items(), np.split(joined, ends[:-1], axis=-1), strict=True)
        return {name: part.reshape(joined.shape[:-1] + shape) for (name, shape), part in parts}

    def to_array(self) -> Array:
        return np.array(json.dumps(self.shapes))

    @classmethod
    def from_array(cls, array: Array) -> Blocks:
        return cls({name: tuple(shape) for name, shape in json.loads(str(array)).items()})
