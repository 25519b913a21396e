import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils.estimator_checks import check_estimator

from anthropometry.body.population import sample_body
from anthropometry.body.tailor import measure_body
from anthropometry.commands import main
from anthropometry.sizing import OFF_CHART, load_sizers, size_row
from anthropometry.sizing.experiment import compare_classifiers
from anthropometry.sizing.selection import WrapperSelector
from anthropometry.training.sizes import to_forest_trees


def test_selector_is_a_scikit_learn_estimator():
    check_estimator(WrapperSelector(1, n_deals=1, n_estimators=2), on_skip=None)


def test_selector_finds_the_features_that_matter():
    values = np.random.default_rng(0).normal(size=(300, 9))
    labels = np.digitize(values[:, 2] + values[:, 7], [-0.7, 0.7])
    selector = WrapperSelector(2, n_estimators=15, random_state=0).fit(values, labels)
    assert selector.get_support(indices=True).tolist() == [2, 7]


@pytest.mark.parametrize("balanced", [True, False])
def test_a_weight_is_the_sum_of_its_subsets_scores(monkeypatch, balanced):
    subsets = []

    def score(self, values, labels, random):
        subsets.append(values[0])
        return len(subsets)

    monkeypatch.setattr(WrapperSelector, "_score_subset", score)
    selector = WrapperSelector(11, n_deals=1, balanced=balanced, random_state=0)
    selector.fit(np.tile(np.arange(12), (4, 1)), [0, 1, 0, 1])
    assert [len(set(subset)) for subset in subsets] == [8, 8, 8]
    membership = np.array([np.isin(np.arange(12), subset) for subset in subsets])
    assert selector.weights_.tolist() == [([1, 2, 3] @ membership).tolist()]


def test_experiment_compares_every_classifier_on_both_feature_sets():
    bodies = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 5)), columns=list("abcde"))
    results = compare_classifiers(
        bodies, (bodies["a"] > 0).to_numpy(), tree_counts=(5, 10), fold_count=2
    )
    assert len(results) == 2 * 2 * 3
    assert all("a" in names for names in results["names"])
    assert results["error"].mean() < 0.2


def test_stored_trees_predict_as_scikit_learn_does():
    values = np.random.default_rng(0).normal(size=(200, 3)).astype("float32")
    labels = np.digitize(values[:, 1] + 0.3 * values[:, 0], [-0.5, 0.5])
    forest = RandomForestClassifier(10, min_samples_leaf=3, random_state=0).fit(values, labels)
    trees = to_forest_trees(forest, np.arange(3))
    probabilities = [trees.predict_with_contributions(row)[0] for row in values]
    assert probabilities == pytest.approx(forest.predict_proba(values), abs=1e-3)


def test_a_forest_learns_a_suppliers_sizes(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"Waist (cm)": random.uniform(70, 100, 90), "Gender": ["F", "M"] * 45})
    table["Neck (cm)"] = random.uniform(32, 42, 90)
    table["Fitted size"] = np.array(["9", "10", "11"])[np.digitize(table["Waist (cm)"], [80, 90])]
    table.to_csv(tmp_path / "fitted.csv", index=False)
    model = tmp_path / "skirt.npz"
    result = CliRunner().invoke(
        main, ["train", "sizes", f"{tmp_path}/fitted.csv", "-o", str(model)]
    )
    assert result.exit_code == 0, result.output
    sizers = load_sizers([model])
    assert sizers[0].get_sizes("male") == ["9", "10", "11"]
    person = {"sex": "male", "neck_cm": 38, "waist_cm": 95}
    sized = size_row(person, sizers)
    assert (sized["size"], sized["size_decided_by"]) == ("11", "waist")
    assert sized["size_probability"] > 0.8
    uncertain = size_row(person | {"waist_low_cm": 75, "waist_high_cm": 115}, sizers)
    assert uncertain["size"] == "11" and uncertain["size_probability"] == pytest.approx(
        0.66, abs=0.1
    )
    assert size_row(person | {"waist_cm": 120}, sizers)["size"] == OFF_CHART
    assert "needs a sex" in size_row(person | {"sex": None}, sizers)["message"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("size,chest_cm\nM,98\nL,104", "at least 20 people"),
        ("size,chest_cm\n,98", "at least 20 people"),
        ("id,chest_cm\n1,98", "no size column"),
        ("size,size_decided_by,chest_cm\nM,chest,98", "our own estimates"),
    ],
)
def test_unusable_training_tables_are_rejected(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    result = CliRunner().invoke(
        main, ["train", "sizes", f"{tmp_path}/t.csv", "-o", f"{tmp_path}/m.npz"]
    )
    assert result.exit_code == 2
    assert cause in result.stderr


def test_the_shipped_forest_mostly_agrees_with_the_chart():
    random, sizers = np.random.default_rng(0), load_sizers(["en13402", "en13402-forest"])
    agreement_count = 0
    for body in (sample_body(random, held_out=True) for _ in range(60)):
        row = {f"{name}_cm": cm for name, cm in measure_body(body).measurements_cm.items()}
        sized = size_row(row | {"sex": body.sex, "height_cm": body.height_cm}, sizers)
        agreement_count += sized["size_en13402"] == sized["size_en13402_forest"]
    assert agreement_count >= 48
