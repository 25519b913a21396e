from contextlib import suppress
from math import inf

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anthropometry.core.errors import InputError
from anthropometry.sizing import load_sizers, size_row
from anthropometry.sizing.reading.ranges import parse_range

CHEST = {"S": {"chest": (86, 94)}, "M": {"chest": (94, 102)}}
BUST = {"S": {"chest": (82, 90)}, "M": {"chest": (90, 98)}}


def get_ranges(sizer):
    return {sex: chart.ranges_cm for sex, chart in sizer.charts.items()}


@pytest.mark.parametrize(
    "text",
    [
        "size,chest_cm | S,86-94 | M,94-102",
        "Size,Chest | S,86 \N{EN DASH} 94 | M,94 to 102",
        "Size,S,M | Chest (cm),86-94,94-102",
        "Chest,Intl,EU | 86-94,S,46 | 94-102,M,50",
        ",S,M | UK,36,38 | To fit chest,86/94,94/102",
        "Measurement,Unit,S,M | Chest,cm,86-94,94-102",
        "Size,Unit,Chest | S,cm,86-94 | M,cm,94-102",
        "size,chest_min_cm,chest_max_cm | S,86,94 | M,94,102",
        "size,Min chest (mm),Max chest (mm) | S,860,940 | M,940,1020",
        "Size,Chest, | ,from,to | S,86,94 | M,94,102",
        "Size,Chest (in),Chest (cm) | S,34-37,86-94 | M,37-40,94-102",
        'Size,Chest | S,86-94 cm (34-37") | M,94-102 cm (37-40")',
        "Acme size guide |  | Size;Chest size | S;86,0-94,0 | M;94-102 | All sizes in cm",
        "Body measurements and not garment measurements | Size,Chest | S,86-94 | M,94-102",
        "Code,Size,Chest,Length | A1,S,86-94,70 | A2,M,94-102,72",
    ],
)
def test_all_layouts_parse_to_the_same_chart(load_chart, text):
    (sizer,) = load_chart(text)
    assert (sizer.garment, get_ranges(sizer)) == ("shirt", {None: CHEST})


@pytest.mark.parametrize(
    "text",
    [
        "Gender,Size,Chest | M,S,86-94 | M,M,94-102 | F,S,82-90 | F,M,90-98",
        "Sex,Size,Chest | Men,S,86-94 | ,M,94-102 | Women,S,82-90 | ,M,90-98",
        "Men | Size,Chest | S,86-94 | M,94-102 |  | Women | Size,Bust | S,82-90 | M,90-98",
        "Size,Chest | Men | S,86-94 | M,94-102 | Women | S,82-90 | M,90-98",
        "Size,Men's chest,Women's bust | S,86-94,82-90 | M,94-102,90-98",
        "Men,S,M | Chest,86-94,94-102 | Ladies,S,M | Bust,82-90,90-98",
        "Sex,Measurement,S,M | male,chest,86-94,94-102 | female,chest,82-90,90-98",
        "Sex,M,M,F,F | Size,S,M,S,M | Chest,86-94,94-102,82-90,90-98",
    ],
)
def test_charts_by_sex(load_chart, text):
    (sizer,) = load_chart(text)
    assert get_ranges(sizer) == {"male": CHEST, "female": BUST}


@pytest.mark.parametrize(
    "text",
    [
        "Garment,Size,Chest,Waist | Top,S,86-94, | ,M,94-102, | Shorts,S,,70-80 | ,M,,80-90",
        "Top | Size,Chest | S,86-94 | M,94-102 | Shorts | Size,S,M | Waist,70-80,80-90",
    ],
)
def test_several_garments_in_one_file(load_chart, text):
    sized = size_row({"chest_cm": 98, "waist_cm": 75}, load_chart(text))
    assert (sized["size_top"], sized["size_shorts"]) == ("M", "S")


def test_workbook_with_a_sheet_for_each_sex(tmp_path):
    workbook = openpyxl.Workbook()
    for title, chests in {"Men": (92, 100), "Women": (86, 94)}.items():
        sheet = workbook.create_sheet(title)
        sheet.append([None, "Size", 38, 40])
        sheet.append([None, "Chest", *chests])
    workbook.save(tmp_path / "coat.xlsx")
    sizers = load_sizers([tmp_path / "coat.xlsx"])
    sizes = [size_row({"sex": sex, "chest_cm": 93}, sizers)["size"] for sex in ("male", "female")]
    assert sizes == ["38", "40"]


def test_echoes_ranges_units_and_unused_columns(load_chart):
    (sizer,) = load_chart("Size,Chest,Collar (cm),Wiast | S,34½-36,37/38,30 | M,36-40 1/2,39/40,32")
    assert "S: chest 34.5-36 in, neck 37-38 cm" in sizer.describe()
    assert "Not used: Wiast" in sizer.describe()
    assert get_ranges(sizer)[None]["M"]["chest"] == pytest.approx((91.44, 102.87))


def test_open_ends_and_heights_in_feet(load_chart):
    (sizer,) = load_chart("Size,Chest,Height | S,up to 94,5'5 - 5'9 | M,94+,5'9 - 6'")
    assert get_ranges(sizer)[None] == {
        "S": {"chest": (0, 94), "height": (165.1, 175.26)},
        "M": {"chest": (94, inf), "height": (175.26, 182.88)},
    }
    assert size_row({"chest_cm": 150}, [sizer])["size"] == "M"


def test_a_bra_chart_is_a_grid(load_chart):
    sizers = load_chart(
        "Size,Underbust,Bust | 75B,73-77,89-91 | "
        "75C,73-77,91-93 | 80A,78-82,92-94 | 80B,78-82,94-96"
    )
    sizes = [
        size_row({"underbust_cm": band, "chest_cm": 92.5}, sizers)["size"] for band in (75, 80)
    ]
    assert sizes == ["75C", "80A"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Size,Chest width (cm) | S,48 | M,52", "B1.*not the body"),
        ("Size,S,M | ½ chest,48,52", "A2.*not the body"),
        ("Size,Pit to pit | S,19 | M,21", "not the body"),
        ("Garment measurements | Size,Chest | S,100 | M,108", "A1.*not body measurements"),
        ("Size,Chest (cm) | S,48 | M,52 | L,56", "flat"),
        ("Size,Chest (in) | S,18 | M,20 | L,22", "flat"),
        ("Size,Chest | S,48 | M,52 | L,56", "inches or cm"),
        ("Size,Chest (in) | S,86-94 | M,94-102", "B2.*unit"),
        ("Size,Chest (cm) | S,86-94 | M,94-1020 | L,102-110", "B3"),
        ("Size,Chest | S,94-86 | M,94-102", "B2.*backward"),
        ("Size,Chest | S,86-96 | M,86-96", "B3.*same measurements.*B2"),
        ("Size,Chest | S,94-102 | M,86-94", "B3.*smaller chest.*B2"),
        ("Size,Chest,Neck | S,86-94,38-40 | M,94-102,36-38", "C3.*smaller neck"),
        ("Size,Chest | S,86-94 | S,94-102", "B3.*already"),
        ("Size,Chest,Neck | S,86-94,36-38 | M,94-102,", "C3.*has no Neck"),
        ("Size,Chest | S,86-94 | M, | L,102-110", "B3.*has no"),
        ("Size,Chest | S,86-94 | M,tbc | L,102-110", "B3.*Write one value"),
        ("Size,Chest | S,86-94 | M,94,5-102", "C3.*no heading"),
        ("Size,Chest | 4-6,80-86 | 10-Aug,86-94", "A3.*is a date"),
        ("Size,Chest | S,86-94 | M,#REF!", "B3.*formula"),
        ("Size,Chest min | S,86 | M,94", "maximum"),
        ("Sex,Size,Chest | boys,S,86-94", "A2.*sex"),
        ("id,price | 1,80", "not a size chart"),
        ("", "not a size chart"),
    ],
)
def test_errors_name_the_cell_and_cause(load_chart, text, cause):
    with pytest.raises(InputError, match=cause):
        load_chart(text)


def test_unknown_and_repeated_charts():
    with pytest.raises(InputError, match="one of en13402"):
        load_sizers(["en1340"])
    with pytest.raises(InputError, match="2 charts"):
        load_sizers(["en13402", "EN13402"])


@given(st.integers(80, 400), st.integers(0, 40), st.sampled_from(["-", " - ", " to "]))
def test_quarter_inch_ranges_read_back(low, span, separator):
    def format_inches(quarters):
        return f"{quarters // 4}{['', ' 1/4', '½', '-3/4'][quarters % 4]}"

    text = format_inches(low) + separator + format_inches(low + span)
    assert parse_range(text) == ((low / 4, (low + span) / 4), None)


CELLS = ["", "Size", "S", "M", "Chest", "Men", "Sex", "cm", "min", "0", "86-94", "94+", "Garment"]


@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=5))
def test_any_grid_parses_or_raises_input_error(tmp_path_factory, grid):
    path = tmp_path_factory.mktemp("charts") / "chart.csv"
    path.write_text("\n".join(map(",".join, grid)))
    with suppress(InputError):
        assert "size" in size_row({"chest_cm": 90}, load_sizers([path]))
