"""Type aliases for the package's arrays."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
type Image = Array  # (height, width, 3) RGB uint8
type Mask = Array  # (height, width) bool
type Points = Array  # (n, 2) as (x, y) with y down, or (n, 3) as (x, y, z) with y up
