from pathlib import Path

import pytest
from click.testing import CliRunner

from anthropometry.commands import main
from anthropometry.io.tables.results import read_rows
from anthropometry.io.tables.roster import read_roster
from anthropometry.io.tables.writing import write_rows

SIZES = Path(__file__).parents[2] / "fixtures" / "sizes"
CHARTS = ["--chart", SIZES / "shirt.csv", "--chart", SIZES / "trousers.csv"]


def run_size(*arguments):
    return CliRunner().invoke(main, ["size", *map(str, arguments)])


def test_two_garments_and_their_order(tmp_path):
    sized, order = tmp_path / "sized.xlsx", tmp_path / "order.csv"
    result = run_size(SIZES / "people.csv", *CHARTS, "-o", sized, "--order", order)
    assert result.exit_code == 0
    assert "28R: trouser waist 26.5-30 in, inside leg 28-31 in" in result.stderr
    assert [(row["id"], row["size_shirt"], row["size_trousers"]) for row in read_rows(sized)] == [
        ("001", "M", "28R"),
        ("002", "L", "36L"),
        ("003", "M", "32R"),
        ("004", "off chart", "off chart"),
        ("005", None, "32L"),
    ]
    for garment in ("shirt", "trousers"):
        assert sum(int(r["quantity"]) for r in read_rows(order) if r["garment"] == garment) == 5


def test_sizing_again_leaves_nothing_of_the_earlier_charts(tmp_path):
    run_size(SIZES / "people.csv", *CHARTS, "-o", tmp_path / "first.csv")
    run_size(tmp_path / "first.csv", "-o", tmp_path / "again.csv")
    run_size(SIZES / "people.csv", "-o", tmp_path / "direct.csv")
    assert read_rows(tmp_path / "again.csv") == read_rows(tmp_path / "direct.csv")


def test_a_users_own_size_column_is_kept(tmp_path):
    (tmp_path / "t.csv").write_text("Name,Gender,Chest (in),Size\nA,M,38,XL")
    run_size(tmp_path / "t.csv", "-o", tmp_path / "out.json")
    (row,) = read_rows(tmp_path / "out.json")
    assert (row["Name"], row["size"], row["size_given"]) == ("A", "M", "XL")


def test_inputs_are_not_overwritten(tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("chest_cm\n98")
    assert (
        run_size(table, "-o", table).exit_code == run_size(table, "--order", table).exit_code == 2
    )
    assert table.read_text() == "chest_cm\n98"


@pytest.mark.parametrize(
    "options",
    [[], [*CHARTS, "--units", "in"], ["--chart", "en13402-forest"]],
    ids=["en", "two", "forest"],
)
def test_measure_and_size_agree(silhouette_directory, tmp_path, options):
    roster = read_rows(silhouette_directory / "roster.csv")
    roster[0]["Chest (cm)"], roster[1]["size_override"] = 108.5, "XL"
    write_rows(roster, silhouette_directory / "roster.csv")
    measured, sized = tmp_path / "measured.csv", tmp_path / "sized.csv"
    CliRunner().invoke(
        main, ["measure", *map(str, [silhouette_directory, "-o", measured, "--jobs", 1, *options])]
    )
    run_size(measured, "-o", sized, *options)
    assert sized.read_bytes() == measured.read_bytes()
    taped, chosen, *others = read_rows(measured)
    assert taped["chest_tape_cm"] == pytest.approx(108.5, abs=0.01)
    assert "XL" in chosen["size"]
    assert all(row["size"] for row in others)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("sex,chest_cm | male,98 | male,42", "inches"),
        ("chest_cm,chest_low_cm,waist_tape_cm | 98,95, | 98,95,33", "inches"),
        ("sex,Inside leg (in) | male,32 | male,81", "centimetres"),
    ],
)
def test_a_value_in_the_other_unit_is_refused(write_table, text, meant):
    result = run_size(write_table("t.csv", text))
    assert (
        result.exit_code == 2 and "row 3" in result.stderr and f"look like {meant}" in result.stderr
    )


def test_a_tape_in_inches_fails_only_its_own_row_of_a_roster(write_table):
    first, second = read_roster(write_table("r.csv", "id,height,chest_cm | a,180,40 | b,180,40 in"))
    assert "look like inches" in first.flags[0].message
    assert second.person.tape_cm == {"chest": 101.6}
