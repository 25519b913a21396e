"""Agreement of the ratios, the volume, the BMI and the body fat with their reference values."""

import numpy as np
import pandas as pd

from anthropometry.core.health import BANDS
from anthropometry.core.indices import INDICES, compute_bmi
from anthropometry.evaluation.agreement import compute_agreement
from anthropometry.io.tables.headers import parse_header
from anthropometry.io.tables.health_cells import HEALTH_INDICES

INDEX_LAYOUTS = INDICES | HEALTH_INDICES
_STATISTICS = ("mae", "bias", "lower_limit", "upper_limit")
# The input that a result must not have had, or its index would only repeat it.
_COPIED_COLUMNS = {
    "waist_hip_ratio": ["waist_tape_cm", "hip_tape_cm"],
    "waist_height_ratio": ["waist_tape_cm"],
    "bmi": ["weight_kg"],
}


def get_index_name(heading: str) -> str | None:
    """Return the index that a truth table's column holds, if any.

    >>> [get_index_name(heading) for heading in ("BMI", "Body fat (%)", "volume_l", "belt")]
    ['bmi', 'body_fat_percent', 'volume_l', None]
    """
    name = parse_header(heading).name
    return next((n for n in (name, f"{name}_percent", f"{name}_l") if n in INDEX_LAYOUTS), None)


def build_true_indices(truth: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
    """Return each row's reference indices: the table's own, or else those of its other columns.

    Both tables have one row for each compared result. An index that `estimates` lacks is dropped.
    """
    values = truth.reindex(columns=["waist_cm", "hip_cm", "height_cm", "weight_kg"]).astype(float)
    height_cm = values["height_cm"].fillna(estimates.reindex(columns=["height_cm"])["height_cm"])
    indices = pd.DataFrame(
        {
            "waist_hip_ratio": values["waist_cm"] / values["hip_cm"],
            "waist_height_ratio": values["waist_cm"] / height_cm.astype(float),
            "bmi": compute_bmi(values["weight_kg"], height_cm.astype(float)),
        }
    )
    for heading, cells in truth.items():
        if name := get_index_name(heading):
            texts = cells.astype(str).str.replace(",", ".").str.rstrip("% ")
            indices[name] = pd.to_numeric(texts, errors="coerce").fillna(indices.get(name, np.nan))
    for name, columns in _COPIED_COLUMNS.items():
        indices.loc[estimates.reindex(columns=columns).notna().any(axis=1), name] = np.nan
    return indices.where(estimates.reindex(columns=indices.columns).notna()).dropna(
        axis=1, how="all"
    )


def compute_index_agreement(
    name: str, true_values: pd.Series, estimates: pd.DataFrame, sexes: pd.Series
) -> dict[str, float]:
    """Compute the statistics of one index, in its own unit. An undefined one is NaN."""
    truth = true_values.dropna()
    cells = estimates.reindex(truth.index, columns=INDEX_LAYOUTS[name].columns)
    value, low, high = (pd.to_numeric(column, errors="coerce") for _, column in cells.items())
    with np.errstate(invalid="ignore", divide="ignore"):  # NaN for the variance of one row
        agreement = compute_agreement(value.to_numpy(float), truth.to_numpy(float))
    same_bands = [
        band == BANDS[name].find_band(truth[row], sexes[row])
        for row in truth.index
        if name in BANDS and (band := BANDS[name].find_band(value[row], sexes[row]))
    ]
    return {
        **{key: float(agreement[f"{key}_mm"]) for key in _STATISTICS},
        "icc": float(agreement["icc"]),
        "coverage": truth.between(low, high)[high.notna()].mean(),
        "same_band": float(np.mean(same_bands)) if same_bands else np.nan,
    }
