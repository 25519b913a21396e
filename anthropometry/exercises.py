"""The check that the notebooks' exercises use."""

import numpy as np
from numpy.typing import ArrayLike


def check_answer(
    actual: object, expected: ArrayLike, *mistakes: tuple[str, ArrayLike], tolerance: float = 1e-3
) -> None:
    """Print "Correct." if `actual` equals `expected`, or raise an error that says what is wrong.

    Parameters
    ----------
    actual : object
        The student's result.
    expected : array-like of numbers, booleans or strings
    *mistakes : (str, array-like)
        A diagnosis, and the result that identifies it.
    tolerance : float
        The absolute error that is allowed in each number.

    Raises
    ------
    AssertionError
        With the diagnosis, and the expected and actual values.

    Examples
    --------
    >>> check_answer(2 * 3.14159, 6.283)
    Correct.
    >>> check_answer(3.142, 6.283, ("The argument is a radius.", 3.142))
    Traceback (most recent call last):
    AssertionError: The argument is a radius. Expected 6.283; got 3.142.
    """
    if _is_close(actual, expected, tolerance):
        print("Correct.")
        return
    diagnoses = [text for text, value in mistakes if _is_close(actual, value, tolerance)]
    if actual is None:
        diagnoses.append("The result is None. Is a return statement missing?")
    values = f"Expected {_format_value(expected)}; got {_format_value(actual)}."
    raise AssertionError(" ".join([*diagnoses[:1], values]))


def _is_close(actual: object, expected: ArrayLike, tolerance: float) -> bool:
    reference = np.asarray(expected)
    is_text = reference.dtype.kind == "U"
    try:
        array = np.asarray(actual, str if is_text else float)
    except TypeError, ValueError:  # ragged, or not numeric
        return False
    if is_text or array.shape != reference.shape:
        return np.array_equal(array, reference)
    return np.allclose(array, reference, rtol=0, atol=tolerance)


def _format_value(value: object) -> str:
    """Format `value` on one line, so that a traceback's last line holds the whole message."""
    with np.printoptions(precision=4, suppress=True, legacy="1.25"):
        return " ".join((f"{value:.6g}" if isinstance(value, float) else str(value)).split())
