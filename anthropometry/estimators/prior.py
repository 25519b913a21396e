"""The distribution of a person's measurements with no photo."""

from dataclasses import dataclass, replace

import numpy as np

from anthropometry.core.capture import Person
from anthropometry.core.distribution import MeasurementDistribution
from anthropometry.estimators.corrected import compute_distribution
from anthropometry.estimators.evidence import add_input_errors
from anthropometry.estimators.photo_model import load_photo_model
from anthropometry.models import cache_per_model_directory, get_model_path, load_model

PRIOR_FILE, PRIOR_KIND = "prior.npz", "prior"
MAX_SURVEY_AGE = 58  # of ANSUR II; the slopes are not extrapolated beyond it


@dataclass(frozen=True)
class AgeEffect:
    """The linear effect of age on the log measurements of one sex, at equal height and weight."""

    reference_age: float  # the age at which the prior needs no offset
    slopes: dict[str, float]  # per year, by measurement name

    def compute_log_offsets(self, age: float, names: tuple[str, ...]) -> np.ndarray:
        """Return the offset of each of `names` at `age`; 0 for a name without a slope."""
        years = min(age, MAX_SURVEY_AGE) - self.reference_age
        return years * np.array([self.slopes.get(name, 0) for name in names])


def compute_prior_distribution(person: Person) -> MeasurementDistribution:
    """Condition the population's distribution on the height, the weight, the sex and the age.

    Each measurement also gets an independent error, by which real people of that sex differ from
    the rendered population. `anthropometry train all` fits it on a survey.

    Parameters
    ----------
    person : Person
        Its tape values are not used.

    Returns
    -------
    MeasurementDistribution
    """
    body = add_input_errors(load_photo_model().prior(person.height_cm))
    survey_stds = _load_survey_stds(person.sex, body.names)
    body = replace(body, covariance=body.covariance + np.diag(survey_stds**2))
    if person.age is not None and (effects := _load_age_effects(person.sex)):
        offsets = [effect.compute_log_offsets(person.age, body.names) for effect in effects]
        body = replace(body, mean=body.mean + np.mean(offsets, axis=0))
    return compute_distribution(body, person, has_photos=False)


@cache_per_model_directory
def _load_age_effects(sex: str | None) -> list[AgeEffect]:
    """Return the effect for `sex`, or both if it is None. An older file has none."""
    by_sex = load_model(get_model_path(PRIOR_FILE), PRIOR_KIND).settings.get("age_effects", {})
    return [AgeEffect(**fields) for key, fields in by_sex.items() if sex in (key, None)]


@cache_per_model_directory
def _load_survey_stds(sex: str | None, names: tuple[str, ...]) -> np.ndarray:
    """Return the relative std of each of `names`; the larger of both sexes' if `sex` is None."""
    by_sex = load_model(get_model_path(PRIOR_FILE), PRIOR_KIND).settings["extra_stds"]
    tables = [by_sex[sex]] if sex else by_sex.values()
    return np.max([[table.get(name, 0) for name in names] for table in tables], axis=0)
