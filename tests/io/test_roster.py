import re
import zipfile
from contextlib import suppress
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anthropometry.core.capture import Person
from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.errors import InputError
from anthropometry.core.result import Result
from anthropometry.io.tables import sheets
from anthropometry.io.tables.results import build_result_row, read_rows
from anthropometry.io.tables.roster import read_roster
from anthropometry.io.tables.truth import read_truth
from anthropometry.io.tables.writing import write_rows

CLEAN_CSV = "id,height_cm,weight_kg,sex\n007,172.5,70,female\nZoë,180,,male\n"
EXPECTED = [("007", Person(172.5, 70, "female")), ("Zoë", Person(180, None, "male"))]
FILE_VARIANTS = {
    "clean": CLEAN_CSV.encode(),
    "byte-order mark": CLEAN_CSV.encode("utf-8-sig"),
    "Windows": CLEAN_CSV.replace("\n", "\r\n").encode("cp1252"),
    "Unicode text": CLEAN_CSV.replace(",", "\t").encode("utf-16"),
    "old Mac": CLEAN_CSV.replace("\n", "\r").encode(),
    "decimal commas": CLEAN_CSV.replace(",", ";").replace(".", ",").encode(),
    "titles": f"Height, weight and sex\nSpring, 2027\n\n{CLEAN_CSV},,,\n\n".encode(),
    "units and a total": "id,height,weight,sex\n,(cm),kg,\n007,172.5,70,f\nZoë,180,,m\n"
    "Total,352.5,70,\n".encode(),
    "office": "ID;Name;Height (cm);Weight;Gender\n 007 ;A, B;1,725 m;70 kg;F\n;;;;\n"
    "Zoe\u0308;C;180;n/a;Male\n".encode(),
}


def write_roster(directory, content):
    path = directory / "roster.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read_people(path, **options):
    return [(entry.id, entry.person) for entry in read_roster(path, **options)]


@pytest.mark.parametrize("form", FILE_VARIANTS)
def test_every_form_reads_as_the_clean_file(tmp_path, form):
    assert read_people(write_roster(tmp_path, FILE_VARIANTS[form])) == EXPECTED


@pytest.mark.parametrize("name", ["Иван", "李明", "Ñuño É", "Nguyễn"])
def test_ids_in_any_script(tmp_path, name):
    assert read_people(write_roster(tmp_path, f"id,height\n{name},170\n")) == [(name, Person(170))]


def test_a_workbook_with_a_cover_sheet_and_a_formatted_id(tmp_path):
    spreadsheet = openpyxl.Workbook()
    spreadsheet.active.append(["Read me first"])
    sheet = spreadsheet.create_sheet("Staff")
    for row in (["Staff"], [], ["Id", "Height", "Weight (kg)", "Sex"], [7, 172.5, 70.0, "F"]):
        sheet.append(row)
    sheet.append(["Zoë", 1.8, None, "M", "a stray note"])
    sheet["A4"].number_format = "000"
    spreadsheet.save(tmp_path / "staff.xlsx")
    assert read_people(tmp_path / "staff.xlsx") == EXPECTED

    spreadsheet.copy_worksheet(sheet)
    spreadsheet.save(tmp_path / "staff.xlsx")
    assert read_people(tmp_path / "staff.xlsx") == EXPECTED


def test_feet_and_inches_in_two_columns(tmp_path):
    path = write_roster(tmp_path, "Staff no,Height (ft),Height (in),Weight (lb)\na,5,7,220.46\n")
    [(identifier, person)] = read_people(path, id_column="staff NO")
    assert (identifier, person.height_cm, round(person.weight_kg)) == ("a", 170.18, 100)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("b,67,", "reads as 67 cm"),
        ("b,,70", "height is missing"),
        (",170,", "id is missing"),
        ("b,170,5,70", "more values than headers"),
        ("b,5'7,150", "kg or lb"),
    ],
)
def test_a_bad_value_fails_its_own_row(tmp_path, line, cause):
    valid, invalid = read_roster(write_roster(tmp_path, f"id,height,weight\na,170,70\n\n{line}\n"))
    assert valid.person and not valid.flags
    assert invalid.person is None
    assert "row 4" in invalid.flags[0].message and cause in invalid.flags[0].message


def test_both_rows_of_a_repeated_id_fail(tmp_path):
    entries = read_roster(write_roster(tmp_path, "id,height\nab,170\nc,171\nAB,172\n"))
    assert [len(entry.flags) for entry in entries] == [1, 0, 1]
    assert "rows 2, 4" in entries[0].flags[0].message


def test_sex_is_never_guessed(tmp_path):
    [entry] = read_roster(write_roster(tmp_path, "id,height,sex\na,170,1\n"))
    assert entry.person.sex is None and entry.flags[0].code == "sex_not_read"


def test_other_columns_are_dropped_unless_kept(tmp_path):
    path = write_roster(
        tmp_path, "id,height,Name,Status,Chest (in),Size override\na,170,Al,new,40,L\n"
    )
    assert read_roster(path)[0].values == {"size_override": "L", "chest_tape_cm": 101.6}
    assert read_roster(path)[0].person.tape_cm == {"chest": 101.6}
    kept = read_roster(path, keep=["name", "status"])[0].values
    assert (kept["Name"], kept["roster_Status"]) == ("Al", "new")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"id,height\n", "nobody"),
        (b"name,height\na,170\n", "--id-column"),
        (b"id,weight\na,70\n", "no height column"),
        (b"id,height_cm,Height (in)\na,170,60\n", "both give the height"),
        (b'id,height\n"a,170\nb,171\n', "row 2: check its quotes"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0\0", "XLSX or CSV"),
    ],
)
def test_an_unusable_file_is_rejected_with_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_roster(write_roster(tmp_path, content))


@pytest.mark.parametrize(("limit", "unit"), [("MAX_ROWS", "rows"), ("MAX_TABLE_BYTES", "bytes")])
def test_limits(tmp_path, monkeypatch, limit, unit):
    monkeypatch.setattr(sheets, limit, 1)
    with pytest.raises(InputError, match=f"limit of 1 {unit}"):
        read_roster(write_roster(tmp_path, CLEAN_CSV))


@given(st.binary() | st.text('ab17,;\t"\n\r.[]{}').map(str.encode), st.booleans())
def test_any_bytes_parse_or_raise_input_error(tmp_path_factory, content, has_header):
    path = write_roster(tmp_path_factory.getbasetemp(), b"id,height\n" * has_header + content)
    with suppress(InputError):
        assert all(entry.person or entry.flags for entry in read_roster(path))


@pytest.mark.parametrize(
    ("header", "cell"),
    [("shoulder_slope_deg", "21.5"), ("Shoulder slope (°)", "21.5"), ("Shoulder slope", "21.5°")],
)
def test_the_shoulder_slope_stays_in_degrees_among_inches(tmp_path, header, cell):
    (entry,) = read_roster(write_roster(tmp_path, f"id,height_in,{header}\na,67,{cell}\n"))
    result = Result(
        entry.person,
        MeasurementDistribution({"shoulder_slope": Marginal.from_interval(20.0, 17.0, 23.0)}),
    )
    write_rows([build_result_row("a", result)], tmp_path / "out.csv", "in")
    (row,) = read_rows(tmp_path / "out.csv")
    slopes = [row[f"shoulder_slope{end}_deg"] for end in ("_tape", "", "_low", "_high")]
    assert slopes == [21.5, 20, 17, 23]


def test_truth_by_person_with_a_new_measurement(tmp_path):
    truth = read_truth(write_roster(tmp_path, "Person;Bust (in);sleeve_mm\nAl;40;610\nBo;38½;-\n"))
    assert truth.names == ("chest", "sleeve")
    row = truth.find_row({"id": "photo 1", "person": "al"})
    assert (row["chest_cm"], row["sleeve_cm"]) == (101.6, 61)
    assert truth.find_row({"id": "Bo"})["sleeve_cm"] is None
    assert truth.find_row({"id": "Cy"}) is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,chest_cm\na,90\na,91\n", "row 3.*repeated"),
        ("id,chest\na,40\n", "row 2.*needs a unit"),
        ("id,chest_cm\na,0\n", "row 2.*empty"),
        ("id;chest_mm\na;1,020\n", "row 2.*Check its unit"),
    ],
)
def test_invalid_ground_truth_is_rejected(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_truth(write_roster(tmp_path, content))


def write_workbook(directory, *rows):
    spreadsheet = openpyxl.Workbook()
    for row in rows:
        spreadsheet.active.append(row)
    spreadsheet.save(directory / "table.xlsx")
    return directory / "table.xlsx"


@pytest.mark.parametrize("column", range(6))
def test_a_formula_with_no_saved_value_is_named_wherever_it_is_used(tmp_path, column):
    valid = ["a", 170, 70, "f", 90, "M"]
    invalid = ["b", *valid[1:]]
    invalid[column] = "=Z1"
    header = ["id", "height", "weight", "sex", "chest_cm", "size_override", "BMI"]
    path = write_workbook(tmp_path, header, [*valid, "=C2/B2^2"], invalid)
    first, second = read_roster(path)
    assert first.person == Person(170, 70, "female", None, {"chest": 90})
    assert second.person is None and "no saved value" in second.flags[0].message
    with pytest.raises(InputError, match=r"row 3.*no saved value"):
        read_rows(path)


def test_a_formula_with_a_saved_value_or_saved_as_empty_is_read(tmp_path):
    path = write_workbook(tmp_path, ["id", "height", "weight"], ["a", "=1+169", '=""'])
    with zipfile.ZipFile(path) as spreadsheet:
        parts = {name: spreadsheet.read(name) for name in spreadsheet.namelist()}
    sheet = re.sub(
        rb"169</f><v ?(/>|></v>)", b"169</f><v>170</v>", parts["xl/worksheets/sheet1.xml"]
    )
    parts["xl/worksheets/sheet1.xml"] = sheet.replace(b'r="C2"', b'r="C2" t="str"')  # as Excel does
    with zipfile.ZipFile(path, "w") as spreadsheet:
        for name, content in parts.items():
            spreadsheet.writestr(name, content)
    assert read_people(path) == [("a", Person(170))]


@pytest.mark.parametrize(
    "date", [datetime(2027, 8, 10), "10-Aug", "Oct-32", "08/10/2027", "10. Okt"]
)
def test_a_size_that_became_a_date_is_refused(tmp_path, date):
    path = write_workbook(
        tmp_path, ["id", "height", "size_override"], ["a", 170, "8-10"], ["b", 170, date]
    )
    first, second = read_roster(path)
    assert (first.values["size_override"], first.flags) == ("8-10", ())
    assert second.person is None and "is a date" in second.flags[0].message
    with pytest.raises(InputError, match=r"row 3.*is a date"):
        read_rows(path)


@pytest.mark.parametrize(
    ("line", "is_person"),
    [
        ("Total,181,88,", True),
        ("TOTAL,181,,", True),
        ("Average,175,75,m", True),
        ("Total,350,150,", False),
        ("Total:,2,,", False),
        ("Total,,,2", False),
        ("Average,175,75,", False),
    ],
)
def test_a_person_called_total_is_no_row_of_totals(tmp_path, caplog, line, is_person):
    path = write_roster(tmp_path, f"id,height,weight,sex\na,170,70,f\nb,180,80,m\n{line}\n")
    assert len(read_roster(path)) == 2 + is_person
    assert ("row 4" in caplog.text) == (line == "Average,175,75,")


@pytest.mark.parametrize(
    "header",
    [
        "Full name,What is your height? (cm),What is your weight? (kg),Gender,Age,Front photo",
        "What's your full name?,How tall are you in cm?,How much do you weigh?,What is your sex?,"
        "How old are you?,Please upload a full-length photo from the front",
        "Your full name *,Your height without shoes (cm) e.g. 172,Current weight (optional),"
        "Select your gender,Your age in years,Photo of your front",
    ],
)
def test_questions_serve_as_headers(tmp_path, header):
    lines = f"Timestamp,{header}\n2026-12-01 09:00,Al,176.8,87,Male,30,https://example.com/1\n"
    [entry] = read_roster(write_roster(tmp_path, lines), id_column="Full name")
    assert (entry.id, entry.person, entry.front_file) == ("Al", Person(176.8, 87, "male", 30), "")


def test_a_column_that_is_not_understood_is_named(tmp_path, caplog):
    lines = "id,height,Weight (kg or lb),Waist,Collar\na,170,150,33 in,15.5\n"
    assert read_people(write_roster(tmp_path, lines)) == [
        ("a", Person(170, tape_cm={"waist": 83.82}))
    ]
    assert "'Weight (kg or lb)'" in caplog.text and "'Collar'" in caplog.text
