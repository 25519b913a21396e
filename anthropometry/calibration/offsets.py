"""Offsets between a user's tape and the base method, shrunk toward zero in small samples."""

from dataclasses import replace

import numpy as np

from anthropometry.calibration.adjustment import Rule
from anthropometry.calibration.base_rows import BaseRows
from anthropometry.core.arrays import Array
from anthropometry.core.measurements import INTERVAL_Z, get_measurement_unit

SEXES = ("female", "male")
# The prior's standard deviations, relative to the value. BodyM's trunk differs from ours by about
# the first, and each sex from the common offset by about the second.
COMMON_PRIOR_STD, SEX_PRIOR_STD = 0.03, 0.015
MAX_DIFFERENCE_Z_SCORE = 3  # about the median difference; limits an outlier's influence


def fit_rule(name: str, base: BaseRows, tape_cm: Array, person_indices: Array) -> Rule:
    """Fit the posterior mean of a common offset and one for each sex, under normal priors.

    That is the ridge solution (XᵀWX + T⁻²)⁻¹ XᵀWd, for differences d with precisions W and the
    prior standard deviations T. Each row's precision is divided by its person's row count.
    """
    rule = Rule(name) if name in base.values_cm else _select_anchor(base, tape_cm)
    anchored_cm, margins_cm = rule.compute_anchors(base)
    is_valid = np.isfinite(tape_cm - anchored_cm)
    if not is_valid.any():
        return rule
    differences, stds = (tape_cm - anchored_cm)[is_valid], margins_cm[is_valid] / INTERVAL_Z
    median = np.median(differences)
    differences = differences.clip(
        *(median + sign * MAX_DIFFERENCE_Z_SCORE * stds for sign in (-1, 1))
    )
    weights = 1 / (stds**2 * np.bincount(person_indices[is_valid])[person_indices[is_valid]])
    design = np.column_stack(
        [np.ones(is_valid.sum()), *(base.sex[is_valid] == sex for sex in SEXES)]
    )
    mean_value_cm = np.abs(anchored_cm[is_valid]).mean()
    # A large offset means another definition of the measurement, so the prior is widened to it.
    prior_stds = np.array(
        [max(COMMON_PRIOR_STD * mean_value_cm, abs(median)), *[SEX_PRIOR_STD * mean_value_cm] * 2]
    )
    weighted = design.T * weights
    common, *by_sex = np.linalg.solve(
        weighted @ design + np.diag(prior_stds**-2), weighted @ differences
    ).tolist()
    return replace(rule, offset_cm=common, sex_offsets_cm=dict(zip(SEXES, by_sex, strict=True)))


def _select_anchor(base: BaseRows, tape_cm: Array) -> Rule:
    """Select the length that, times a ratio, best predicts a custom measurement."""
    taped = np.isfinite(tape_cm)
    lengths = {
        name: cm[taped]
        for name, cm in base.values_cm.items()
        if get_measurement_unit(name) == "cm" and (cm[taped] > 0).any()
    }
    anchors_cm, targets_cm = np.column_stack(list(lengths.values())), tape_cm[taped, None]
    ratios = np.nanmedian(targets_cm / anchors_cm, axis=0)
    best_index = np.argmin(np.nanmean(np.abs(targets_cm - ratios * anchors_cm), axis=0))
    return Rule(list(lengths)[best_index], ratio=float(ratios[best_index]))
