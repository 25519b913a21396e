"""Release 0.2.0's stored files still open, and its manual's and notebooks' code still runs."""

import json
import shutil
from functools import partial

import pytest
from click.testing import CliRunner

import anthropometry
from anthropometry.commands import main
from anthropometry.io import read_photo, read_rows
from anthropometry.web.collection import Collection, Identity, PossibleDuplicateError
from anthropometry.web.team import Team, read_members
from tests.examples import (
    INTERPRETERS,
    PAGES,
    ROOT,
    prepare_clone,
    read_code_blocks,
    run_code_blocks,
)

RELEASE_DIRECTORY = ROOT / "fixtures" / "release_0_2_0"
FRONT_PATH, SIDE_PATH = (
    ROOT / "fixtures" / "release_0_1_0" / f"{view}.png" for view in ("front", "side")
)


def read_json(filename):
    return json.loads((RELEASE_DIRECTORY / filename).read_bytes())


def join_lines(lines):
    return "".join(f"{line}\n" for line in lines)


def get_frozen_blocks(page_name, language):
    blocks = read_json("manual.json")[page_name]
    return [join_lines(block["lines"]) for block in blocks if block["language"] == language]


def is_page_unchanged(page_name):
    """Return whether the current page, which `test_docs.py` runs, starts with the frozen code."""
    page = next((page for page in PAGES if page.name == page_name), None)
    return page and all(
        join_lines(read_code_blocks(page, language)).startswith(
            join_lines(get_frozen_blocks(page_name, language))
        )
        for language in INTERPRETERS
    )


@pytest.mark.parametrize(
    "page_name", [name for name in read_json("manual.json") if not is_page_unchanged(name)]
)
def test_frozen_manual_examples_run(page_name, tmp_path, monkeypatch):
    prepare_clone(tmp_path, monkeypatch)
    for language in INTERPRETERS:
        run_code_blocks(get_frozen_blocks(page_name, language), language, tmp_path)


def test_frozen_notebook_code_runs(tmp_path, monkeypatch):
    """The notebooks run in one process, each in its own namespace, without magics."""
    directory = prepare_clone(tmp_path, monkeypatch) / "notebooks"
    monkeypatch.setenv("MPLBACKEND", "agg")
    statements = []
    for filename, cells in read_json("notebooks.json").items():
        code = join_lines(line for cell in cells for line in cell if not line.startswith("%"))
        (directory / f"{filename}.py").write_text(code, "utf-8")
        statements.append(f"runpy.run_path('{filename}.py', run_name='__main__')")
    run_code_blocks(["import runpy", *statements], "python", directory)


@pytest.mark.parametrize("filename", ["results.csv", "results.xlsx", "results.json"])
def test_results_keep_every_value_and_are_sized_by_the_forest(filename, tmp_path):
    rows = read_rows(RELEASE_DIRECTORY / filename)
    assert [row["waist_cm"] for row in rows] == [102, 120.2, 106.8, 93.6, 67.1, 107, 77.3, None]
    assert [row["size_shirt"] for row in rows] == ["L", "XL", "XL", "L", "S", "L", "M", None]
    for row, expected_row in zip(rows, read_json("results.json"), strict=True):
        for key, expected in expected_row.items():
            if isinstance(expected, int | float):
                assert float(row[key]) == pytest.approx(expected, abs=0.02), key
            else:
                assert row[key] == (expected or None), key
    arguments = ["size", RELEASE_DIRECTORY / filename, "--chart", RELEASE_DIRECTORY / "skirt.npz"]
    CliRunner().invoke(main, list(map(str, [*arguments, "-o", tmp_path / "sized.csv"])))
    sizes = [row["size"] for row in read_rows(tmp_path / "sized.csv")]
    assert sizes == ["L", "L", "L", "L", "S", "L", "S", None]


def test_evaluation_has_the_same_keys_and_values():
    expected = read_json("evaluation.json")
    actual = anthropometry.evaluate(
        RELEASE_DIRECTORY / "results.csv", RELEASE_DIRECTORY / "tape.csv"
    )
    assert {key: actual[key] for key in expected} == expected


def assert_offsets_match(calibrated, shipped, expected_offsets_cm):
    """The shipped models have been refitted since, so the stored offsets apply, with a flag."""
    assert calibrated.status == "review"
    assert "calibration_outdated" in [flag.code for flag in calibrated.flags]
    for name, expected_cm in expected_offsets_cm.items():
        offset_cm = calibrated[name].value_cm - shipped[name].value_cm
        assert offset_cm == pytest.approx(expected_cm, abs=0.01), name


def test_calibration_keeps_its_offsets_and_custom_measurement():
    measure_front = partial(anthropometry.measure, FRONT_PATH, height_cm=169)
    result, shipped = measure_front(model=RELEASE_DIRECTORY / "calibration.npz"), measure_front()
    assert_offsets_match(result, shipped, {"chest": 0, "waist": 3.956, "hip": 1.996, "thigh": 1.31})
    assert result["belt"].value_cm == pytest.approx(1.0499 * shipped["abdomen"].value_cm, abs=0.02)


def test_calibration_of_the_deep_method_keeps_its_offsets_for_each_sex():
    measure_pair = partial(
        anthropometry.measure, FRONT_PATH, SIDE_PATH, height_cm=169, weight_kg=63, sex="male"
    )
    result = measure_pair(model=RELEASE_DIRECTORY / "calibration_deep.npz")
    assert result.method == "deep"
    assert_offsets_match(result, measure_pair(method="deep"), {"chest": -1.125, "waist": 3.728})


def test_saved_mask_keeps_its_metadata():
    metadata = read_photo(RELEASE_DIRECTORY / "mask.png").mask_metadata
    assert (metadata.source, metadata.second_person, metadata.faults) == ("learned", 0, ())
    assert metadata.doubt.shape == (480, 360)
    assert metadata.doubt.sum() == pytest.approx(2898.27, abs=0.1)
    assert metadata.outfit[0, 0].tolist() == [117, 92, 60]
    assert metadata.viewpoint.pitch_deg == pytest.approx(-2.7995, abs=1e-4)
    assert metadata.viewpoint.focal_px == pytest.approx(1.0626, abs=1e-4)
    assert metadata.viewpoint.sources == ("body", "room")


def test_saved_directory_is_measured_and_accepts_new_uploads(tmp_path):
    directory = shutil.copytree(RELEASE_DIRECTORY / "saved", tmp_path / "saved")
    (row,) = anthropometry.measure_folder(directory, jobs=1).to_dict("records")
    assert (row["id"], row["status"], row["size"]) == ("007", "ok", "XXL")
    assert row["chest_cm"] == pytest.approx(95.7, abs=0.15)
    collection, person = Collection(directory), anthropometry.Person(170)
    captures = {"front": read_photo(RELEASE_DIRECTORY / "mask.png")}
    with pytest.raises(PossibleDuplicateError):
        collection.save_person(Identity("007"), person, captures)
    collection.save_person(Identity("8"), person, captures)
    assert [row["id"] for row in read_rows(directory / "roster.csv")] == ["007", "8"]


def test_team_keeps_its_links_and_rejected_uploads(tmp_path):
    shutil.copy(RELEASE_DIRECTORY / "team.json", tmp_path)
    team = Team(read_members(RELEASE_DIRECTORY / "team.csv"), tmp_path)
    assert team.organiser_token == "SgiiCnotS0Rs8LDaSSeN"
    assert {member.id: token for token, member in team.members.items()} == {
        "007": "TURihzBBA-6Eefu1w5S8",
        "8": "DH5bg8IYz_GX2wtEhyxF",
        "9": "hHw_c7Gj8YlJYtNghGQI",
    }
    assert team.rejections == read_json("team.json")["turned_away"]
