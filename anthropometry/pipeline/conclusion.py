"""The last steps for one person, whatever the evidence: tape values, checks and the status."""

from collections.abc import Sequence
from dataclasses import replace

from anthropometry.core.distribution import MeasurementDistribution
from anthropometry.core.result import NO_PHOTO_BASES, Basis, Flag, Result, get_worst_status
from anthropometry.estimators.tape import condition_on_tape
from anthropometry.quality.definitions import make_tape_conflict_flag
from anthropometry.quality.person import check_estimate
from anthropometry.quality.status import Findings, assign_status


def complete_result(
    result: Result,
    distribution: MeasurementDistribution,
    basis: Basis,
    findings: Findings,
) -> Result:
    """Condition `distribution` on the tape values that it does not contradict, and set the status.

    Parameters
    ----------
    result : Result
        With the person and the provenance.
    distribution : MeasurementDistribution
        Before any tape value.
    basis : {"front+side", "front", "roster"}
        `roster` becomes `tape` if a tape value is accepted.
    findings : Findings
        From the checks so far.

    Returns
    -------
    Result
        Not yet sized. A failed one has no distribution.
    """
    person = result.person
    assert person
    conflicts = distribution.find_tape_conflicts(person.tape_cm)
    tape_cm = {name: value for name, value in person.tape_cm.items() if name not in conflicts}
    distribution = condition_on_tape(distribution, tape_cm)
    flags = list(findings.flags)
    if conflicts:
        evidence = "other details" if basis in NO_PHOTO_BASES else "photos"
        flags.append(make_tape_conflict_flag(conflicts, evidence))
    flags += check_estimate(distribution, person)
    result = replace(result, flags=assign_status(replace(findings, flags=flags), distribution))
    if get_worst_status(result.flags) == "failed":
        return result
    basis = "tape" if basis == "roster" and tape_cm else basis
    return replace(result, distribution=distribution, basis=basis)


def prepend_flags(result: Result, flags: Sequence[Flag]) -> Result:
    """Add the findings of the roster and the pairing to a result whose status has been assigned."""
    if not flags:
        return result
    added = assign_status(Findings(flags, advice=()), result.distribution)
    return replace(result, flags=added + result.flags)
