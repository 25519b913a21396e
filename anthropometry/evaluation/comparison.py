"""Paired comparison of several methods on the same subjects."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from anthropometry.core.errors import InputError
from anthropometry.core.measurements import get_column_name
from anthropometry.evaluation.agreement import compute_weighted_mean, generate_bootstrap_counts
from anthropometry.evaluation.cohort import TapedResults, join
from anthropometry.evaluation.study import (
    MIN_BOOTSTRAP_SUBJECT_COUNT,
    STUDY_FORMAT_VERSION,
    evaluate,
    get_error_scale,
    to_json_float,
)
from anthropometry.io.tables.results import Row
from anthropometry.io.tables.text import normalise_id
from anthropometry.io.tables.truth import GroundTruth


def join_common_rows(
    results: Mapping[str, Sequence[Row]], truth: GroundTruth
) -> dict[str, TapedResults]:
    """Join each table to `truth`, keeping the ids that all tables measured, in the same order."""
    measured = []
    for label, rows in results.items():
        by_id = {normalise_id(row.get("id") or ""): row for row in rows}
        if len(by_id) < len(rows) or "" in by_id:
            raise InputError(f"{label} needs an id of its own in every row, to pair the rows by.")
        measured.append({key: row for key, row in by_id.items() if row.get("status") != "failed"})
    common_ids = [key for key in measured[0] if all(key in other for other in measured)]
    if not common_ids:
        raise InputError("No id was measured in every one of the results.")
    return {
        label: join([rows[key] for key in common_ids], truth)
        for label, rows in zip(results, measured, strict=True)
    }


def compare_methods(
    results: Mapping[str, Sequence[Row]], cohorts: Mapping[str, TapedResults]
) -> dict[str, Any]:
    """Evaluate each method on the common rows, and compare its errors with the first method's."""
    reference, *others = cohorts
    return {
        "version": STUDY_FORMAT_VERSION,
        "reference": reference,
        "rows": {
            label: {"results": len(rows), "failed": sum(r.get("status") == "failed" for r in rows)}
            for label, rows in results.items()
        },
        "differences": {
            label: _compute_differences(cohorts[reference], cohorts[label]) for label in others
        },
        "studies": {label: evaluate(cohort) for label, cohort in cohorts.items()},
    }


def _compute_differences(reference: TapedResults, other: TapedResults) -> dict[str, dict[str, Any]]:
    """Compute the MAE of `other` minus that of `reference`, with a paired subject bootstrap."""
    differences = {}
    for name in reference.measurements:
        if name not in other.measurements:
            continue
        errors = pd.concat(
            [
                cohort.estimates[get_column_name(name)] - cohort.tape[get_column_name(name)]
                for cohort in (reference, other)
            ],
            axis=1,
        ).dropna()
        if errors.empty:
            continue
        absolute_errors = errors.abs().to_numpy(float) * get_error_scale(name)
        person_ids = pd.factorize(reference.people["person"][errors.index])[0]
        paired_differences, interval = absolute_errors[:, 1] - absolute_errors[:, 0], None
        if person_ids.max() + 1 >= MIN_BOOTSTRAP_SUBJECT_COUNT:
            draws = np.concatenate(
                [
                    compute_weighted_mean(paired_differences, counts)
                    for counts in generate_bootstrap_counts(person_ids)
                ]
            )
            interval = [to_json_float(bound) for bound in np.percentile(draws, [2.5, 97.5])]
        differences[name] = {
            "rows": len(errors),
            "reference_mae_mm": to_json_float(absolute_errors[:, 0].mean()),
            "mae_mm": to_json_float(absolute_errors[:, 1].mean()),
            "difference_mm": to_json_float(paired_differences.mean()),
            "ci95": interval,
        }
    return differences
