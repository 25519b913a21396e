"""Estimates the default method's excess error on real people, beyond its predicted std."""

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.measurements import INTERVAL_Z
from anthropometry.estimators.evidence import MARGINS_FILE
from anthropometry.estimators.features import extract_shape_features
from anthropometry.estimators.photo_model import load_photo_model
from anthropometry.learning.conformal import COVERAGE
from anthropometry.learning.gaussian import Gaussian
from anthropometry.models import save_model
from anthropometry.pairing.record import SubjectRecord
from anthropometry.pipeline import Options, load_components, preprocess_pair
from anthropometry.training import bodym
from anthropometry.training.job import Job


def train_intervals(job: Job) -> None:
    """Fit the extra stds on one pair each of half of BodyM's people, minus an offset per sex."""
    (bodym_train,) = job.sources
    table = bodym.read_split(bodym_train)
    table = table[bodym.select_interval_rows(table)].groupby("person").head(1)
    records = bodym.build_subject_records(
        table, bodym.unpack_masks(table, bodym_train, job.cache_directory)
    )
    posteriors = list(job.map(_compute_photo_posterior, records, "Measuring"))
    table = table[[posterior is not None for posterior in posteriors]]
    valid_posteriors = [posterior for posterior in posteriors if posterior]
    extra_stds, median_stds = (
        {},
        {
            name: np.median([posterior.deviations[name] for posterior in valid_posteriors])
            for name in valid_posteriors[0].names
        },
    )
    for name, column in zip(
        [*bodym.BODYM_MEASUREMENTS, "weight"], [*bodym.BODYM_COLUMNS, "weight_kg"], strict=True
    ):
        errors = np.log(table[column]) - [posterior.means[name] for posterior in valid_posteriors]
        if name != "weight":  # lengths may differ by definition; weights cannot
            errors -= errors.groupby(table.sex).transform("mean")
        extra_stds[name] = _compute_extra_std(
            errors.to_numpy(),
            np.array([posterior.deviations[name] for posterior in valid_posteriors]),
        )
    # Measurements absent from BodyM get the mean ratio of extra std to predicted std.
    mean_extra_ratio = np.mean([extra_stds[name] / median_stds[name] for name in extra_stds])
    real_errors = {
        name: float(extra_stds.get(name, mean_extra_ratio * std))
        for name, std in median_stds.items()
    }
    save_model(job.output_directory / MARGINS_FILE, "margins", {}, {"real_errors": real_errors})


def _compute_photo_posterior(record: SubjectRecord) -> Gaussian | None:
    person = record.entry.person
    assert record.front and person
    pair = preprocess_pair(record.front, record.side, person, load_components(Options()))
    if pair.failed or not pair.front:
        return None
    return load_photo_model().predict(
        extract_shape_features(pair.front, pair.side), person.height_cm
    )[0]


def _compute_extra_std(errors: Array, stds: Array) -> float:
    """Return the std to add in quadrature to `stds` for 90% coverage of `errors`."""
    extra_variances = (errors / INTERVAL_Z) ** 2 - stds**2
    return float(np.sqrt(max(np.quantile(extra_variances, COVERAGE), 0)))
