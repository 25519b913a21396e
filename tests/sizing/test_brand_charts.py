"""Charts of the kinds that brands print, each with a person whose size is known."""

import openpyxl
import pytest

from anthropometry.core.errors import InputError
from anthropometry.orders import compute_order_totals
from anthropometry.sizing import OFF_CHART, load_sizers, size_row

# 33.1 in around the waistband, 31.7 in of trouser leg, a neck of 15.2 in and a sleeve of 33.9 in.
MAN = {"sex": "male", "height_cm": 171, "chest_cm": 106, "waist_cm": 80, "trouser_waist_cm": 84}
MAN |= {"neck_cm": 38.6, "inside_leg_cm": 83, "sleeve_length_cm": 86, "arm_length_cm": 61}
JEANS = "Size,30,32,34,36 | Waist (in),30,32,34,36 |  | Length,30,32,34 | Inseam (in),30,32,34"
DRESS = "Women | Size,UK,US,Bust (cm) | S,8,4,83 | ,10,6,88 | M,12,8,93 | M,14,10,98"


@pytest.mark.parametrize(
    ("text", "size"),
    [
        (JEANS, "34 x 32"),
        (JEANS.replace(" |  | ", " | "), "34 x 32"),
        ("Waist (in),30,32,34,36 |  | Inseam (in),30,32,34", "34 x 32"),
        ("Size,30,32,34 | Waist,30,32,34 |  | Length,30,32,34 | Inseam,30,32,34", "34 x 32"),
        ("Size,Waist | 32,32 | 34,34 | Leg length | Leg,Inside leg | S,30 | R,32 | L,34", "34 R"),
        ("Size,32,34 | Waist,32,34 | Leg length,Short,Long | Inseam,29,32", "34 Long"),
        ("Size,Waist,Inseam (Short),Inseam (Long) | 32,32,29,32 | 34,34,29.5,32", "34 Long"),
        ("Size,Waist,Inseam, | ,,Short,Long | 32,32,29,32 | 34,34,29,32", "34 Long"),
        (
            "Suits | Size,40,42,44 | Chest (in),40,42,44 | Length,Short,Regular,Long | "
            "Height (cm),160-172,173-182,183-195",
            "42 Short",
        ),
        (
            "Collar (in),15,15.5,16 |  | Sleeve,32/33,34/35 | Sleeve length (in),32-33,34-35",
            "15.5 / 34/35",
        ),
        ("Size,Waist | 32,32 | 34,34 | Length,Inseam | Regular,29 | Tall,32", "34 Tall"),
        ("Size,Waist | 32,32 | 34,34 |  | Length,Short,Long | Inseam,29,32", "34 Long"),
        ("Size,32,34 | Waist,32,34 |  | Length,Inseam | Short,29 | Long,32", "34 Long"),
        ("Waist,30,32,34,36 | Inseam,32,34", "34 x 32"),
        ("Size,Neck | 15,15 | 15.5,15.5 |  | Sleeve (in) | 33 | 34 | 35.5", "15.5 / 34"),
        ("Collar size,15,15½ | Neck (cm),38,39.5 |  | Sleeve,33,34,35", "15½ / 34"),
        ("Size,Neck | 15,15 | 16,16 |  | Sleeve (in),Code | 33,a | 34,b | 35,c", "16 / 34"),
    ],
)
def test_two_part_sizes(load_chart, text, size):
    assert size_row(MAN, load_chart(text))["size"] == size


def test_a_sheet_of_lengths_belongs_to_the_sheet_before_it(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.title = "Men's coats"
    for line in (["Size", 40, 42], ["Chest (in)", 40, 42]):
        workbook.active.append(line)
    lengths = workbook.create_sheet("Lengths")
    for line in (["Length", "Short", "Long"], ["Height (cm)", "160-175", "175-190"]):
        lengths.append(line)
    workbook.save(tmp_path / "coat.xlsx")
    (sizer,) = load_sizers([tmp_path / "coat.xlsx"])
    assert (sizer.garment, sizer.get_sizes("female")) == ("coat", [])
    assert size_row(MAN, [sizer])["size"] == "42 Short"


def test_a_second_table_with_the_same_sizes_only_continues_the_first(load_chart):
    (sizer,) = load_chart("Size,S,M | Chest,86-94,94-102 |  | Size,S,M | Height,160-175,170-185")
    assert sizer.get_sizes(None) == ["S", "M"]


def test_trousers_use_the_waistband_and_end_above_the_floor(load_chart):
    jeans = load_chart(JEANS)
    sized = size_row(MAN | {"inside_leg_cm": 85}, jeans)  # 33.5 in to the floor
    assert (sized["size"], sized["size_decided_by"]) == ("34 x 32", "trouser_waist, inside_leg")
    assert (
        "...  x" not in jeans[0].describe() and "... x 32: inside leg 32 in" in jeans[0].describe()
    )
    assert size_row(MAN, load_chart("Size,Waist (in) | 32,32 | 34,34", "chinos"))["size"] == "34"
    assert size_row(MAN, load_chart("Size,Waist (in) | 32,32 | 34,34", "apron"))["size"] == "32"


def make_photo_cells(**values_cm):
    offsets_cm = {"": 0, "_low": -3, "_high": 3}
    return {
        f"{name}{suffix}_cm": cm + offsets_cm[suffix]
        for name, cm in values_cm.items()
        for suffix in offsets_cm
    }


@pytest.mark.parametrize(
    "text",
    [
        "Size,Waist,Hip | 10,70,96 | 12,77,101 | 14,84,106",
        "Women | Size,Waist (cm) | 10,70 | 12,77 | 14,84",
    ],
)
def test_a_high_waist_is_not_read_as_a_belt_line(load_chart, text):
    slacks = load_chart(text, "slacks")
    woman = {"sex": "female"} | make_photo_cells(waist=71, trouser_waist=84, hip=96)
    assert size_row(woman, slacks)["size"] == "10"
    assert size_row(woman | {"trouser_waist_tape_cm": 80}, slacks)["size"] == "10"
    assert size_row(woman | make_photo_cells(natural_waist=77), slacks)["size"] == "12"


def test_a_waist_from_photos_is_moved_down_to_the_belt_line(load_chart):
    body = make_photo_cells(waist=76, inside_leg=84)
    sizes = [size_row(body | {"sex": sex}, load_chart(JEANS))["size"] for sex in ("male", "female")]
    assert sizes == ["32 x 32", "36 x 32"]


def test_a_substituted_waist_lowers_the_probability(load_chart):
    sized = size_row({"waist_cm": 81.3, "inside_leg_cm": 84}, load_chart(JEANS))
    assert sized["size"] == "32 x 32" and sized["size_probability"] < 0.7
    assert "The waist stood in for the trouser waist" in sized["message"]


def test_without_the_length_half_a_size_is_given_but_not_ordered(load_chart):
    jeans, person = load_chart(JEANS), {"trouser_waist_cm": 86}
    assert size_row(person, jeans)["size"] == "34"
    assert [line["size"] for line in compute_order_totals([person], jeans)] == ["no size"]
    assert size_row({"inside_leg_cm": 84}, jeans)["size"] is None


def test_a_hem_can_be_altered_a_little(load_chart):
    sizes = [size_row(MAN | {"inside_leg_cm": cm}, load_chart(JEANS))["size"] for cm in (93, 95)]
    assert sizes == ["34 x 34", OFF_CHART]


@pytest.mark.parametrize(
    ("collars", "sizes"),
    [
        ("15,15 | 15.5,15.5 | 16,16", {15: "15", 15.05: "15.5", 16: "16", 16.1: OFF_CHART}),
        ("M,15-15½ | L,16-16½", {15.5: "M", 15.6: "L"}),
    ],
)
@pytest.mark.parametrize("fit", ["slim", "regular"])
def test_a_collar_is_never_smaller_than_the_neck(load_chart, collars, sizes, fit):
    shirt = load_chart(f"Size,Collar (in) | {collars}", fit=fit)
    assert {neck: size_row({"neck_cm": 2.54 * neck}, shirt)["size"] for neck in sizes} == sizes


@pytest.mark.parametrize(
    ("sleeves", "read_as"), [((84, 87), "sleeve length 87"), ((61, 63), "arm length 63")]
)
def test_a_sleeve_runs_from_the_nape_or_the_shoulder(load_chart, sleeves, read_as):
    (sizer,) = load_chart("Size,Chest,Sleeve (cm) | M,94-102,{} | L,102-110,{}".format(*sleeves))
    assert read_as in sizer.describe()


def test_overlapping_ranges_resolve_to_the_nearest_midpoint(load_chart):
    top = load_chart("Size,Chest | S,up to 92 | M,88-100 | L,96-110 | XL,106+")
    chests = (89, 91.5, 98, 99, 106.5, 109.5)
    sizes = [size_row({"chest_cm": cm}, top)["size"] for cm in chests]
    assert sizes == ["S", "M", "M", "L", "L", "XL"]


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("Low hip", "hip"),
        ("Hips / Seat", "hip"),
        ("Hip (fullest part)", "hip"),
        ("Full bust", "chest"),
        ("Natural waist", "natural_waist"),
        ("Waistline", "waist"),
        ("Inside leg length", "inside_leg"),
        ("High hip (cm)", "high_hip"),
    ],
)
def test_other_names_for_a_measurement(load_chart, heading, name):
    (sizer,) = load_chart(f"Size,{heading} | S,80-90 | M,90-100")
    assert sizer.charts[None].measurements == [name]


def test_the_user_picks_the_labels(load_chart):
    woman = {"sex": "female", "chest_cm": 89}
    picked = [
        size_row(woman, load_chart(DRESS, labels=name))["size"] for name in (None, "uk", "US")
    ]
    assert picked == ["S", "10", "6"]
    assert "--labels chooses UK or US" in load_chart(DRESS)[0].describe()
    with pytest.raises(InputError, match="No chart has a column of labels headed EU"):
        load_chart(DRESS, labels="EU")


@pytest.mark.parametrize(
    ("text", "person"),
    [
        ("Size,Belt (in) | S,28-32 | M,32-36", {"belt_cm": 85}),
        ("Size,S,M | Foot length (mm),240-255,255-270", {"foot_length_cm": 26}),
        ("Size,Chest,Palm | S,86-94,18-20 cm | M,94-102,20-22 cm", {"chest_cm": 90, "palm_cm": 21}),
        ("Size,Hand (cm) | S,18-20 | M,20-22", {"Hand (in)": "8 1/4"}),
        ("Size,Weight (lb) | S,100-140 | M,140-180", {"weight_kg": 70}),
    ],
)
def test_any_column_that_the_table_has_can_size(load_chart, text, person):
    assert size_row(person, load_chart(text))["size"] == "M"


@pytest.mark.parametrize(
    ("heading", "values", "note"),
    [
        ("Upper arm (cm)", ("26-29", "29-32"), "for want of a value: bicep."),
        ("Torso loop (cm)", ("150", "155"), "for want of a value: torso loop."),
        ("Wiast", ("70-80", "80-90"), "were not read: Wiast."),
        ("Sleeve (cm)", ("20", "21"), "were not read: Sleeve (cm)."),
        ("Price", ("20", "21"), ""),
        ("Length (cm)", ("70", "72"), ""),
    ],
)
def test_a_skipped_body_measurement_is_reported(load_chart, heading, values, note):
    top = load_chart("Size,Chest,{} | S,86-94,{} | M,94-102,{}".format(heading, *values))
    sized = size_row({"chest_cm": 98}, top)
    assert sized["size"] == "M"
    assert sized["message"].endswith(note) and bool(sized["message"]) == bool(note)


@pytest.mark.parametrize(
    ("text", "name"), [(DRESS, "dress"), ("Size,Bust | S,82-90 | M,90-110", "ladies_top")]
)
def test_a_garment_for_the_other_sex_does_not_apply(load_chart, text, name):
    sizers = load_chart(text, name)
    sized = size_row(MAN, sizers)
    assert (sized["size"], sized["size_decided_by"]) == (None, "not applicable")
    assert compute_order_totals([MAN | {"size_override": "M"}], sizers) == []
    assert compute_order_totals([MAN | {f"size_override_{name}": "M"}], sizers)[0]["size"] == "M"


@pytest.mark.parametrize(
    ("fit", "sizes"),
    [("slim", "XXS M M M 3XL"), ("regular", "XXS M M L 3XL"), ("relaxed", "XXS M L L 3XL")],
)
def test_a_fit_moves_only_those_near_a_limit(fit, sizes):
    people = [{"sex": "male", "chest_cm": cm} for cm in (70.5, 98, 101, 103, 140.5)]
    by_option = [size_row(row, load_sizers(fit=fit)) for row in people]
    by_column = [size_row(row | {"fit": fit.title()}, load_sizers(fit="slim")) for row in people]
    assert by_option == by_column
    assert [sized["size"] for sized in by_option] == sizes.split()
    assert sum("moved the size" in sized["message"] for sized in by_option) == (fit != "regular")
