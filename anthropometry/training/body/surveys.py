"""The survey rows that bodies are fitted to: ANSUR II, and NHANES with columns imputed from it.

ANSUR II has every dimension, but only of soldiers. NHANES covers the public, in five dimensions.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from anthropometry.body.population import BMI_RANGE, HEIGHT_RANGE_CM
from anthropometry.core.arrays import Array
from anthropometry.core.indices import compute_bmi

_ANSUR_COLUMNS = {
    "height": "stature", "weight": "weightkg", "head": "headcircumference",
    "neck": "neckcircumference", "chest": "chestcircumference", "abdomen": "waistcircumference",
    "hip": "buttockcircumference", "thigh": "thighcircumference", "knee": "lowerthighcircumference",
    "calf": "calfcircumference", "ankle": "anklecircumference",
    "bicep": "bicepscircumferenceflexed", "forearm": "forearmcircumferenceflexed",
    "wrist": "wristcircumference", "shoulder_breadth": "biacromialbreadth",
    "arm_length": "sleeveoutseam", "inside_leg": "crotchheight", "nape_height": "cervicaleheight",
    "shoulder_height": "acromialheight", "nipple_height": "chestheight",
    "navel_height": "waistheightomphalion", "buttock_height": "buttockheight",
    "knee_height": "kneeheightmidpatella", "chest_depth": "chestdepth",
    "abdomen_breadth": "waistbreadth", "abdomen_depth": "waistdepth", "hip_breadth": "hipbreadth",
    "hip_depth": "buttockdepth", "deltoid_breadth": "bideltoidbreadth",
    "head_breadth": "headbreadth", "foot_length": "footlength",
    "forearm_length": "radialestylionlength", "hand_length": "handlength",
}  # fmt: skip
_NHANES_COLUMNS = {
    "height": "height_cm", "weight": "weight_kg", "abdomen": "waist_girth_cm",
    "hip": "hip_girth_cm", "bicep": "arm_girth_cm",
}  # fmt: skip

# Assumed ratios, as (female, male), from the survey's definitions to ours. The survey flexes the
# arm, measures the knee above the kneecap and the head over hair, has the arms hanging, and its
# calipers compress soft tissue.
_DEFINITION_RATIOS = {
    "bicep": (0.97, 0.95), "forearm": (0.95, 0.94), "knee": (0.96, 0.96),
    "abdomen_breadth": (1.01, 1.01), "abdomen_depth": (1.03, 1.03), "hip_breadth": (1.03, 1.03),
    "hip_depth": (1.05, 1.05), "forearm_length": (0.97, 0.97), "head": (0.98, 0.995),
    "shoulder_height": (1.008, 1.008), "buttock_height": (1.03, 1.03),
    "deltoid_breadth": (0.94, 0.96), "inside_leg": (0.992, 0.992), "nipple_height": (1.01, 0.995),
}  # fmt: skip
# Girths in neither survey: the assumed mean and std of their ratio to a neighbouring girth.
_IMPUTED_GIRTH_RATIOS = {
    "underbust": ("chest", {"female": (0.87, 0.028), "male": (0.935, 0.015)}),
    "waist": ("abdomen", {"female": (0.94, 0.025), "male": (0.985, 0.012)}),
}
_HEIGHT_RESAMPLING_PROBABILITY = 0.08  # of a uniformly drawn height, so that extremes occur
_RESAMPLED_HEIGHT_RANGES_CM = {"female": (140, 192), "male": (150, 205)}
_MAX_LEAN_BMI = 24  # lower BMIs have double weight, since both surveys are of a heavy nation


def read_ansur(directory: Path, sex: str) -> pd.DataFrame:
    """Read ANSUR II in cm and kg, converted to our names and definitions."""
    survey = pd.read_csv(directory / f"ansur2_{sex}.csv.gz") / 10
    rows = pd.DataFrame({name: survey[column] for name, column in _ANSUR_COLUMNS.items()})
    rows["waist_height"] = (survey.tenthribheight + survey.iliocristaleheight) / 2
    for name, ratios in _DEFINITION_RATIOS.items():
        rows[name] *= ratios[sex == "male"]
    return rows


def read_nhanes(directory: Path, sex: str) -> pd.DataFrame:
    survey = pd.read_csv(directory / f"nhanes_{sex}.csv.gz")
    return pd.DataFrame({name: survey[column] for name, column in _NHANES_COLUMNS.items()})


def compute_survey_bmi(rows: pd.DataFrame) -> pd.Series:
    return compute_bmi(rows.weight, rows.height)


def sample_survey_rows(
    directory: Path, sex: str, count: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Sample `count` distinct rows, half from each survey, with every column that a fit needs."""
    ansur = read_ansur(directory, sex)
    ansur_rows = _sample_rows(ansur, count // 2, rng)
    nhanes_rows = _impute_columns(
        _sample_rows(read_nhanes(directory, sex), count - count // 2, rng), ansur, rng
    )
    people = _resample_heights(pd.concat([ansur_rows, nhanes_rows], ignore_index=True), sex, rng)
    for name, (neighbour, ratios) in _IMPUTED_GIRTH_RATIOS.items():
        people[name] = people[neighbour] * rng.normal(*ratios[sex], count)
    people["mid_thigh"] = 0.55 * people.thigh + 0.45 * people.knee  # keeps the taper natural
    waist_residuals = _fit_power_law(people[["height", "weight"]], people[["abdomen"]])[1]
    people["muscle"] = 1 - rankdata(waist_residuals) / count
    return people


def _sample_rows(rows: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.DataFrame:
    rows = rows[
        compute_survey_bmi(rows).between(*BMI_RANGE) & rows.height.between(*HEIGHT_RANGE_CM)
    ]
    weights = np.where(compute_survey_bmi(rows) < _MAX_LEAN_BMI, 2.0, 1.0)
    return rows.iloc[rng.choice(len(rows), count, replace=False, p=weights / weights.sum())]


def _fit_power_law(predictors: pd.DataFrame, targets: pd.DataFrame) -> tuple[Array, Array]:
    """Fit `targets` as a power law of `predictors`.

    Return the coefficients, with the constant last, and the log residuals.
    """
    design = np.c_[np.log(predictors), np.ones(len(predictors))]
    logs = np.log(targets.to_numpy())
    coefficients = np.linalg.lstsq(design, logs)[0]
    return coefficients, logs - design @ coefficients


def _impute_columns(
    rows: pd.DataFrame, ansur: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """Predict the missing columns, and add resampled ANSUR II residuals to preserve variance."""
    coefficients, residuals = _fit_power_law(ansur[rows.columns], ansur)
    predicted = np.c_[np.log(rows), np.ones(len(rows))] @ coefficients
    logs = predicted + rng.choice(residuals, len(rows), replace=False)
    return pd.DataFrame(np.exp(logs), columns=ansur.columns)


def _resample_heights(people: pd.DataFrame, sex: str, rng: np.random.Generator) -> pd.DataFrame:
    """Resample some heights at constant BMI, and scale the other dimensions allometrically."""
    exponents = _fit_power_law(
        pd.DataFrame({"height": people.height, "bmi": compute_survey_bmi(people)}), people
    )[0][0]
    ratios = rng.uniform(*_RESAMPLED_HEIGHT_RANGES_CM[sex], len(people)) / people.height.to_numpy()
    ratios[rng.random(len(people)) > _HEIGHT_RESAMPLING_PROBABILITY] = 1
    return people * ratios[:, None] ** exponents
