"""Fits the prior's extra error on ASRAN (Royal Australian Navy), and its age effect on ANSUR II."""

import math
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from anthropometry.core.capture import Person, Sex
from anthropometry.core.measurements import INTERVAL_Z, MEASUREMENTS
from anthropometry.estimators.corrected import compute_distribution
from anthropometry.estimators.evidence import add_input_errors
from anthropometry.estimators.metadata import condition_on_metadata
from anthropometry.estimators.photo_model import load_photo_model
from anthropometry.estimators.prior import PRIOR_FILE, PRIOR_KIND, AgeEffect
from anthropometry.learning.conformal import COVERAGE
from anthropometry.models import save_model
from anthropometry.training.body.surveys import read_ansur
from anthropometry.training.job import Job

#: The survey's code or formula for each measurement whose definition agrees with ours.
ASRAN_CODES = {
    **{"head": "M28", "neck": "M45", "neck_base": "M29", "chest": "M33", "underbust": "M34"},
    **{"abdomen": "M35", "hip": "M36", "wrist": "M63", "thigh": "M67", "knee": "M68"},
    **{"calf": "M69", "ankle": "M70", "shoulder_breadth": "M48", "shoulder_length": "M30"},
    **{"arm_length": "M62", "inside_leg": "M08", "knee_height": "M83", "hip_height": "M80"},
    **{"shoulder_to_elbow": "M60", "shoulder_to_crotch": "M03 - M08"},
}
# The girths that set `reference_age`. In ANSUR II, their definitions are ours.
TRUNK_GIRTHS = ["chest", "abdomen", "hip"]
_CONFIDENCE_Z = 1.28  # the coverage is then reached with 90% confidence, given the sample's size


def read_asran(directory: Path) -> pd.DataFrame:
    """Read `sex`, `height`, `weight` and the measurements of `ASRAN_CODES`, in cm and kg."""
    tables = []
    for sex in ("female", "male"):
        table = pd.read_csv(directory / f"asran_{sex}.csv.gz").rename(columns=lambda text: text[:3])
        lengths = {
            name: table.eval(code) / 10 for name, code in (ASRAN_CODES | {"height": "M38"}).items()
        }
        tables.append(pd.DataFrame({"sex": sex, "weight": table["M40"], **lengths}))
    return pd.concat(tables, ignore_index=True).dropna(subset=["height", "weight"])


def read_ansur_with_ages(directory: Path, sex: Sex) -> pd.DataFrame:
    """Read the columns of `read_ansur`, and `age` in years."""
    ages = pd.read_csv(directory / f"ansur2_{sex}.csv.gz", usecols=["Age"])["Age"]
    return read_ansur(directory, sex).assign(age=ages)


def train_prior(job: Job) -> None:
    people = read_asran(job.sources[0])
    extra_stds = {sex: fit_extra_stds(rows) for sex, rows in people.groupby("sex")}
    age_effects = {
        sex: asdict(fit_age_effect(read_ansur_with_ages(job.sources[0], sex), sex))
        for sex in ("female", "male")
    }
    settings = {"extra_stds": extra_stds, "age_effects": age_effects}
    save_model(job.output_directory / PRIOR_FILE, PRIOR_KIND, {}, settings)


def fit_age_effect(people: pd.DataFrame, sex: Sex) -> AgeEffect:
    """Regress each log measurement of `people` on `age`, log `height` and log `weight`.

    A measurement that `people` lacks gets the slope that the prior's covariance implies. The
    reference age is the one at which the regression's `TRUNK_GIRTHS` are nearest to the prior's.
    """
    names = [name for name in MEASUREMENTS if name in people]
    logs = np.log(people[["height", "weight", *names]])
    design = np.c_[people.age, logs[["height", "weight"]], np.ones(len(people))]
    slopes = pd.Series(np.linalg.lstsq(design, logs[names])[0][0], names)

    log_means = logs.mean()
    person = Person(math.exp(log_means["height"]), math.exp(log_means["weight"]), sex)
    prior = add_input_errors(load_photo_model().prior(person.height_cm))
    prior = one_year_older = condition_on_metadata(prior, person, has_photos=False)
    for name in names:
        one_year_older = one_year_older.given(name, prior.means[name] + slopes[name], std=0)

    differences = (pd.Series(prior.means) - log_means)[TRUNK_GIRTHS]
    years = np.linalg.lstsq(slopes[TRUNK_GIRTHS].to_frame(), differences)[0].item()
    return AgeEffect(
        float(people.age.mean() + years),
        {name: one_year_older.means[name] - prior.means[name] for name in MEASUREMENTS},
    )


def fit_extra_stds(people: pd.DataFrame) -> dict[str, float]:
    """Return the relative std to add to each measurement, for intervals that cover `people`.

    Offsets are left in, so that an estimate means the same with photos and without. A measurement
    that the survey lacks gets the median ratio of added to predicted std.
    """
    bodies = [
        compute_distribution(
            add_input_errors(load_photo_model().prior(row.height)),
            Person(row.height, row.weight, row.sex),
            has_photos=False,
        )
        for row in people.itertuples()
    ]
    values, stds = (
        pd.DataFrame(
            [{n: getattr(body[n], field) for n in MEASUREMENTS} for body in bodies], people.index
        )
        for field in ("value", "std")
    )
    required = (((people[list(ASRAN_CODES)] - values) / INTERVAL_Z) ** 2 - stds**2) / values**2
    extra_stds = {}
    for name in ASRAN_CODES:
        if len(variances := required[name].dropna()):
            level = COVERAGE + _CONFIDENCE_Z * math.sqrt(COVERAGE * (1 - COVERAGE) / len(variances))
            extra_stds[name] = math.sqrt(max(variances.quantile(min(level, 1)), 0))
    relative_stds = (stds / values).median()
    ratio = np.median([std / relative_stds[name] for name, std in extra_stds.items()])
    return {name: extra_stds.get(name, float(ratio * relative_stds[name])) for name in MEASUREMENTS}
