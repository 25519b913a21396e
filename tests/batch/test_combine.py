import csv

import pandas as pd
import PIL.Image
import pytest
from click.testing import CliRunner

import anthropometry
from anthropometry.commands import main
from anthropometry.io.tables.results import read_rows


@pytest.fixture
def write_roster(silhouette_directory):
    """A function that writes a roster. `again` is p001 resized; p003 and p004 match no row."""
    for view in ("front", "side"):
        with PIL.Image.open(silhouette_directory / f"p001_{view}.png") as photo:
            photo.resize([size * 5 // 4 for size in photo.size]).save(
                silhouette_directory / f"again_{view}.png"
            )
    first, second = read_rows(silhouette_directory / "roster.csv")[:2]

    def write(*lines):
        text = "\n".join(lines).format(
            height=first["height_cm"], kg=first["weight_kg"], other=second["height_cm"]
        )
        (silhouette_directory / "roster.csv").write_text(text)
        return silhouette_directory

    return write


def test_a_person_gets_one_row_one_size_and_one_garment(write_roster, tmp_path):
    directory = write_roster(
        "id,person,height_cm,weight_kg,sex,day,size_override",
        "p001,Ann,{height},{kg},,Mon,M",
        "p002,,{other},,female,Mon,M",
        "again,ann,{height},,female,Tue,",
        "lost,Ann,{height},,,Wed,",
    )
    files = ["-o", tmp_path / "r.csv", "--order", tmp_path / "o.csv", "--report", tmp_path / "page"]
    arguments = ["measure", directory, "--combine", "--keep", "day", "--jobs", 1, *files]
    run = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    ann, other = read_rows(tmp_path / "r.csv")
    assert run.exit_code == 0 and "repeat that was left out" in run.stderr
    assert (ann["id"], ann["combined_ids"], other["id"]) == ("Ann", "p001; again; lost", "p002")
    assert (ann["front"], ann["day"]) == ("p001_front.png; again_front.png", "Mon; Tue; Wed")
    assert ann["weight_kg"] and ann["sex"] and "lost was left out: " in ann["message"]
    assert ann["volume_low_l"] < ann["volume_l"] and ann["size"] == "M"
    order = list(csv.DictReader((tmp_path / "o.csv").open(encoding="utf-8-sig")))
    assert sum(int(line["quantity"]) for line in order) == 2
    assert (tmp_path / "page" / "index.html").read_text("utf-8").count("<article") == 2

    table = anthropometry.measure_folder(directory, combine=True, jobs=1)
    assert list(table.waist_cm) == [ann["waist_cm"], other["waist_cm"]]
    for key, name in ("id", "again"), ("person", "ANN"):
        truth = pd.DataFrame({key: [name], "waist_cm": [ann["waist_cm"] - 1]})
        metrics = anthropometry.evaluate(table, truth)["measurements"]["waist"]["all"]
        assert (metrics["rows"], metrics["bias_mm"]) == (1, 10)


@pytest.mark.parametrize(
    ("heading", "cells", "expected_name"),
    [
        ("weight_kg", (70, 80), "weight"),
        ("sex", "FM", "sex"),
        ("waist_cm", (80, 90), "waist"),
        ("size_override", "SL", "size_override"),
    ],
)
def test_rows_that_disagree_fail_and_get_no_size(write_roster, heading, cells, expected_name):
    rows = (f"{name},Ann,170,{cell}" for name, cell in zip(("p001", "again"), cells, strict=True))
    directory = write_roster(f"id,person,height_cm,{heading}", *rows)
    (row,) = anthropometry.measure_folder(directory, combine=True).to_dict("records")
    assert (row["status"], row["flags"]) == ("failed", "repeats_differ")
    assert f"differ in {expected_name}." in row["message"] and pd.isna(row["size"])
    check = CliRunner().invoke(main, ["measure", str(directory), "--combine", "--check"])
    assert check.exit_code == 1 and f"differ in {expected_name}." in check.stdout


def test_values_within_tolerance_are_averaged(write_roster):
    directory = write_roster("id,person,height_cm,neck_cm", "p001,Ann,170,36", "again,Ann,171,36.4")
    (row,) = anthropometry.measure_folder(directory, combine=True, jobs=1).to_dict("records")
    assert (row["height_cm"], row["neck_tape_cm"]) == (170.5, 36.2)


def test_people_marked_as_unknown_are_not_one_person(write_roster):
    directory = write_roster("id,person,height_cm", "a,n/a,170", "b,n/a,170", "c,-,170", "d,c,tall")
    table = anthropometry.measure_folder(directory, combine=True)
    assert list(table.combined_ids) == ["a", "b", "c; d"]


def test_a_roster_without_a_person_column_is_rejected(silhouette_directory):
    with pytest.raises(anthropometry.InputError, match="column headed person"):
        anthropometry.measure_folder(silhouette_directory, combine=True)
