"""One person's result from the height, the weight, the sex and any tape values."""

from collections.abc import Sequence

from anthropometry.core.capture import Person
from anthropometry.core.measurements import GIRTHS, get_region_measurements
from anthropometry.core.result import Flag, Result, get_worst_status
from anthropometry.estimators.prior import compute_prior_distribution
from anthropometry.models import cache_per_model_directory, compute_models_digest, get_models_label
from anthropometry.pipeline.conclusion import complete_result
from anthropometry.quality.definitions import NO_PHOTO, TOO_LITTLE_INPUT
from anthropometry.quality.person import check_person, check_stated_weight
from anthropometry.quality.status import Findings, has_fatal_flag

# A taped neck, wrist or length leaves the trunk almost as open as the height alone does.
_TRUNK_GIRTHS = frozenset(GIRTHS) & set(get_region_measurements("chest", "waist"))


def measure_without_photos(person: Person, flags: Sequence[Flag] = ()) -> Result:
    """Estimate a person's measurements from the population's distribution.

    Parameters
    ----------
    person : Person
        It needs a weight or a tape value beside the height.
    flags : sequence of Flag
        The findings so far, such as why no photo can be used.

    Returns
    -------
    Result
        With the basis `roster` or `tape`, or else failed. Not yet sized.
    """
    flags = tuple(dict.fromkeys([*flags, *check_person(person)]))
    if not has_roster_evidence(person) and get_worst_status(flags) != "failed":
        flags += (TOO_LITTLE_INPUT.make_flag("failed"),)
    if not has_roster_evidence(person) or has_fatal_flag(flags):
        return Result(person, flags=flags)
    result = Result(person, method="prior", model=get_models_label(), model_digest=_get_digest())
    no_photo = NO_PHOTO.make_flag("review")
    findings = Findings((*flags, *check_stated_weight(person), no_photo), advice=[no_photo])
    return complete_result(result, compute_prior_distribution(person), "roster", findings)


def has_roster_evidence(person: Person) -> bool:
    """Return whether `person` says enough of the body's girths to be measured with no photo."""
    return bool(person.weight_kg) or not person.tape_cm.keys().isdisjoint(_TRUNK_GIRTHS)


_get_digest = cache_per_model_directory(compute_models_digest)
