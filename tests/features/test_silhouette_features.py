import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import anthropometry
from anthropometry import InputError
from anthropometry.datasets import make_people
from anthropometry.features import SilhouetteFeatures, extraction
from anthropometry.io import read_photo

TARGETS = ["chest_cm", "waist_cm", "hip_cm"]


class FixedLevelFinder:
    def __init__(self, level):
        self.level = level

    def find_landmarks(self, view):
        return {"waist": view.landmarks[self.level]}


@pytest.fixture(scope="module")
def people():
    return make_people(8, seed=1, height_px=480)


@pytest.fixture(scope="module")
def X(people):
    return people.data


@pytest.fixture(scope="module")
def y(people):
    return people.target[TARGETS]


def transform(X, *arguments, **parameters):
    transformer = SilhouetteFeatures(*arguments, **parameters)
    return transformer.set_output(transform="pandas").fit_transform(X)


def measure_row(row, **options):
    return anthropometry.measure(row.front, row.side, height_cm=row.height_cm, **options)


@pytest.mark.parametrize(
    "check_name",
    [  # scikit-learn's other checks fit on numeric arrays; the next test repeats them on photos
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_transformers_unfitted",
    ],
)
def test_scikit_learn_estimator_check_passes(check_name):
    getattr(estimator_checks, check_name)("SilhouetteFeatures", SilhouetteFeatures())


def test_transform_is_invariant_to_refitting_pickling_subsets_and_order(X, y):
    transformer, original = SilhouetteFeatures(), X.copy()
    with pytest.raises(NotFittedError):
        transformer.get_feature_names_out()
    expected = transformer.fit_transform(X, y)
    assert transformer.get_params() == SilhouetteFeatures().get_params()
    assert transformer.n_features_in_ == 6 and list(transformer.feature_names_in_) == list(X)
    assert np.array_equal(transformer.fit(X[:2]).transform(X), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(transformer)).transform(X), expected)
    assert np.array_equal(transformer.transform(X.iloc[[5, 2, 2]]), expected[[5, 2, 2]])
    assert X.equals(original)


def test_named_features_hold_the_views_lengths(X):
    table = transform(X[:1], ("chords", "landmarks", "profile"), metadata=["weight_kg", "sex"])
    row, result = table.iloc[0], measure_row(X.iloc[0])
    assert table.columns.is_unique and table.index.equals(X.index[:1]) and row.notna().all()
    assert (row.weight_kg, row.sex) == (X.weight_kg.iloc[0], X.sex.iloc[0] == "male")
    assert row.front_waist_cm == pytest.approx(result.front.chord_cm("waist"))
    assert row.side_hip_cm == pytest.approx(result.side.chord_cm("hip"))
    assert row.front_head_top_height_cm == pytest.approx(row.height_cm, abs=0.1)
    assert row.front_trunk_32_cm == pytest.approx(row.front_waist_cm, abs=1.5)


def test_swapped_photos_arrays_and_typed_heights_give_the_same_features(X):
    expected = transform(X[:2])
    assert transform(X[:2].rename(columns={"front": "side", "side": "front"})).equals(expected)
    assert transform(X[:2].assign(height_cm=X.height_cm.map("{} cm".format))).equals(expected)
    arrays = X[:2].assign(front=[read_photo(photo).image for photo in X.front[:2]])
    assert transform(arrays).front_hip_cm.tolist() == pytest.approx(expected.front_hip_cm, rel=0.02)


def test_cache_follows_file_content_and_is_bypassed_by_a_custom_finder(X, tmp_path, monkeypatch):
    expected, path = transform(X[:2], views=["front"]), tmp_path / "front.png"
    for index in (0, 1):
        path.write_bytes(X.front.iloc[index])
        assert transform(X.iloc[[index]].assign(front=path), views="front").equals(
            expected.iloc[[index]]
        )
    finder = FixedLevelFinder("hip")
    for finder.level in ("hip", "neck"):
        row = transform(X[:1], views="front", landmark_finder=finder).iloc[0]
        assert row.front_waist_cm == pytest.approx(row[f"front_{finder.level}_cm"], rel=0.2)
    monkeypatch.delattr(extraction, "extract_view")
    assert transform(X[:2], views=["front"]).equals(expected)


@pytest.mark.parametrize(("photo", "cause"), [(b"text", "not a JPEG"), (None, "side_head_cm")])
def test_unusable_photo_gives_nan_and_a_warning(photo, cause, X):
    with pytest.warns(UserWarning, match=f"1 of 2 rows.*Row 1-p002.*{cause}"):
        table = transform(X[:2].assign(side=[X.side.iloc[0], photo]))
    assert table.side_waist_cm.isna().tolist() == [False, True]
    assert table.front_waist_cm.notna().all()


@pytest.mark.parametrize(
    ("modify", "parameters", "cause"),
    [
        (lambda X: X.to_numpy(), {}, "must be a DataFrame"),
        (lambda X: X.drop(columns="side"), {}, "no column side"),
        (lambda X: X.assign(height_cm=np.nan), {}, "Row 1-p001 has no height_cm"),
        (lambda X: X.assign(height_cm="tall"), {}, "Row 1-p001"),
        (pd.DataFrame.copy, {"features": "widths"}, "features must be among"),
        (pd.DataFrame.copy, {"segmenter": "magic"}, "no segmenter"),
        (pd.DataFrame.copy, {"n_jobs": -2}, "n_jobs"),
    ],
)
def test_invalid_input_raises_input_error(modify, parameters, cause, X):
    with pytest.raises(InputError, match=cause):
        transform(modify(X[:1]), **parameters)


def test_grouped_grid_search_is_a_method_with_intervals_and_a_size(X, y):
    grid = {"silhouettefeatures__features": ["chords", "landmarks"], "ridge__alpha": [10, 1e9]}
    search = GridSearchCV(make_pipeline(SilhouetteFeatures(), Ridge()), grid, cv=GroupKFold(2))
    search.fit(X, y, groups=X.person)
    assert search.best_params_ == {"silhouettefeatures__features": "chords", "ridge__alpha": 10}
    result = measure_row(X.iloc[0], method=search, sex=X.sex.iloc[0])
    values_cm = [result[name].value_cm for name in ("chest", "waist", "hip")]
    assert values_cm == pytest.approx(search.predict(X[:1])[0])
    assert result["waist"].low_cm < values_cm[1] < result["waist"].high_cm
    assert result.method == "pipeline" and result.size


def test_nested_transformer_keeps_its_finder_and_a_custom_target(X, y):
    features = SilhouetteFeatures(views=["front"], landmark_finder=FixedLevelFinder("neck"))
    columns = make_column_transformer(
        (features, ["front", "height_cm"]), ("passthrough", ["weight_kg"])
    )
    model = make_pipeline(columns, Ridge()).fit(X[:3], y.waist_cm[:3].rename("belt_cm"))
    row = X.iloc[4]
    result = measure_row(row, method=model, weight_kg=row.weight_kg)
    assert result["belt"].value_cm == pytest.approx(model.predict(X[4:5])[0])


def test_pipeline_measures_a_directory_and_fails_a_row_without_its_input(
    X, y, rendered_silhouettes, tmp_path
):
    directory = shutil.copytree(rendered_silhouettes, tmp_path / "photos")
    (directory / "p002_side.png").unlink()
    model = make_pipeline(SilhouetteFeatures(), Ridge()).fit(X, y)
    table = anthropometry.measure_folder(directory, method=model, jobs=1)
    assert table.waist_cm.isna().tolist() == [False, True, False, False]
    assert "needs a usable side photo" in table.message[1]


def test_unusable_pipeline_raises_input_error(X, y):
    model = make_pipeline(SilhouetteFeatures(), Ridge())
    for method, cause in [(model, "not fitted"), (clone(model).fit(X, y.to_numpy()), "no names")]:
        with pytest.raises(InputError, match=cause):
            measure_row(X.iloc[0], method=method)
