"""The one rule that turns findings into a result's flags, and so into its status."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from anthropometry.core.distribution import MeasurementDistribution
from anthropometry.core.result import Flag, Status, get_worst_status
from anthropometry.quality.definitions import (
    BODY_TURNED,
    COMPENSATED_CODES,
    FEET_CUT_OFF,
    FRONT_ONLY,
    NO_PHOTO,
    NO_TAPE,
)

# The largest half-width, relative to the value, that is `ok`: about one size either way.
MAX_RELATIVE_HALF_WIDTHS = {"chest": 0.08, "waist": 0.10, "hip": 0.08}
NOTED_WIDTH_FRACTION = 0.85  # of those limits: above it, an `ok` row gets its advice as notes
_NOTED_CODES = (FRONT_ONLY.code, NO_PHOTO.code)  # a mislaid photo must not go unnoticed
# The regression's training includes these, so a pair still beats the front alone, and is covered.
TOLERATED_SIDE_CODES = (BODY_TURNED.code, FEET_CUT_OFF.code)


@dataclass(frozen=True)
class Findings:
    """The output of every check on one person.

    Attributes
    ----------
    flags : sequence of Flag
        From the pairing, the capture checks, the method, and the comparison with stated values.
    advice : sequence of Flag
        How to narrow the intervals. It is reported only if they are too wide, or nearly.
    models_capture : bool
        Whether the intervals allow for the clothes and the pose.
    """

    flags: Sequence[Flag]
    advice: Sequence[Flag] = (NO_TAPE.make_flag("review"),)
    models_capture: bool = True


def assign_status(findings: Findings, distribution: MeasurementDistribution) -> tuple[Flag, ...]:
    """Select the flags to report. The worst of their statuses is the result's.

    A photo that failed was left out of `distribution`, so it only sends the row to review.

    Parameters
    ----------
    findings : Findings
    distribution : MeasurementDistribution
        The final one, after calibration and tape values. Empty if there was too little evidence.

    Returns
    -------
    tuple of Flag
    """
    if not distribution.marginals or has_fatal_flag(findings.flags):
        return tuple(findings.flags)
    flags = [replace(f, status="review") if f.status == "failed" else f for f in findings.flags]
    if not findings.models_capture:
        return tuple(flags)
    notes = [replace(flag, status="ok") for flag in flags if flag.code in _NOTED_CODES]
    flags = [flag for flag in flags if flag.code not in {*COMPENSATED_CODES, *_NOTED_CODES}]
    skipped_codes = {flag.code for flag in flags}
    if is_too_wide(distribution):
        skipped_codes |= set() if get_worst_status(flags) == "ok" else {NO_TAPE.code}
        flags += [flag for flag in findings.advice if flag.code not in skipped_codes]
    elif is_too_wide(distribution, NOTED_WIDTH_FRACTION):
        skipped_codes.add(NO_TAPE.code)
        flags += [replace(f, status="ok") for f in findings.advice if f.code not in skipped_codes]
    return (*flags, *(note for note in notes if all(note.code != flag.code for flag in flags)))


def has_fatal_flag(flags: Iterable[Flag]) -> bool:
    """Return whether the person must not be measured, whichever photos are left out."""
    return any(flag.status == "failed" and not flag.views for flag in flags)


def find_untrusted_views(flags: Iterable[Flag], side_status: Status = "review") -> set[str]:
    """Return the names of the views to leave out of the estimate.

    The front is left out if it failed. The side is left out from `side_status` up, as the front
    alone gives intervals that hold, and a faulty side view gives narrower ones that do not. The
    faults in `TOLERATED_SIDE_CODES` are the exceptions.
    """
    return {
        view
        for flag in flags
        for view in flag.views
        if flag.code not in COMPENSATED_CODES
        if flag.status == "failed"
        or ((view, flag.status) == ("side", side_status) and flag.code not in TOLERATED_SIDE_CODES)
    }


def is_too_wide(distribution: MeasurementDistribution, scale: float = 1) -> bool:
    """Return whether a half-width exceeds `scale` times its `MAX_RELATIVE_HALF_WIDTHS`."""
    return any(
        distribution[name].half_width > scale * fraction * distribution[name].value
        for name, fraction in MAX_RELATIVE_HALF_WIDTHS.items()
        if name in distribution
    )
