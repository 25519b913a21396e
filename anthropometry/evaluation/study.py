"""A validation study: agreement statistics for each measurement and subgroup."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from anthropometry.core.arrays import Array
from anthropometry.core.indices import compute_bmi
from anthropometry.core.measurements import get_column_name, get_measurement_unit
from anthropometry.evaluation.agreement import (
    compute_agreement,
    compute_retest_std,
    compute_weighted_mean,
    generate_bootstrap_counts,
)
from anthropometry.evaluation.cohort import TapedResults
from anthropometry.evaluation.ground_truth import find_outliers
from anthropometry.evaluation.indices import compute_index_agreement
from anthropometry.evaluation.iso20685 import run_mean_error_test
from anthropometry.evaluation.references import predict_no_photo_baseline

STUDY_FORMAT_VERSION = 1
_BMI_BANDS = {"under 18.5": 18.5, "18.5-25": 25, "25-30": 30, "30-35": 35, "35 and over": np.inf}
MIN_BOOTSTRAP_SUBJECT_COUNT = 5


def evaluate(cohort: TapedResults) -> dict[str, Any]:
    """Compute the study as a JSON-serialisable dict. An undefined statistic is None."""
    return {
        "version": STUDY_FORMAT_VERSION,
        "rows": cohort.counts,
        "not_compared": cohort.not_compared,
        "outliers": [asdict(outlier) for outlier in find_outliers(cohort)],
        "baseline_from": list(_select_baseline_covariates(cohort.people)),
        "measurements": _summarise_measurements(cohort),
        "indices": {name: _summarise_index(cohort, name) for name in cohort.true_indices},
    }


def _summarise_measurements(cohort: TapedResults) -> dict[str, dict[str, Any]]:
    """Summarise each measurement in each subgroup that has a value of it."""
    pairs_by_name = {name: build_pairs_mm(cohort, name) for name in cohort.measurements}
    summaries: dict[str, dict[str, Any]] = {name: {} for name in pairs_by_name}
    # The groups are the outer loop, so that the measurements share each group's resamples.
    for group, is_member in _build_group_masks(cohort.people).items():
        for name, pairs in pairs_by_name.items():
            if len(members := pairs[is_member.to_numpy()[pairs.index]]):
                summaries[name][group] = _summarise_pairs(name, members)
    return summaries


def _summarise_index(cohort: TapedResults, name: str) -> dict[str, Any]:
    truth = cohort.true_indices[name]
    statistics = compute_index_agreement(name, truth, cohort.estimates, cohort.people["sex"])
    return {"rows": int(truth.count())} | {k: to_json_float(v) for k, v in statistics.items()}


def build_pairs_mm(cohort: TapedResults, name: str) -> pd.DataFrame:
    """Return the rows that have both an estimate and a tape value of `name`, in mm or degrees."""
    columns = {
        "estimate": get_column_name(name),
        "low": get_column_name(name, "low"),
        "high": get_column_name(name, "high"),
    }
    pairs = cohort.estimates.reindex(columns=list(columns.values())).set_axis(list(columns), axis=1)
    tape, person_ids = cohort.tape[get_column_name(name)], cohort.people["person"]
    baseline = predict_no_photo_baseline(
        _select_baseline_covariates(cohort.people), tape, person_ids
    )
    pairs = get_error_scale(name) * pairs.assign(tape=tape, baseline=baseline).astype(float)
    return pairs.assign(person=person_ids).dropna(subset=["estimate", "tape"])


def get_error_scale(name: str) -> int:
    """Return the factor from the unit of `name` to that of its errors (mm, or degrees)."""
    return 10 if get_measurement_unit(name) == "cm" else 1


def _select_baseline_covariates(people: pd.DataFrame) -> pd.DataFrame:
    covariates = people[["height_cm", "weight_kg", "sex"]]
    return covariates.loc[:, covariates.notna().mean() >= 0.9]


def _build_group_masks(people: pd.DataFrame) -> dict[str, pd.Series]:
    bmi = compute_bmi(people["weight_kg"], people["height_cm"])
    band = pd.cut(bmi, [0, *_BMI_BANDS.values()], right=False, labels=list(_BMI_BANDS))
    groups = {"all": pd.Series(True, people.index)}
    groups |= {sex: people["sex"] == sex for sex in ("female", "male")}
    groups |= {f"BMI {name}": band == name for name in _BMI_BANDS}
    if (people["status"] == "review").any():
        groups |= {f"status {status}": people["status"] == status for status in ("ok", "review")}
    if people["calibrated_on"].any():
        groups["not calibrated on"] = ~people["calibrated_on"]
    return groups


def _summarise_pairs(name: str, pairs: pd.DataFrame) -> dict[str, Any]:
    columns = {key: cells.to_numpy() for key, cells in pairs.items()}
    order = np.argsort(abs(columns["estimate"] - columns["tape"]))  # presorted for percentiles
    person_ids = pd.factorize(columns.pop("person")[order])[0]
    values_mm = {key: values[order] for key, values in columns.items()}
    subject_count = int(person_ids.max() + 1)
    statistics = _compute_statistics(values_mm, np.ones(len(pairs)))
    return {
        "rows": len(pairs),
        "people": subject_count,
        **{key: to_json_float(value) for key, value in statistics.items()},
        "retest_sd_mm": to_json_float(compute_retest_std(values_mm["estimate"], person_ids)),
        "ci95": _compute_bootstrap_intervals(values_mm, person_ids)
        if subject_count >= MIN_BOOTSTRAP_SUBJECT_COUNT
        else {},
        "iso_20685": run_mean_error_test(
            name, values_mm["estimate"] - values_mm["tape"], person_ids
        ),
    }


def _compute_statistics(values_mm: dict[str, Array], counts: Array) -> dict[str, Array]:
    width = values_mm["high"] - values_mm["low"]
    covered = np.where(
        np.isnan(width),
        np.nan,
        (values_mm["low"] <= values_mm["tape"]) & (values_mm["tape"] <= values_mm["high"]),
    )
    averaged = {
        "coverage": covered,
        "interval_width_mm": width,
        "baseline_mae_mm": np.abs(values_mm["baseline"] - values_mm["tape"]),
    }
    # NaN for the variance of one row, and for coverage without intervals
    with np.errstate(invalid="ignore", divide="ignore"):
        means = compute_weighted_mean(np.array(list(averaged.values())), counts)
        agreement = compute_agreement(values_mm["estimate"], values_mm["tape"], counts)
    return agreement | dict(zip(averaged, means, strict=True))


def _compute_bootstrap_intervals(
    values_mm: dict[str, Array], person_ids: Array
) -> dict[str, list[float | None]]:
    batches = [
        _compute_statistics(values_mm, counts) for counts in generate_bootstrap_counts(person_ids)
    ]
    draws = {key: np.concatenate([batch[key] for batch in batches]) for key in batches[0]}
    return {
        key: [
            to_json_float(bound)
            for bound in np.percentile(values[np.isfinite(values)], [2.5, 97.5])
        ]
        for key, values in draws.items()
        if np.isfinite(values).any()
    }


def to_json_float(value: Any) -> float | None:
    return round(float(value), 4) if value is not None and np.isfinite(value) else None
