"""The ellipse model of a girth."""

import math


def ellipse_perimeter(width: float, depth: float) -> float:
    """Approximate the perimeter of an ellipse by Ramanujan's second formula.

    With semi-axes a and b, and h = ((a - b) / (a + b))², it is
    π (a + b) (1 + 3h / (10 + √(4 - 3h))).

    Parameters
    ----------
    width, depth : float
        The two diameters, 2a and 2b, in the same unit.

    Returns
    -------
    float
        In that unit.

    Examples
    --------
    >>> round(ellipse_perimeter(10, 6), 3)
    25.527
    """
    a, b = width / 2, depth / 2
    h = ((a - b) / (a + b)) ** 2
    return math.pi * (a + b) * (1 + 3 * h / (10 + math.sqrt(4 - 3 * h)))
