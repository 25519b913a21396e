"""A DataFrame is accepted wherever a table's path is, and gives the same values."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import anthropometry
from anthropometry import InputError, Person, pipeline
from anthropometry.io import read_roster, read_rows, read_truth
from anthropometry.sizing import load_sizers

FIXTURES = Path(__file__).parents[2] / "fixtures"


def make_chart(sizes=("small", "large")):
    return pd.DataFrame({"Size": sizes, "Chest (cm)": ["70-100", "100-150"]})


def read_named_frame(path, **options):
    data_frame = pd.read_csv(path, **options)
    data_frame.attrs["name"] = path.stem
    return data_frame


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame.copy,
        pd.DataFrame.convert_dtypes,
        lambda roster: roster.astype({"height_cm": np.float32, "sex": "category"}),
        lambda roster: roster.set_index("id"),
        lambda roster: roster.set_index("id", drop=False),
        lambda roster: roster.set_index(["sex", "id"]),
        lambda roster: roster.set_axis(["x", "y"]),
    ],
    ids=["plain", "nullable", "float32", "index", "index and column", "two levels", "unnamed"],
)
def test_roster_values_are_independent_of_dtypes_and_index(convert):
    roster = pd.DataFrame(
        {"id": [7.0, 8.0], "height_cm": [168.9, 180], "weight_kg": [np.nan, 80], "sex": ["F", None]}
    )
    assert [(entry.id, entry.person, entry.flags) for entry in read_roster(convert(roster))] == [
        ("7", Person(168.9, None, "female"), ()),
        ("8", Person(180, 80), ()),
    ]


def test_truth_and_results_are_converted_to_centimetres():
    table = pd.DataFrame({"Waist (in)": [30, None]}, pd.Index(["007", "008"], name="id"))
    expected = [{"id": "007", "waist_cm": pytest.approx(76.2)}, {"id": "008", "waist_cm": None}]
    assert read_rows(table) == expected
    assert list(read_truth(table).rows.values()) == expected


def test_results_read_by_pandas_equal_their_file():
    path = FIXTURES / "release_0_2_0" / "results.csv"
    assert read_rows(pd.read_csv(path, dtype=str)) == read_rows(path)
    truth_path = path.with_name("tape.csv")
    actual = anthropometry.evaluate(pd.read_csv(path, index_col="id"), pd.read_csv(truth_path))
    assert actual == anthropometry.evaluate(path, truth_path)


def test_errors_name_the_argument_and_the_row():
    (entry,) = read_roster(pd.DataFrame({"id": ["a"], "height_cm": [None]}))
    assert entry.flags[0].message == "roster.DataFrame, row 2: The height is missing."
    with pytest.raises(InputError, match=r"truth\.DataFrame is empty"):
        read_truth(pd.DataFrame())
    with pytest.raises(InputError, match="must be a path or a DataFrame"):
        read_rows({"id": ["a"]})


@pytest.mark.parametrize("options", [{}, {"index_col": 0}, {"header": None}], ids=str)
@pytest.mark.parametrize("filename", ["shirt.csv", "trousers.csv"])
def test_chart_equals_its_file(filename, options):
    path = FIXTURES / "sizes" / filename
    (actual,), (expected,) = load_sizers(read_named_frame(path, **options)), load_sizers(path)
    assert (actual.garment, actual.describe()) == (expected.garment, expected.describe())


def test_chart_may_have_its_sizes_in_an_unnamed_index():
    chart = make_chart(("S", "L")).assign(waist_cm=["60-85", "85-130"])
    (actual,) = load_sizers(chart.set_index("Size").rename_axis(None))
    assert actual.describe() == load_sizers(chart)[0].describe()


def test_kit_equals_its_file():
    charts = [FIXTURES / "uniforms" / f"{name}.csv" for name in ("jacket", "blouse", "trousers")]
    path = FIXTURES / "uniforms" / "kit.csv"
    actual, expected = (load_sizers(charts, kit=kit) for kit in (pd.read_csv(path), path))
    assert all(sizer.kit for sizer in actual)
    assert [sizer.kit for sizer in actual] == [sizer.kit for sizer in expected]


def test_measure_takes_one_chart_or_a_list():
    photos = [FIXTURES / "release_0_1_0" / f"{view}.png" for view in ("front", "side")]
    options = {"height_cm": 169, "sex": "male", "tape_cm": {"chest": 90, "neck": 37}}
    assert anthropometry.measure(*photos, chart=make_chart(), **options).size == "small"
    charts = [make_chart(), make_chart(("A", "B")), FIXTURES / "sizes" / "shirt.csv"]
    result = anthropometry.measure(*photos, chart=charts, **options)
    assert result.size == "chart_1: small; chart_2: A; shirt: S"


@pytest.mark.parametrize("is_zip", [False, True])
def test_batch_resumes_and_follows_changes_to_the_roster_and_chart(is_zip, tmp_path, monkeypatch):
    source = shutil.copytree(FIXTURES / "release_0_2_0" / "saved", tmp_path / "photos")
    if is_zip:
        with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
            for path in source.glob("*.png"):
                archive.write(path, path.name)
        source = tmp_path / "photos.zip"
    roster = pd.DataFrame({"height_cm": [169], "weight_kg": [63]}, pd.Index(["007"], name="id"))

    def measure_row(roster, chart):
        kit = pd.DataFrame({"garment": ["chart"], "quantity": [2]})
        return anthropometry.measure_folder(source, roster, chart=chart, kit=kit, jobs=1).iloc[0]

    first_row = measure_row(roster, make_chart())
    assert (first_row["id"], first_row["size"]) == ("007", "small")
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "measure_pair", lambda *_: pytest.fail("The cache was not used."))
        assert measure_row(roster, make_chart(("A", "B")))["size"] == "A"
    assert (
        measure_row(roster.assign(weight_kg=70), make_chart())["waist_cm"] > first_row["waist_cm"]
    )


def test_calibrate_learns_the_offset_in_a_truth_frame(demo_directory, tmp_path):
    for path in (demo_directory / "masks").glob("*.png"):
        shutil.copy(path, tmp_path)
    roster = pd.read_csv(demo_directory / "roster.csv", index_col="id")
    uncalibrated = anthropometry.measure_folder(tmp_path, roster, jobs=1).set_index("id")
    truth, model = uncalibrated[["waist_cm"]] + 3, tmp_path / "model.npz"
    run = anthropometry.calibrate(tmp_path, truth, model, roster=roster, jobs=1)
    truth.to_csv(tmp_path / "truth.csv")
    expected_run = anthropometry.calibrate(
        tmp_path, tmp_path / "truth.csv", roster=demo_directory / "roster.csv", jobs=1
    )
    assert run.summary() == expected_run.summary()
    calibrated = anthropometry.measure_folder(tmp_path, roster, model=model, jobs=1).set_index("id")
    assert calibrated["waist_cm"].tolist() == pytest.approx(truth["waist_cm"].tolist(), abs=1)
