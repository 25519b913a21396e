"""Filling outlines without bias. OpenCV's fills are about half a pixel too wide on each side."""

import numpy as np

from anthropometry.core.arrays import Array, Points
from anthropometry.core.compiled import jit_compile

_SCAN_LINES_PER_ROW = 4  # vertical supersampling
_FIXED_POINT_SCALE = 64  # fixed-point units per grey level


def fill_rings(rings: list[Points], shape: tuple[int, ...]) -> Array:
    """Compute the fraction of each pixel that `rings` enclose, from 0 to 255.

    A ring that runs anticlockwise on the screen adds area, and a clockwise one is a hole.
    """
    coverage = np.zeros(shape[:2], np.uint8)
    if rings:
        starts = np.vstack(rings) + 0.5
        ends = np.vstack([np.roll(ring, -1, axis=0) for ring in rings]) + 0.5
        box = np.clip([starts.min(axis=0), starts.max(axis=0) + 2], 0, None)
        (left, top), (right, bottom) = box.astype(int)
        window = coverage[top:bottom, left:right]
        window[:] = _fill_scan_lines(starts - (left, top), ends - (left, top), *window.shape)
    return coverage


@jit_compile
def _fill_scan_lines(starts: Points, ends: Points, rows: int, columns: int) -> Array:
    """Record each scan line's edge crossings, then take their cumulative sum along each row."""
    deltas = np.zeros((rows, columns + 2), np.int32)  # integer sums are faster
    for i in range(len(starts)):
        (x0, y0), (x1, y1) = starts[i], ends[i]
        first, last = (
            np.ceil(min(y0, y1) * _SCAN_LINES_PER_ROW - 0.5),
            np.ceil(max(y0, y1) * _SCAN_LINES_PER_ROW - 0.5),
        )
        delta = (255 if y1 > y0 else -255) * _FIXED_POINT_SCALE // _SCAN_LINES_PER_ROW
        for line in range(max(int(first), 0), min(int(last), rows * _SCAN_LINES_PER_ROW)):
            x = x0 + (x1 - x0) * ((line + 0.5) / _SCAN_LINES_PER_ROW - y0) / (y1 - y0)
            column, fraction = divmod(min(max(x, 0), columns), 1)
            carry = round(delta * fraction)
            deltas[line // _SCAN_LINES_PER_ROW, int(column)] += delta - carry
            deltas[line // _SCAN_LINES_PER_ROW, int(column) + 1] += carry
    coverage = np.empty((rows, columns), np.uint8)
    for row in range(rows):
        total = _FIXED_POINT_SCALE // 2
        for x in range(columns):
            total += deltas[row, x]
            coverage[row, x] = min(max(total // _FIXED_POINT_SCALE, 0), 255)
    return coverage
