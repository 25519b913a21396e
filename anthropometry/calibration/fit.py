"""Domain transfer (Yan and Kämäräinen 2021): fitting a calibration to a cohort of any size."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import t as student
from sklearn.model_selection import GroupKFold

from anthropometry.calibration.adjustment import Adjusted, Adjustment, Rule, build_regression_inputs
from anthropometry.calibration.cohort import Cohort
from anthropometry.calibration.offsets import fit_rule
from anthropometry.core.arrays import Array
from anthropometry.core.measurements import INTERVAL_Z
from anthropometry.learning import conformal
from anthropometry.learning.kernel_ridge import NamedKernelRidge, RidgeSettings
from anthropometry.learning.novelty import NoveltyDetector

MIN_PERSON_COUNT = 5
FOLD_COUNT = 5
OFFSET = "offset"
# Regressions in order of flexibility, each with its minimum person count. The penalties
# were selected on folds of BodyM's train split.
REGRESSIONS = {
    "linear": (25, RidgeSettings(noise=0.02, centres=0)),
    "full": (150, RidgeSettings(noise=0.005, dimensions=80, length_scale=2, kernel_penalty=5e-5)),
}
# A small sample's errors may be low by chance, so the method's margins add this pseudo-count.
PRIOR_PERSON_COUNT = 8
PRIOR_SCALE = 0.9  # those margins allow for the offset too, which is now learned


@dataclass(frozen=True)
class CalibrationMetrics:
    """One measurement's mean absolute errors in mm. The fields are the keys of `summary()`."""

    measurement: str
    people: int
    model: str
    before_mm: float | None  # None for a custom measurement
    after_mm: float  # expected on new people
    after_low_mm: float  # the 90% interval of `after_mm`, with `after_high_mm`
    after_high_mm: float


@dataclass(frozen=True, eq=False)
class Calibration:
    """An adjustment, with its cross-validated metrics and predictions."""

    adjustment: Adjustment
    metrics: dict[str, CalibrationMetrics]
    out_of_fold: Adjusted  # each row's values from a fit that excluded its person


def calibrate_cohort(cohort: Cohort, names: Sequence[str]) -> Calibration:
    """For each taped measurement, select the simplest model that is not clearly outperformed.

    Parameters
    ----------
    cohort : Cohort
    names : sequence of str
        The measurement in each column of the cohort's tape values.
    """
    base, person_indices = cohort.base, cohort.person_indices
    columns = {
        name: column
        for column, name in enumerate(names)
        if len(set(person_indices[np.isfinite(cohort.tape_cm[:, column])])) >= MIN_PERSON_COUNT
    }
    folds = _assign_folds(person_indices)
    detector, novelty = NoveltyDetector.fit(base.features, base.log_relative_size, folds)
    kinds = [
        OFFSET,
        *(kind for kind, (min_count, _) in REGRESSIONS.items() if cohort.person_count >= min_count),
    ]
    predictions_cm = {
        kind: _cross_validate(kind, cohort, columns, folds, detector) for kind in kinds
    }
    errors_cm = {
        name: {kind: predictions_cm[kind][name] - cohort.tape_cm[:, column] for kind in kinds}
        for name, column in columns.items()
    }
    selected_kinds = {name: _select_model(errors_cm[name], person_indices) for name in columns}
    fitted = {
        kind: _fit_adjustment(kind, cohort, columns, detector)
        for kind in set(selected_kinds.values())
    }
    rules = {name: fitted[kind].rules[name] for name, kind in selected_kinds.items()}
    regressions = {
        rule.regression: fitted[selected_kinds[name]].regressions[rule.regression]
        for name, rule in rules.items()
        if rule.regression
    }

    anchored = {name: rule.compute_anchors(base) for name, rule in rules.items()}
    error_ratios = {
        name: abs(errors_cm[name][selected_kinds[name]]) / anchored[name][1] for name in columns
    }
    novelty_slope = conformal.DEFAULT_ERROR_SLOPE
    if columns and cohort.person_count >= conformal.MIN_PEOPLE_FOR_ERROR_SLOPES:
        (novelty_slope,) = conformal.fit_error_slopes(
            np.column_stack(list(error_ratios.values())), novelty[:, None]
        )
    metrics = {}
    for name, (anchored_cm, margins_cm) in anchored.items():
        tape_cm = cohort.tape_cm[:, columns[name]]
        offset_only_scale = _fit_margin_scale(
            abs(errors_cm[name][OFFSET]) / margins_cm, person_indices
        )
        rules[name] = replace(
            rules[name],
            scale=_fit_margin_scale(
                error_ratios[name] / np.exp(novelty_slope * novelty), person_indices
            ),
            plain_share=offset_only_scale * float(np.nanmedian(margins_cm / abs(tape_cm))),
            usual_share=float(np.nanmedian(margins_cm / abs(anchored_cm))),
        )
        error_cm = errors_cm[name][selected_kinds[name]]
        metrics[name] = _compute_metrics(
            name, selected_kinds[name], rules[name], cohort, tape_cm, error_cm
        )
    adjustment = Adjustment(rules, regressions, detector, novelty_slope)
    shifts_cm = {
        name: predictions_cm[kind][name] - anchored[name][0]
        for name, kind in selected_kinds.items()
    }
    return Calibration(adjustment, metrics, adjustment.blend(base, shifts_cm, novelty))


def _assign_folds(person_indices: Array) -> Array:
    """Return each row's fold. Rows are grouped by person, so that repeat photos do not leak.

    With too few people for a regression, fits are cheap, so leave-one-person-out is used.
    """
    person_count = len(np.unique(person_indices))
    count = person_count if person_count < REGRESSIONS["linear"][0] else FOLD_COUNT
    folds = np.zeros(len(person_indices), int)
    splits = GroupKFold(count, shuffle=True, random_state=0).split(
        person_indices, groups=person_indices
    )
    for fold, (_, held_out) in enumerate(splits):
        folds[held_out] = fold
    return folds


def _cross_validate(
    kind: str, cohort: Cohort, columns: dict[str, int], folds: Array, detector: NoveltyDetector
) -> dict[str, Array]:
    predicted_cm = {name: np.full(len(folds), np.nan) for name in columns}
    for held_out in (folds == fold for fold in np.unique(folds)):
        adjustment, test_rows = (
            _fit_adjustment(kind, cohort[~held_out], columns, detector),
            cohort.base[held_out],
        )
        for name, shift_cm in adjustment.compute_shifts_cm(test_rows).items():
            predicted_cm[name][held_out] = (
                adjustment.rules[name].compute_anchors(test_rows)[0] + shift_cm
            )
    return predicted_cm


def _select_model(errors_cm: dict[str, Array], person_indices: Array) -> str:
    """Select a more flexible model only if it gains over one standard error, across people."""
    best, *more_flexible = errors_cm
    for kind in more_flexible:
        gains = _average_by_person(abs(errors_cm[best]) - abs(errors_cm[kind]), person_indices)
        if len(gains) >= REGRESSIONS[kind][0] and gains.mean() > gains.std() / len(gains) ** 0.5:
            best = kind
    return best


def _fit_adjustment(
    kind: str, cohort: Cohort, columns: dict[str, int], detector: NoveltyDetector
) -> Adjustment:
    """Fit offsets, and a regression on the residuals. Names taped on the same rows share one."""
    base, tape_cm = cohort.base, {name: cohort.tape_cm[:, index] for name, index in columns.items()}
    rules = {
        name: fit_rule(name, base, cm, cohort.person_indices)
        for name, cm in tape_cm.items()
        if np.isfinite(cm).any()
    }
    targets_by_rows: dict[bytes, dict[str, Array]] = defaultdict(dict)
    for name, rule in rules.items() if kind in REGRESSIONS else ():
        residuals_cm = tape_cm[name] - rule.compute_anchors(base)[0] - rule.compute_offsets_cm(base)
        if (rows := np.isfinite(residuals_cm)).any():
            targets_by_rows[rows.tobytes()][name] = residuals_cm[rows]
    regressions = {}
    for group_index, (row_mask_bytes, outputs) in enumerate(targets_by_rows.items()):
        taped, key = cohort[np.frombuffer(row_mask_bytes, bool)], f"{kind}{group_index}"
        inputs, photo_counts = (
            build_regression_inputs(taped.base, detector),
            np.bincount(taped.person_indices)[taped.person_indices],
        )
        regressions[key] = NamedKernelRidge.fit(
            inputs, outputs, REGRESSIONS[kind][1], photo_counts**-0.5
        )
        rules |= {name: replace(rules[name], regression=key) for name in outputs}
    return Adjustment(rules, regressions, detector)


def _fit_margin_scale(error_ratios: Array, person_indices: Array) -> float:
    """Return the multiple of the method's margins that covers 90% of new people.

    `error_ratios` are errors over those margins. For many people this is their conformal quantile.
    For few it is Student's predictive interval, under a scaled inverse chi-squared prior.
    """
    squares = _average_by_person(error_ratios**2, person_indices)
    if len(squares) >= conformal.MIN_PEOPLE_FOR_QUANTILE:
        return conformal.compute_conformal_bound(error_ratios, person_indices)
    degrees_of_freedom = PRIOR_PERSON_COUNT + len(squares)
    variance = (
        PRIOR_PERSON_COUNT * (PRIOR_SCALE / INTERVAL_Z) ** 2 + squares.sum()
    ) / degrees_of_freedom
    return float(
        student.ppf((1 + conformal.COVERAGE) / 2, degrees_of_freedom) * math.sqrt(variance)
    )


def _compute_metrics(
    name: str, kind: str, rule: Rule, cohort: Cohort, tape_cm: Array, error_cm: Array
) -> CalibrationMetrics:
    """Average the observed errors with the prior's, as `_fit_margin_scale` does.

    A normal error's absolute value has the mean sqrt(2/π) and the variance 1 - 2/π.
    """
    anchored_cm, margins_cm = rule.compute_anchors(cohort.base)
    observed_mm = 10 * _average_by_person(abs(error_cm), cohort.person_indices)
    prior_mm = 10 * math.sqrt(2 / math.pi) * PRIOR_SCALE * np.nanmean(margins_cm) / INTERVAL_Z
    count = PRIOR_PERSON_COUNT + len(observed_mm)
    after_mm = float(PRIOR_PERSON_COUNT * prior_mm + observed_mm.sum()) / count
    interval_factor = math.exp(INTERVAL_Z * math.sqrt((math.pi / 2 - 1) / count))
    before_mm = None
    if rule.anchor == name:  # the sample's deviation from the prior applies before calibration too
        unadjusted_mm = (
            10 * _average_by_person(abs(anchored_cm - tape_cm), cohort.person_indices).mean()
        )
        before_mm = round(
            math.sqrt(max(unadjusted_mm**2 + after_mm**2 - observed_mm.mean() ** 2, 0)), 1
        )
    after = (
        round(mm, 1) for mm in (after_mm, after_mm / interval_factor, after_mm * interval_factor)
    )
    return CalibrationMetrics(name, len(observed_mm), kind, before_mm, *after)


def _average_by_person(values: Array, person_indices: Array) -> Array:
    """Return the mean of each person's finite `values`."""
    is_valid = np.isfinite(values)
    person = np.unique(person_indices[is_valid], return_inverse=True)[1]
    return np.bincount(person, values[is_valid]) / np.bincount(person)
