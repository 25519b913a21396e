"""The estimated camera parameters of one photo."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Viewpoint:
    """The camera's pitch and focal length, each with its standard deviation.

    Parameters
    ----------
    pitch_deg : float
        The angle of the optical axis above horizontal.
    focal_px : float
        The focal length, in the capture's pixels.
    pitch_deviation_deg : float
        The standard deviation of `pitch_deg`.
    focal_deviation : float
        The standard deviation of `focal_px`, as a fraction of it.
    sources : tuple of str
        The evidence used: a subset of `body`, `room`, `lens` and `sensor`.
    """

    pitch_deg: float
    focal_px: float
    pitch_deviation_deg: float = 0.0
    focal_deviation: float = 0.0
    sources: tuple[str, ...] = ()
