"""Detect data-entry errors in a ground-truth table: wrong units, columns, rows and outliers.

Each error is a hypothesis, tested against the unmodified table by a likelihood ratio under the
estimates from the photos. NLL is the negative log likelihood.
"""

from dataclasses import dataclass
from functools import partial
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from anthropometry.core.arrays import Array
from anthropometry.core.errors import InputError
from anthropometry.core.measurements import INTERVAL_Z, get_column_name, get_measurement_unit
from anthropometry.evaluation.cohort import TapedResults
from anthropometry.io.tables.truth import GroundTruth
from anthropometry.learning.robust_pca import MAD_TO_STD

WRONG_UNIT_FACTOR = 1.8  # inches for centimetres gives 2.54; protocol differences are far smaller
MIN_RELATIVE_STD = 0.03  # no method has a smaller relative standard deviation on real subjects
DEGREES_OF_FREEDOM = 4  # of the errors' t distribution; heavy tails limit one typo's influence
MAX_INLIER_NLL = 2.0  # the NLL at a z-score of 2.2
MIN_LOG_LIKELIHOOD_RATIO = 8.0  # odds of about 3,000 to 1
MAX_INDEPENDENT_MEASUREMENTS = 3  # caps a row's evidence, as a subject's errors are correlated
TRUNK = ("chest", "waist", "hip")
MAX_PROTOCOL_RELATIVE_OFFSET = 0.1  # between two tape protocols for a `TRUNK` girth
OUTLIER_Z_SCORE = 4.0  # in standard deviations
MAX_RESIDUAL_STD_RATIO = 0.7  # residual std / tape std: about 0.25 normally, 1.4 if shuffled
MIN_STD_SAMPLE_COUNT = 5


@dataclass(frozen=True)
class Outlier:
    id: str
    measurement: str
    tape: float
    estimate: float

    def __str__(self) -> str:
        unit = get_measurement_unit(self.measurement)
        return (
            f"{self.id}'s {self.measurement} is {self.tape:g} {unit} by tape, "
            f"but {self.estimate:.1f} from the photos"
        )


def validate_ground_truth(cohort: TapedResults, truth: GroundTruth) -> None:
    """Raise `InputError` if `truth` has a wrong unit, mislabelled columns or shifted rows."""
    estimates, stds = _get_estimates_and_stds(cohort)
    tape = cohort.tape.set_axis(cohort.measurements, axis=1)
    # One row for each row of the tape table, in its order.
    estimates, stds, tape = (
        table.groupby(cohort.people["tape_row"]).mean().reindex(range(len(truth.rows)))
        for table in (estimates, stds, tape)
    )
    full_table = pd.DataFrame(truth.rows.values())[list(cohort.tape)].astype(float)
    ids = [row[truth.key] for row in truth.rows.values()]
    arrays = full_table, estimates[tape.columns], stds[tape.columns]
    _validate_row_alignment(ids, *(table.to_numpy() for table in arrays))
    lengths = [name for name in tape if get_measurement_unit(name) == "cm"]
    _validate_columns(tape[lengths], estimates, stds)
    _validate_units(tape[lengths], estimates)


def validate_correlation(cohort: TapedResults) -> None:
    """Raise `InputError` if the estimates explain too little of a tape column's variance.

    Only `TRUNK` is tested: other measurements vary too little between subjects to distinguish a
    shuffled column from tape noise.
    """
    estimates, stds = _get_estimates_and_stds(cohort)
    for name in (name for name in TRUNK if name in cohort.measurements):
        tape = cohort.tape[get_column_name(name)].where(estimates[name].notna())
        errors = tape - estimates[name]
        is_wide = _compute_robust_std(errors) > OUTLIER_Z_SCORE / 2 * stds[name].median()
        if (
            tape.count() >= MIN_STD_SAMPLE_COUNT
            and is_wide
            and errors.std() > MAX_RESIDUAL_STD_RATIO * tape.std()
        ):
            raise InputError(
                f"The tape values for {name} do not follow the photos: large people have small "
                "values, and small people large. Was a column sorted without the ids?"
            )


def find_outliers(cohort: TapedResults) -> list[Outlier]:
    """Find tape values that are outliers under both the reported and the cohort's error std."""
    estimates, stds = _get_estimates_and_stds(cohort)
    scored_outliers, ids = [], cohort.people["id"]
    for name in cohort.measurements:
        tape = cohort.tape[get_column_name(name)]
        errors, min_std = tape - estimates[name], 0.0
        if errors.count() >= MIN_STD_SAMPLE_COUNT:
            errors, min_std = errors - errors.median(), _compute_robust_std(errors)
        z_scores = errors.abs() / stds[name].clip(lower=min_std)
        scored_outliers += [
            (
                z_score,
                Outlier(ids[row], name, round(float(tape[row]), 1), float(estimates[name][row])),
            )
            for row, z_score in z_scores[z_scores > OUTLIER_Z_SCORE].items()
        ]
    return [outlier for _, outlier in sorted(scored_outliers, key=lambda pair: -pair[0])]


def _get_estimates_and_stds(cohort: TapedResults) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the estimates and standard deviations of the taped and `TRUNK` measurements."""
    names = list(dict.fromkeys([*cohort.measurements, *TRUNK]))
    values, low, high = (
        cohort.estimates.reindex(columns=[get_column_name(name, suffix) for name in names])
        .set_axis(names, axis=1)
        .astype(float)
        for suffix in ("", "low", "high")
    )
    return values, np.fmax((high - low) / (2 * INTERVAL_Z), MIN_RELATIVE_STD * values.abs())


def _validate_units(tape: pd.DataFrame, estimates: pd.DataFrame) -> None:
    for name, factor in (tape / estimates[tape.columns]).median().items():
        if factor > WRONG_UNIT_FACTOR or factor < 1 / WRONG_UNIT_FACTOR:
            raise InputError(
                f"The tape values for {name} are {factor:.2f} times what the photos show. "
                f"Check the column's heading and unit: inches go under {name}_in."
            )


def _validate_columns(tape: pd.DataFrame, estimates: pd.DataFrame, stds: pd.DataFrame) -> None:
    # Indexing a DataFrame for each pair of columns takes far longer than the arithmetic.
    tape_by_name, estimates_by_name, stds_by_name = (
        {name: cells.to_numpy() for name, cells in table.items()}
        for table in (tape, estimates, stds)
    )

    def compute_row_nll(heading: str, name: str, centred: bool) -> Array:
        errors = tape_by_name[heading] - estimates_by_name[name]
        errors = errors - np.nanmedian(errors) if centred else errors
        return _compute_nll(errors / stds_by_name[name])

    def compute_log_ratio(heading: str, other: str, centred: bool = False) -> float:
        """Return the evidence that the column under `heading` holds the measurement `other`."""
        heading_nll, other_nll = (compute_row_nll(heading, n, centred) for n in (heading, other))
        return float(np.nansum(heading_nll - other_nll))

    compute_centred_log_ratio = partial(compute_log_ratio, centred=True)
    for name, other in combinations(tape, 2):
        log_ratios = compute_log_ratio(name, other), compute_log_ratio(other, name)
        # A protocol offset can mimic a swap in the means, but not in the centred values.
        if (
            min(log_ratios) > 0
            and sum(log_ratios) > MIN_LOG_LIKELIHOOD_RATIO
            and compute_centred_log_ratio(name, other) + compute_centred_log_ratio(other, name) > 0
        ):
            raise InputError(
                f"The tape table's {name} and {other} columns seem to be swapped: each fits what "
                "the photos show of the other. Exchange their headings."
            )
    offsets = (tape / estimates[tape.columns] - 1).median().abs()
    for name, other in permutations(TRUNK, 2):
        is_far = offsets.get(name, 0) > MAX_PROTOCOL_RELATIVE_OFFSET
        if (
            is_far
            and compute_log_ratio(name, other) > MIN_LOG_LIKELIHOOD_RATIO
            and compute_centred_log_ratio(name, other) > 0
        ):
            raise InputError(
                f"The tape table's {name} column fits what the photos show of the {other}. "
                "Check its heading."
            )


def _validate_row_alignment(ids: list[str], tape: Array, estimates: Array, stds: Array) -> None:
    """Test for a shift of one row up or down in any contiguous range of `tape`."""

    def compute_centred_nll(values: Array) -> pd.DataFrame:
        errors = pd.DataFrame(values - estimates)
        return _compute_nll((errors - errors.median()) / stds)

    unshifted_nll, candidates = compute_centred_nll(tape), []
    for step, direction in ((-1, "below"), (1, "above")):
        shifted_nll = compute_centred_nll(pd.DataFrame(tape).shift(step).to_numpy())
        gains = unshifted_nll - shifted_nll
        row_gains = gains.mean(axis=1) * gains.count(axis=1).clip(
            upper=MAX_INDEPENDENT_MEASUREMENTS
        )
        # In a shuffled table a shift can fit better by chance, so also require a low NLL.
        row_gains = row_gains.where(
            shifted_nll.mean(axis=1) < MAX_INLIER_NLL, row_gains.clip(upper=-MAX_INLIER_NLL)
        )
        totals = np.append(0, row_gains.fillna(0).cumsum())
        end = int(np.argmax(totals - np.minimum.accumulate(totals)))
        start = int(np.argmin(totals[: end + 1]))
        if (row_gains[start:end] > 1).sum() > 2:  # two swapped rows are reported as outliers
            candidates.append((totals[end] - totals[start], ids[start], ids[end - 1], direction))
    if candidates and max(candidates)[0] > MIN_LOG_LIKELIHOOD_RATIO + np.log(
        len(ids)
    ):  # multiple-testing correction
        _, first, last, direction = max(candidates)
        raise InputError(
            f"The tape table's ids seem to be shifted by a row: from about {first} to {last}, "
            f"each person's photos fit the values in the row {direction} theirs."
        )


def _compute_nll(z_scores: Array) -> Array:
    """Compute the Student's t negative log likelihood of `z_scores`, up to a constant."""
    return (DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(z_scores**2 / DEGREES_OF_FREEDOM)


def _compute_robust_std(values: pd.Series) -> float:
    """Estimate the standard deviation of `values` from their median absolute deviation."""
    return MAD_TO_STD * float((values - values.median()).abs().median())
