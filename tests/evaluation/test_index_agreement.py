import pandas as pd
import pytest

import anthropometry
from anthropometry.evaluation.tables import format_study

RESULTS = pd.DataFrame(
    {
        **{"id": ["a", "b"], "sex": "male", "height_cm": 180, "waist_cm": [88, 99]},
        **{"waist_hip_ratio": [0.88, 0.99], "waist_height_ratio": [0.489, 0.55]},
        **{"waist_hip_ratio_low": [0.87, 0.9], "waist_hip_ratio_high": [0.89, 1.05]},
        **{"bmi": [24, 27], "body_fat_percent": [20, 30]},
    }
)
TRUTH = pd.DataFrame(
    {
        **{"id": ["a", "b"], "waist_cm": [91, 99], "hip_cm": 100, "weight_kg": 81},
        **{"Body fat (%)": ["24%", "28,0"], "volume_l": 80},
    }
)


def test_indices_are_compared_with_given_and_derived_values():
    study = anthropometry.evaluate(RESULTS, TRUTH)
    ratio = study["indices"]["waist_hip_ratio"]
    assert (ratio["mae"], ratio["bias"]) == pytest.approx((0.015, -0.015))
    assert (ratio["rows"], ratio["coverage"], ratio["same_band"]) == (2, 0.5, 0.5)
    assert [study["indices"][name]["mae"] for name in ("bmi", "body_fat_percent")] == [1.5, 3]
    assert study["not_compared"]["volume_l"] == "the results have no such estimate"
    assert "Body fat (%)" not in study["not_compared"] and "== indices ==" in format_study(study)


def test_an_index_of_a_stated_or_taped_value_is_not_compared():
    results = RESULTS.assign(weight_kg=81, waist_tape_cm=[91, None])
    indices = anthropometry.evaluate(results, TRUTH)["indices"]
    assert "bmi" not in indices and indices["waist_height_ratio"]["rows"] == 1
