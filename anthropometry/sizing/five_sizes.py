"""The XS to XL chart behind Nguyen and Nguyen's experiment and their library of bodies.

The paper does not print its chart. This one is ours, spaced to give ANSUR II all five sizes.
"""

from collections.abc import Mapping

import numpy as np

from anthropometry.core.arrays import Array

#: Size labels, from smallest to largest.
FIVE_SIZES = ("XS", "S", "M", "L", "XL")

#: Sex -> measurement -> upper limits of XS, S, M and L, in cm. XL has no upper limit.
LIMITS_CM = {
    "female": {
        "height": (158, 164, 170, 176),
        "chest": (88, 95, 102, 109),
        "waist": (78, 86, 94, 102),
        "hip": (96, 102, 108, 114),
    },
    "male": {
        "height": (171, 177, 183, 189),
        "chest": (99, 106, 113, 120),
        "waist": (86, 95, 104, 113),
        "hip": (96, 102, 108, 114),
    },
}


def five_size_index(sex: str, values_cm: Mapping[str, Array | float]) -> Array:
    """Return the index in `FIVE_SIZES` of the largest size that any measurement requires.

    Parameters
    ----------
    sex : {"female", "male"}
    values_cm : mapping of str to float or array
        `height`, `chest`, `waist` and `hip` in cm, all of one shape.

    Returns
    -------
    array of int
        From 0 to 4, in the shape of the values. A value on a limit gets the larger size.

    Examples
    --------
    >>> FIVE_SIZES[five_size_index("male", {"height": 175, "chest": 108, "waist": 90, "hip": 99})]
    'M'
    """
    required_indices = [
        np.digitize(values_cm[name], limits) for name, limits in LIMITS_CM[sex].items()
    ]
    return np.max(required_indices, axis=0)
