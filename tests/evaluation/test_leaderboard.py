import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import anthropometry
from anthropometry.datasets import make_people
from anthropometry.evaluation import Leaderboard
from anthropometry.features import SilhouetteFeatures

TARGETS = ["chest_cm", "waist_cm", "hip_cm"]


class NeckLevelFinder:
    def find_landmarks(self, view):
        return {"waist": view.landmarks["neck"]}


class OffsetEstimator:
    """Returns each person's true girths plus `offset_cm`, and nothing for `failed_height_cm`."""

    name = "offset"

    def __init__(self, people, offset_cm, failed_height_cm=None):
        self.table = people.frame.set_index("height_cm")[TARGETS] + offset_cm
        self.failed_height_cm = failed_height_cm

    def estimate(self, front, side, person):
        row = self.table.loc[person.height_cm].rename(lambda name: name.removesuffix("_cm"))
        is_failed = person.height_cm == self.failed_height_cm
        return anthropometry.Estimate({} if is_failed else row.to_dict(), np.empty(0))


def test_leaderboard_scores_known_errors_and_failures():
    people = make_people(8, seed=1, height_px=480)
    X, y = people.data, people.target
    board = Leaderboard()
    board.add_dataset("raw", X, X, y, y)
    board.add_dataset("shifted", X, X, y, y, remove_offsets=True)
    board.add_method("exact", OffsetEstimator(people, 0))
    board.add_method("too large", OffsetEstimator(people, 9))
    board.add_method("one failure", OffsetEstimator(people, 0, X.height_cm.iloc[0]))
    board.add_method("ridge", make_pipeline(SilhouetteFeatures(), Ridge()))
    board.add_method("neck for waist", "ellipse", landmark_finder=NeckLevelFinder())
    board.add_published("paper", chest_mm=15.3, waist_mm=15.0, hip_mm=17.0)
    raw, shifted = board.scores.loc["raw"], board.scores.loc["shifted"]
    assert raw.loc["exact", ["waist_mm", "wrong_size_percent", "failed"]].tolist() == [0, 0, 0]
    assert raw.wrong_size_percent["too large"] > 50
    assert shifted.waist_mm["too large"] == pytest.approx(0, abs=1e-9)
    assert raw.failed["one failure"] == 1
    assert 0 == raw.waist_low_mm["one failure"] < raw.waist_mm["one failure"]
    assert raw.waist_high_mm["ridge"] < raw.waist_mm["no photo"] < raw.waist_mm["neck for waist"]
    assert raw.time_ms["ridge"] > 0
    table = board.format_table()
    assert table.waist_mm["raw", "too large"] == "90 (90 to 90)"
    assert table.loc["published", "paper"].tolist() == ["15", "15", "17", "", "", ""]
    labels = [label.get_text() for label in board.plot()[0].get_yticklabels()]
    assert labels == [*raw.index, "paper"]
