"""Evaluation baselines: a regression without photos, and removal of constant offsets."""

import numpy as np
import pandas as pd

from anthropometry.core.arrays import Array

MIN_BASELINE_SUBJECT_COUNT = 10


def fit_offsets(estimates: pd.DataFrame, truth: pd.DataFrame, sex: pd.Series) -> pd.DataFrame:
    """Compute the mean error for each sex (rows) and each column of `truth`."""
    return (estimates[truth.columns] - truth).groupby(sex).mean()


def remove_offsets(estimates: pd.DataFrame, sex: pd.Series, offsets: pd.DataFrame) -> pd.DataFrame:
    """Subtract `offsets` from each `<name>_cm` column, and from its interval bounds if present.

    >>> estimates = pd.DataFrame({"hip_cm": [101.0, 105.0], "hip_low_cm": [99.0, 103.0]})
    >>> truth, sex = pd.DataFrame({"hip_cm": [99.0, 101.0]}), pd.Series(["male", "male"])
    >>> remove_offsets(estimates, sex, fit_offsets(estimates, truth, sex)).to_numpy().tolist()
    [[98.0, 96.0], [102.0, 100.0]]
    """
    shifted = estimates.copy()
    for column in offsets.columns:
        name = column.removesuffix("_cm")
        for shifted_column in estimates.columns.intersection(
            [column, f"{name}_low_cm", f"{name}_high_cm"]
        ):
            shifted[shifted_column] = estimates[shifted_column] - sex.map(offsets[column])
    return shifted


def predict_no_photo_baseline(
    covariates: pd.DataFrame, truth_cm: pd.Series, person_ids: pd.Series
) -> pd.Series:
    """Predict `truth_cm` from `covariates` by leave-one-subject-out least squares.

    `covariates` holds any of `height_cm`, `weight_kg` and `sex`. The prediction is NaN for rows
    with a missing value, and for all rows with fewer than `MIN_BASELINE_SUBJECT_COUNT` subjects.
    """
    usable = covariates.notna().all(axis=1) & truth_cm.notna()
    predicted = pd.Series(np.nan, index=covariates.index)
    if person_ids[usable].nunique() < MIN_BASELINE_SUBJECT_COUNT:
        return predicted
    design, truth = _build_design_matrix(covariates[usable]), truth_cm[usable].to_numpy(float)
    person_indices = pd.factorize(person_ids[usable])[0]
    # equal weight per subject
    weighted = design / np.bincount(person_indices)[person_indices, None]
    # The normal equations are sums over people, so leaving one out is a subtraction.
    grams = np.zeros((person_indices.max() + 1, design.shape[1], design.shape[1]))
    moments = np.zeros((person_indices.max() + 1, design.shape[1]))
    np.add.at(grams, person_indices, weighted[:, :, None] * design[:, None, :])
    np.add.at(moments, person_indices, weighted * truth[:, None])
    inverses = np.linalg.pinv(grams.sum(axis=0) - grams, rcond=1e-10, hermitian=True)
    coefficients = np.einsum("pij,pj->pi", inverses, moments.sum(axis=0) - moments)
    predicted[usable] = (design * coefficients[person_indices]).sum(axis=1)
    return predicted


def _build_design_matrix(covariates: pd.DataFrame) -> Array:
    numbers = (
        covariates if covariates.empty else pd.get_dummies(covariates, drop_first=True)
    ).to_numpy(float)
    return np.column_stack([np.ones(len(covariates)), numbers - numbers.mean(axis=0)])
