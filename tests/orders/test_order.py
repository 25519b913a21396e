import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner
from scipy.stats import binom, logistic

from anthropometry.commands import main
from anthropometry.core.errors import InputError
from anthropometry.io.tables.results import read_rows
from anthropometry.io.tables.writing import write_rows
from anthropometry.orders import Order
from anthropometry.sizing import load_sizers, size_row

EN_SIZERS = load_sizers()
GARMENT_CHARTS = "Garment,Size,Chest | Polo,M,90-102 | ,L,102-114 | Apron,M,90-102 | ,L,102-114"
KIT = "garment,role,sex,quantity | polo,,,2 | Polo,Chef,,5 | polo,office,F,0 | apron,chef,,"


def run_cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def make_photo_cells(name, value):
    return {
        f"{name}{suffix}_cm": value + cm for suffix, cm in {"": 0, "_low": -3, "_high": 3}.items()
    }


def get_quantities(order):
    return {(line["garment"], line["size"]): line["quantity"] for line in order.compute_totals()}


@pytest.mark.parametrize(
    ("person", "expected"),
    [
        ({"role": "CHEF"}, {("polo", "M"): 5, ("apron", "M"): 1}),
        ({"role": "office"}, {("polo", "M"): 2}),
        ({"role": "office", "sex": "female"}, {}),
        ({"role": "office", "quantity": "3"}, {("polo", "M"): 3}),
        ({"role": "office", "quantity_apron": "4", "quantity_polo": "0"}, {("apron", "M"): 4}),
        ({"role": "cheff"}, {("polo", "M"): 2, ("apron", "no size"): 1}),
        ({}, {("polo", "no size"): 1, ("apron", "no size"): 1}),
        ({"role": "office", "quantity_polo": "two"}, {("polo", "no size"): 1}),
    ],
)
def test_quantities_by_role_sex_and_person(load_chart, write_table, person, expected):
    sizers = load_chart(GARMENT_CHARTS, kit=write_table("kit.csv", KIT))
    assert (
        get_quantities(Order.from_rows([{"sex": "male", "chest_cm": 98} | person], sizers))
        == expected
    )


@pytest.mark.parametrize(
    ("kit", "cause"),
    [
        ("garment,quantity | polos,1", "row 2: No chart is for 'polos', only polo, apron"),
        ("garment,quantity | polo,1.5", "row 2: The quantity '1.5'"),
        ("garment,role | polo,chef | polo,Chef", "row 3: The polo already"),
        ("garment,sex | polo,boys", "row 2: The sex"),
    ],
)
def test_an_invalid_kit_is_rejected(load_chart, write_table, kit, cause):
    with pytest.raises(InputError, match=cause):
        load_chart(GARMENT_CHARTS, kit=write_table("kit.csv", kit))


@pytest.mark.parametrize(
    ("person", "counted_as"),
    [
        ({"status": "review", "flags": "weight_mismatch", **make_photo_cells("neck", 39)}, "M"),
        ({"status": "review", "flags": "loose_clothes", **make_photo_cells("neck", 41)}, "L"),
        ({"status": "failed"}, "M"),
        (
            {"status": "review", "flags": "weight_mismatch", **make_photo_cells("neck", 41)},
            "review",
        ),
        ({"status": "failed", "flags": "duplicate_id"}, "failed"),
    ],
)
def test_a_size_decided_by_tape_is_counted(load_chart, person, counted_as):
    shirt = load_chart("Size,Chest,Neck | M,94-102,38-40 | L,102-110,40-42")
    assert get_quantities(Order.from_rows([person | {"chest_tape_cm": 98}], shirt)) == {
        ("shirt", counted_as): 1
    }


@pytest.mark.parametrize(
    "person",
    [
        {
            "status": "review",
            "flags": "tape_conflict",
            **make_photo_cells("chest", 103),
            "chest_tape_cm": 93,
        },
        {
            "status": "review",
            "flags": "tape_conflict",
            **make_photo_cells("chest", 93),
            "chest_tape_cm": 93,
        },
        {"status": "ok", **make_photo_cells("chest", 102.4), "chest_tape_cm": 78.5},
    ],
    ids=["flagged", "estimate followed the tape", "tape added to the results"],
)
def test_a_tape_that_the_photos_contradict_gives_no_size(person):
    person = person | {"sex": "male"}
    sized = size_row(person, EN_SIZERS)
    assert (sized["size"], sized["size_probability"]) == (None, None)
    assert "the tape and the photos disagree on the chest" in sized["message"]
    assert Order.from_rows([person], EN_SIZERS).total == 0


def test_a_conflict_elsewhere_leaves_the_size_alone():
    person = {"sex": "male", "status": "review", "flags": "tape_conflict", "chest_tape_cm": 99}
    person |= make_photo_cells("chest", 98) | make_photo_cells("waist", 90) | {"waist_tape_cm": 60}
    assert get_quantities(Order.from_rows([person], EN_SIZERS)) == {("en13402", "M"): 1}


def test_a_method_without_intervals_states_no_probability():
    person = {"sex": "male", "method": "mine", "chest_cm": 98, "chest_low_cm": None}
    assert [size_row(person, EN_SIZERS)[column] for column in ("size", "size_probability")] == [
        "M",
        None,
    ]


def test_spares_cover_the_likely_exchanges():
    person = {
        "sex": "male",
        **make_photo_cells("chest", 101),
    }  # M, with a chance of 0.27 of needing L
    order, larger = (
        Order.from_rows([person] * 40, EN_SIZERS),
        binom(40, logistic.sf(logistic.ppf(0.95) / 3)),
    )
    lines = {line.size: (line.quantity, line.spare) for line in order.lines}
    assert lines == {"M": (40, 0), "L": (0, larger.ppf(0.75))}
    assert order.exchanges == pytest.approx(larger.mean(), abs=0.1)
    covered = larger.expect(lambda count: np.minimum(count, larger.ppf(0.75)))
    assert order.exchanges_covered == pytest.approx(covered, abs=0.1)
    taped = Order.from_rows([{"sex": "male", "chest_cm": 98}] * 40, EN_SIZERS)
    assert [(line.size, line.spare) for line in taped.lines] == [("M", 0)]


def test_the_workbook_has_totals_a_packing_list_and_exclusions(write_table, tmp_path):
    people = "Name,Sex,Chest (cm),Polo qty | =Ann,F,98,2 | Bo,M,99, | Cy,M,130, | Di,F,,0"
    order = tmp_path / "order.xlsx"
    result = run_cli(
        "size",
        write_table("p.csv", people),
        "--chart",
        write_table("c.csv", GARMENT_CHARTS),
        "--order",
        order,
    )
    assert "Garments ordered: 5. People not counted, for one or more garments: 2." in result.stderr
    workbook = openpyxl.load_workbook(order)
    totals, packing, excluded, _ = (list(sheet.values) for sheet in workbook)
    assert totals[1:] == [
        ("polo", None, "M", 3, 0),
        ("apron", None, "M", 2, 0),
        ("Total", None, None, 5, 0),
    ]
    assert packing[1][:6] == ("person 1", "=Ann", "polo", None, "M", 2) and len(packing) == 5
    assert workbook["Packing list"]["B2"].data_type == "s"
    assert [(line[1], line[2], *line[-2:]) for line in excluded[2:]] == [
        ("Cy", "apron", "off chart", "The chest is above the chart's range."),
        ("Di", "apron", "no size", "No size without the chest."),
    ]


def test_measure_orders_what_size_does(silhouette_directory, write_table, tmp_path):
    roster = read_rows(silhouette_directory / "roster.csv")
    for row, role in zip(roster, ("chef", "office", "chef", "chef"), strict=True):
        row |= {"Role": role, "Fit": "relaxed", "Belt (cm)": "85", "Qty": None}
    roster[0] |= {"Qty": 7, "size_override": "L"}
    write_rows(
        [{column: value for column, value in row.items() if column != "fit"} for row in roster],
        silhouette_directory / "roster.csv",
    )
    belt = write_table("belt.csv", "Size,Belt (cm) | 32,76-86 | 36,86-96")
    options = [
        "--chart",
        write_table("c.csv", GARMENT_CHARTS),
        "--chart",
        belt,
        "--kit",
        write_table("kit.csv", KIT),
    ]
    results, first, second = (tmp_path / f"{name}.csv" for name in ("results", "first", "second"))
    run_cli("measure", silhouette_directory, "--jobs", 1, "-o", results, "--order", first, *options)
    run_cli("size", results, "--order", second, *options)
    assert first.read_bytes() == second.read_bytes()
    assert {row["size_belt"] for row in read_rows(results)} == {"36"}
    assert (
        sum(int(line["quantity"]) for line in read_rows(first) if line["garment"] == "apron") == 9
    )
