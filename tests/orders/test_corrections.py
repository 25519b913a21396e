"""Sizing a results table again after its sizes were edited manually."""

import pytest
from click.testing import CliRunner

from anthropometry.commands import main
from anthropometry.io.tables.results import read_rows
from anthropometry.io.tables.writing import write_rows

GARMENT_CHARTS = "Garment,Size,Chest | Polo,M,90-102 | ,L,102-114 | Apron,M,90-102 | ,L,102-114"
PEOPLE = "id,sex,chest_cm,chest_low_cm,chest_high_cm | a,male,98,95,101 | b,male,101,98,104"


def run_cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def resize(write_table, tmp_path):
    """Size two men, change the first one's cells, and size the results again."""

    def resize(changes, first_options=(), second_options=None, dropped_column=""):
        results, resized, order = (tmp_path / f"{name}.csv" for name in ("1", "2", "order"))
        run_cli("size", write_table("people.csv", PEOPLE), "-o", results, *first_options)
        rows = [
            {column: value for column, value in row.items() if column != dropped_column}
            for row in read_rows(results)
        ]
        write_rows([rows[0] | changes, rows[1]], results)
        second_options = first_options if second_options is None else second_options
        result = run_cli("size", results, "-o", resized, "--order", order, *second_options)
        if result.exit_code:
            return result.stderr
        run_cli("size", resized, "-o", tmp_path / "3.csv", *second_options)
        assert read_rows(tmp_path / "3.csv") == read_rows(resized)
        return [f"{line['garment']} {line['size']} {line['quantity']}" for line in read_rows(order)]

    return resize


@pytest.fixture
def two_garment_options(write_table):
    return ["--chart", write_table("range.csv", GARMENT_CHARTS)]


def test_a_corrected_size_is_ordered(resize):
    assert resize({"size": "xl"}) == ["en13402 M 1", "en13402 XL 1"]


@pytest.mark.parametrize("changes", [{"size_apron": "L"}, {"size": "polo: M; apron: L"}])
def test_one_of_several_garments_is_corrected(resize, two_garment_options, changes):
    assert resize(changes, two_garment_options) == ["polo M 2", "apron M 1", "apron L 1"]


def test_other_changes_are_not_taken_for_corrections(resize, write_table):
    assert resize({"chest_tape_cm": 104}) == ["en13402 M 1", "en13402 L 1"]
    assert resize({"size": None}) == ["en13402 M 2"]
    other = ["--chart", write_table("coat.csv", "Size,Chest | L,90-110 | XL,110-120")]
    assert (
        resize({}, second_options=other)
        == resize({}, second_options=other, dropped_column="sized_as")
        == ["coat L 2"]
    )


def test_an_ambiguous_correction_error_names_the_override_column(resize, two_garment_options):
    error = resize({"size": "Huge"})
    assert "not in the chart. To order it, move it to a column size_override_en13402" in error
    error = resize({"size": "L"}, two_garment_options)
    assert "a has been changed to 'L', which does not say" in error
    error = resize({"size": "L"}, second_options=two_garment_options)
    assert "which this run does not size" in error


def test_changed_sizes_without_sized_as_are_rejected(resize):
    assert resize({}, dropped_column="sized_as") == ["en13402 M 2"]
    error = resize({"size": "XL"}, dropped_column="sized_as")
    assert "changed to 'XL', where the chart gives M" in error
