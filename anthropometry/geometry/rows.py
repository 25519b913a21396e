"""Row-by-row widths of a silhouette, which need no landmarks."""

import cv2
import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.compiled import jit_compile

ROW_COUNT = 64
_LINES_PER_ROW = 3  # averaged in each row
_STEPS_PER_SIDE = 256  # to either side of the axis, over half the height: about 3 mm each


def measure_row_widths(coverage: Array, to_px: Array) -> dict[str, Array]:
    """Measure four widths in each of `ROW_COUNT` rows, from the figure's top to its bottom.

    Parameters
    ----------
    coverage : (height, width) uint8 array
    to_px : (2, 3) array
        From unit coordinates: y runs from 0 at the top to 1 at the bottom, with x = 0 on the axis.

    Returns
    -------
    dict of (ROW_COUNT,) arrays, in figure heights
        `area` is the summed width of all foreground runs, and `span` is the distance between the
        outermost edges. `core` is the width of the run that contains the axis, or minus the width
        of the gap that does. `middle` is the offset of the span's centre to the right of the axis.
    """
    step, line = 0.5 / _STEPS_PER_SIDE, 1 / (_LINES_PER_ROW * ROW_COUNT)
    to_unit = np.array([[step, 0, step / 2 - 0.5], [0, line, line / 2], [0, 0, 1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    grid = cv2.warpAffine(
        coverage, to_px @ to_unit, (2 * _STEPS_PER_SIDE, _LINES_PER_ROW * ROW_COUNT), flags=flags
    )
    by_line = _measure_lines(grid).reshape(ROW_COUNT, _LINES_PER_ROW, -1)
    widths = by_line.sum(axis=1).T * (step / 255 / _LINES_PER_ROW)
    return dict(zip(("area", "span", "core", "middle"), widths, strict=True))


@jit_compile
def _measure_lines(grid: Array) -> Array:
    """Return the four widths of each line of `grid`, in 255ths of a step."""
    widths = np.empty((len(grid), 4))
    for index, line in enumerate(grid):
        left_area, left, left_core, left_gap = _measure_ray(line[_STEPS_PER_SIDE - 1 :: -1])
        right_area, right, right_core, right_gap = _measure_ray(line[_STEPS_PER_SIDE:])
        core = left_core + right_core - left_gap - right_gap
        # If the foreground is entirely on one side of the axis, so is its near edge.
        if left_area == 0:
            left, core = -right_gap, core + right_gap
        elif right_area == 0:
            right, core = -left_gap, core + left_gap
        widths[index] = left_area + right_area, left + right, core, (right - left) / 2
    return widths


@jit_compile
def _measure_ray(ray: Array) -> tuple[float, float, float, float]:
    """Return the covered length of `ray`, and the distances from the axis to its last edge, to the
    end of the run at the axis, and to the first foreground sample.
    """
    area = extent = core = gap = 0
    peak, suffix_max, prefix_min, prefix_max = int(ray.max()), 0, 255, 0
    for index in range(len(ray)):
        level = int(ray[index])
        prefix_min, prefix_max = min(prefix_min, level), max(prefix_max, level)
        suffix_max = max(suffix_max, int(ray[len(ray) - 1 - index]))
        area, extent = area + level, extent + suffix_max
        core, gap = core + prefix_min, gap + peak - prefix_max
    return float(area), float(extent), float(core), float(gap)


def compute_horizontal_moments(coverage: Array) -> tuple[float, float]:
    """Return the x of the centroid of `coverage` and its third central moment in x; 0 if empty."""
    column_sums = cv2.reduce(coverage, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0]
    x = np.arange(len(column_sums), dtype=float)
    centroid = x @ column_sums / max(column_sums.sum(), 1)
    return float(centroid), float((x - centroid) ** 3 @ column_sums)


def is_skewed_left(coverage: Array) -> bool:
    """Test for a negative third moment in x. Mirroring flips its sign unless it is near zero."""
    return compute_horizontal_moments(coverage)[1] < 0
