import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import logistic

from anthropometry.orders import Order, compute_order_totals
from anthropometry.sizing import OFF_CHART, load_sizers, size_row
from anthropometry.sizing.chart import Chart
from anthropometry.sizing.lookup import ChartSizer

EN_SIZERS = load_sizers()


def make_sizer(garment="shirt", **ranges):
    return ChartSizer(garment, {None: Chart(ranges)})


SHIRT = make_sizer(
    S={"chest": (86, 94), "neck": (36, 38)},
    M={"chest": (94, 102), "neck": (38, 40)},
    L={"chest": (102, 110), "neck": (40, 42)},
)
TROUSERS = make_sizer(
    "trousers",
    **{
        f"{waist}{length}": {"waist": (waist - 4, waist + 4), "inside_leg": leg}
        for length, leg in {"R": (74, 80), "L": (80, 86)}.items()
        for waist in (80, 88)
    },
)


def make_photo_cells(name, value, half_width=3):
    return {
        f"{name}_cm": value,
        f"{name}_low_cm": value - half_width,
        f"{name}_high_cm": value + half_width,
    }


@pytest.mark.parametrize(
    ("sex", "chest", "size"),
    [
        ("male", 69.9, OFF_CHART),
        ("male", 70, "XXS"),
        ("male", 93.9, "S"),
        ("male", 94, "M"),
        ("male", 128.9, "XXL"),
        ("male", 141, "3XL"),
        ("male", 141.1, OFF_CHART),
        ("female", 143, "3XL"),
        ("female", 94, "M"),
        ("female", 106.9, "L"),
        ("female", 119, "XXL"),
    ],
)
def test_en_13402_limits(sex, chest, size):
    assert size_row({"sex": sex, "chest_cm": chest}, EN_SIZERS)["size"] == size


@given(st.floats(94, 101.9), st.floats(0.5, 10))
def test_probability_is_the_logistic_mass_in_the_range(chest, half_width):
    error = logistic(chest, half_width / logistic.ppf(0.95))
    sized = size_row({"sex": "male", **make_photo_cells("chest", chest, half_width)}, EN_SIZERS)
    assert sized["size_probability"] == pytest.approx(error.cdf(102) - error.cdf(94), abs=0.008)


def test_runner_up_only_between_sizes():
    def get_runner_up(chest):
        return size_row({"sex": "male", **make_photo_cells("chest", chest)}, EN_SIZERS)[
            "size_runner_up"
        ]

    assert [get_runner_up(chest) for chest in (95, 98, 101, 140.5)] == ["S", None, "L", OFF_CHART]


def test_the_message_explains_a_missing_size():
    assert "needs a sex" in size_row({"chest_cm": 98}, EN_SIZERS)["message"]
    assert "without the chest and neck" in size_row({"hip_cm": 98}, [SHIRT])["message"]
    assert "above the chart" in size_row({"sex": "male", "chest_cm": 150}, EN_SIZERS)["message"]
    failed = size_row({"status": "failed", "message": "Nobody there."}, EN_SIZERS)
    assert (failed["size"], failed["message"]) == (None, "Nobody there.")


def test_the_girth_that_needs_the_largest_size_decides():
    by_neck = size_row(make_photo_cells("chest", 97) | make_photo_cells("neck", 41), [SHIRT])
    assert (by_neck["size"], by_neck["size_decided_by"]) == ("L", "neck")
    assert "no check on real people" not in by_neck["message"]
    order = Order.from_rows([make_photo_cells("chest", 97) | make_photo_cells("neck", 41)], [SHIRT])
    assert re.fullmatch("The neck .* no check on real people.", order.validation_note)
    by_chest = size_row(make_photo_cells("chest", 104) | make_photo_cells("neck", 39), [SHIRT])
    assert (by_chest["size"], by_chest["size_decided_by"]) == ("L", "chest")
    assert not by_chest["message"]


@pytest.mark.parametrize(
    ("waist", "leg", "size"), [(78, 85, "80L"), (90, 75, "88R"), (78, 90, OFF_CHART)]
)
def test_lengths_choose_among_sizes_of_one_girth(waist, leg, size):
    assert size_row({"waist_cm": waist, "inside_leg_cm": leg}, [TROUSERS])["size"] == size


def test_a_length_never_overrides_the_girth():
    trousers = make_sizer(
        S={"waist": (74, 82), "inside_leg": (74, 78)}, L={"waist": (82, 98), "inside_leg": (78, 86)}
    )
    sized = size_row({"waist_cm": 76, "inside_leg_cm": 85}, [trousers])
    assert sized["size"] == "S"
    assert "inside leg is well above" in sized["message"]


@pytest.mark.parametrize(
    ("ranges", "expected"),
    [
        (((86, 91), (96, 101)), {85.9: OFF_CHART, 93.4: "S", 93.6: "M", 101.1: OFF_CHART}),
        (((90, 90), (98, 98)), {85.9: OFF_CHART, 86.1: "S", 94.1: "M", 102.1: OFF_CHART}),
    ],
)
def test_gaps_go_to_the_nearer_size(ranges, expected):
    chart = make_sizer(S={"chest": ranges[0]}, M={"chest": ranges[1]})
    assert {chest: size_row({"chest_cm": chest}, [chart])["size"] for chest in expected} == expected


def test_tape_and_override_take_precedence_and_are_marked():
    row = {"sex": "male", **make_photo_cells("chest", 98), "chest_tape_cm": 104}
    taped, chosen = size_row(row, EN_SIZERS), size_row(row | {"size_override": "xl"}, EN_SIZERS)
    assert (taped["size"], taped["size_decided_by"]) == ("L", "chest (tape)")
    assert (chosen["size"], chosen["size_decided_by"]) == ("XL", "override")
    assert "not in the chart" in size_row(row | {"size_override": "9"}, EN_SIZERS)["message"]


def test_several_garments():
    row = {"chest_cm": 98, "neck_cm": 39, "waist_cm": 80, "inside_leg_cm": 76}
    sized = size_row(row | {"size_override_trousers": "88L"}, [SHIRT, TROUSERS])
    assert (sized["size_shirt"], sized["size_trousers"]) == ("M", "88L")
    assert list(size_row({}, [SHIRT, TROUSERS])) == list(sized)


def test_an_override_for_all_garments_applies_where_the_size_exists():
    row = {"chest_cm": 98, "neck_cm": 39, "waist_cm": 80, "inside_leg_cm": 76}
    sized = size_row(row | {"size_override": "L"}, [SHIRT, TROUSERS])
    assert (sized["size_shirt"], sized["size_trousers"]) == ("L", "80R")


def test_sizing_again_replaces_its_notes():
    row = {"chest_cm": 98, "message": "Front photo only."}
    row |= size_row(row, EN_SIZERS)
    assert size_row(row, EN_SIZERS)["message"] == row["message"]
    assert size_row(row | {"sex": "male"}, EN_SIZERS)["message"] == "Front photo only."


def test_order_counts_everyone_once():
    contradictory = {"sex": "male", "status": "review", **make_photo_cells("chest", 98)}
    rows = [
        {"sex": "male", "status": "ok", **make_photo_cells("chest", 98)},
        {"sex": "male", "status": "ok", **make_photo_cells("chest", 99)},
        {"sex": "male", "status": "review", **make_photo_cells("chest", 98)},
        {**contradictory, "flags": "weight_mismatch"},
        {**contradictory, "flags": "tape_conflict", "chest_tape_cm": 90},
        {"sex": "male", "status": "review", **make_photo_cells("chest", 98), "chest_tape_cm": 93},
        {"sex": "male", "status": "ok", **make_photo_cells("chest", 150)},
        {"sex": "female", "status": "failed"},
        {"sex": "female", "status": "failed", "size_override": "L"},
        {"status": "ok", **make_photo_cells("chest", 98)},
    ]
    lines = compute_order_totals([row | size_row(row, EN_SIZERS) for row in rows], EN_SIZERS)
    assert [(line["sex"], line["size"], line["quantity"]) for line in lines] == [
        ("female", "L", 1),
        ("female", "failed", 1),
        ("male", "S", 1),
        ("male", "M", 3),
        ("male", "review", 2),
        ("male", OFF_CHART, 1),
        (None, "no size", 1),
    ]
