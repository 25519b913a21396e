"""Checks that the photos and the roster describe one adult."""

from anthropometry.core.capture import Person
from anthropometry.core.distribution import MeasurementDistribution
from anthropometry.core.result import Flag
from anthropometry.estimators.metadata import MAX_WEIGHT_Z_SCORE, compute_weight_z_score
from anthropometry.estimators.photo_model import load_photo_model
from anthropometry.quality import definitions

ADULT_AGE = 18
ADULT_RANGES_CM = {"height": (140, 205), "chest": (70, 175), "waist": (52, 180), "hip": (76, 185)}


def check_person(person: Person) -> list[Flag]:
    """Check that `person` is an adult.

    Parameters
    ----------
    person : Person

    Returns
    -------
    list of Flag
        One `under_18` flag with the status `failed` if `person.age` is below 18, or else empty.
    """
    return definitions.UNDER_18.flag_if(person.age is not None and person.age < ADULT_AGE, "failed")


def check_stated_weight(person: Person) -> list[Flag]:
    """Flag a weight that the height alone makes implausible, as pounds for kilograms may."""
    if not person.weight_kg:
        return []
    z_score = compute_weight_z_score(load_photo_model().prior(person.height_cm), person.weight_kg)
    return definitions.UNUSUAL_WEIGHT.flag_if_above(z_score, MAX_WEIGHT_Z_SCORE)


def check_estimate(distribution: MeasurementDistribution, person: Person) -> list[Flag]:
    """Flag a height or a girth outside the range of the adults that the models were fitted on.

    Parameters
    ----------
    distribution : MeasurementDistribution
        Its `chest`, `waist` and `hip` values are compared with `ADULT_RANGES_CM`.
    person : Person

    Returns
    -------
    list of Flag
        One `unusual_body` flag, or else empty.
    """
    values_cm = {**distribution.values_cm, "height": person.height_cm}
    in_range = (
        low <= values_cm.get(name, low) <= high for name, (low, high) in ADULT_RANGES_CM.items()
    )
    return definitions.UNUSUAL_BODY.flag_if(not all(in_range))
