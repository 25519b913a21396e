import pytest

from anthropometry.core.errors import InputError
from anthropometry.io import read_rows
from anthropometry.orders.table import size_rows
from anthropometry.sizing import load_sizers


@pytest.fixture
def fixtures(demo_directory):
    return demo_directory.parent


def resize_rows(rows, charts=()):
    return [person.row for person in size_rows(rows, load_sizers(charts))]


@pytest.mark.parametrize("release", ["0_1_0", "0_2_0"])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_an_edited_measurement_gets_a_note_and_a_new_interval(fixtures, release, suffix):
    rows = read_rows(fixtures / f"release_{release}" / f"results.{suffix}")
    rows[0] |= {"chest_cm": 114.0}
    first, *others = resize_rows(rows)
    assert (first["size"], first["size_decided_by"]) == ("XL", "chest (tape)")
    assert 110 < first["chest_low_cm"] < 114 < first["chest_high_cm"] < 118
    assert first["message"].startswith("The chest was edited from")
    assert not any("edited" in (row["message"] or "") for row in others)
    assert resize_rows([first]) == [first]


@pytest.mark.parametrize("size", ["S", "XL"])
def test_a_size_typed_into_results_of_0_1_0_stops_the_run(fixtures, size):
    rows = read_rows(fixtures / "release_0_1_0" / "results.csv")
    rows = [row | {"size_override": None} for row in rows]
    rows[0]["size"] = size  # S is its runner-up
    with pytest.raises(InputError, match=r"p001.*size_override"):
        resize_rows(rows)
    rows[0]["size_override"] = size
    assert resize_rows(rows)[0]["size"] == size


def test_each_garments_typed_size_is_named_in_results_of_0_1_0(fixtures):
    row = {"id": "a", "sex": "male", "chest_cm": 98, "neck_cm": 39, "waist_cm": 82}
    row |= {"inside_leg_cm": 80, "size": "shirt: M; trousers: 32L", "version": "0.1.0"}
    row |= {"size_shirt": "M", "size_shirt_runner_up": None, "size_trousers_runner_up": None}
    rows = [row | {"size_trousers": "40R"}, row | {"id": "b", "size_trousers": "28R"}]
    charts = [fixtures / "sizes" / f"{garment}.csv" for garment in ("shirt", "trousers")]
    with pytest.raises(InputError, match=r"a \(40R.*size_override_trousers.*b \(28R"):
        resize_rows(rows, charts)
    rows = [row | {"size_override_trousers": row["size_trousers"]} for row in rows]
    assert [row["size_trousers"] for row in resize_rows(rows, charts)] == ["40R", "28R"]


def test_sizes_of_0_1_0_that_another_chart_replaces_are_named(fixtures, caplog):
    rows = read_rows(fixtures / "release_0_1_0" / "results.csv")
    rows[1]["size"] = "XXL"
    resize_rows(rows, [fixtures / "sizes" / f"{garment}.csv" for garment in ("shirt", "trousers")])
    assert "p002 (XXL)" in caplog.text
