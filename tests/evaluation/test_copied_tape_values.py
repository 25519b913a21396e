import pandas as pd
import pytest

import anthropometry


def test_a_tape_value_that_the_results_only_repeat_is_not_scored(silhouette_directory):
    roster, tape = (
        pd.read_csv(silhouette_directory / f"{name}.csv") for name in ("roster", "tape")
    )
    roster.merge(tape[["id", "waist_cm"]]).to_csv(silhouette_directory / "roster.csv", index=False)
    results = anthropometry.measure_folder(silhouette_directory, jobs=1)
    assert results.waist_cm.tolist() == tape.waist_cm.tolist()
    with pytest.raises(anthropometry.InputError, match="repeat the roster's tape"):
        anthropometry.evaluate(results, truth=tape[["id", "waist_cm"]])
