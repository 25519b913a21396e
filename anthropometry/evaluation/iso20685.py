"""The mean-error test of ISO 20685-1, for the equivalence of scanner and tape measurements."""

from typing import Any

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.measurements import GIRTHS, LENGTHS
from anthropometry.evaluation.agreement import Z_95, compute_person_means

MIN_ISO_SUBJECT_COUNT = 40

# The standard gives one limit per measurement category. The assignment to categories is ours.
_LARGE_GIRTHS = (
    *("high_bust", "chest", "underbust", "natural_waist", "waist"),
    *("abdomen", "trouser_waist", "high_hip", "hip"),
)
_HEIGHTS = ("shoulder_to_crotch", "inside_leg", "outside_leg")
LIMIT_MM = {
    **dict.fromkeys(LENGTHS, 5),  # segment lengths
    **dict.fromkeys([*GIRTHS, "shoulder_breadth", *_HEIGHTS], 4),  # small girths and breadths
    **{name: 4 for name in LENGTHS if name.endswith("_height")},
    **dict.fromkeys(_LARGE_GIRTHS, 9),
    "head": 2,  # with hair
}


def run_mean_error_test(name: str, error_mm: Array, person_ids: Array) -> dict[str, Any]:
    """Test whether the 95% confidence interval of the mean error lies within +/- `limit_mm`.

    `passed` is None with fewer than `MIN_ISO_SUBJECT_COUNT` subjects, or if `name` has no limit
    (an arc, an angle or a custom measurement).
    """
    errors, limit = compute_person_means(error_mm, person_ids), LIMIT_MM.get(name)
    if limit is None or len(errors) < MIN_ISO_SUBJECT_COUNT:
        return {"limit_mm": limit, "interval_mm": None, "passed": None}
    half_width = Z_95 * errors.std(ddof=1) / np.sqrt(len(errors))
    low, high = float(errors.mean() - half_width), float(errors.mean() + half_width)
    interval = [round(low, 2), round(high, 2)]
    return {"limit_mm": limit, "interval_mm": interval, "passed": -limit <= low and high <= limit}
