import openpyxl
import pytest

from anthropometry.core.capture import Person
from anthropometry.core.errors import InputError
from anthropometry.io import read_roster, read_rows, read_truth
from anthropometry.io.tables import sheets


def write_csv(directory, text):
    (path := directory / "people.csv").write_text(text, "utf-8")
    return path


def write_workbook(directory, **rows_by_title):
    workbook = openpyxl.Workbook(write_only=True)
    for title, rows in rows_by_title.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(path := directory / "people.xlsx")
    return path


def read_people(path, **options):
    return {entry.id: entry.person for entry in read_roster(path, **options)}


@pytest.mark.parametrize("gap", ["", "\n", ",,\n"])
def test_stacked_tables_differ_in_order_and_unit(tmp_path, gap):
    men = "Men\nid,Height (in),Chest (in)\na,70,40\nTotal,70,\n"
    women = "Women\nchest_cm,id,height_cm,weight_kg\n88,b,165,60\n"
    path = write_csv(tmp_path, men + gap + women)
    assert read_people(path) == {
        "a": Person(177.8, None, "male", tape_cm={"chest": 101.6}),
        "b": Person(165, 60, "female", tape_cm={"chest": 88}),
    }
    assert [row["chest_cm"] for row in read_truth(path).rows.values()] == [101.6, 88]


def test_a_row_with_only_an_id_is_not_taken_for_a_title(tmp_path):
    path = write_csv(tmp_path, "No,height\na,170\nb\nheight,No\n180,c\n")
    assert read_people(path, id_column="No") == {"a": Person(170), "b": None, "c": Person(180)}


def test_a_table_with_another_key_is_read_too(tmp_path):
    path = write_csv(tmp_path, "id,height,weight\na,170,70\n\nStaff no,sex,height\n7,f,160\n")
    assert [row["height_cm"] for row in read_rows(path)] == [170, 160]
    assert "id is missing" in read_roster(path)[1].flags[0].message


def test_a_unitless_number_takes_no_unit_from_another_table(tmp_path):
    path = write_csv(tmp_path, "id,height,weight_lb\na,170,150\n\nid,height,weight\nb,170,80\n")
    assert [round(row["weight_kg"]) for row in read_rows(path)] == [68, 80]


def test_every_sheet_of_people_is_read_and_a_chart_is_named(tmp_path, caplog):
    path = write_workbook(
        tmp_path,
        Men=[["id", "height"], ["m", 180], ["x", 67]],
        Chart=[["Size", "Chest (cm)"], ["M", 96]],
        Women=[["id", "height", "weight"], ["w", 160, 55]],
        Tape=[["ID", "waist_cm"], ["M", 90]],
    )
    man, invalid, woman = read_roster(path)
    assert man.person == Person(180, None, "male", tape_cm={"waist": 90})
    assert woman.person == Person(160, 55, "female")
    assert "sheet Men, row 3" in invalid.flags[0].message and "sheet Chart" in caplog.text


def test_two_people_with_one_id_are_not_joined(tmp_path):
    path = write_workbook(tmp_path, A=[["id", "height"], [1, 180]], B=[["id", "height"], [1, 160]])
    assert [row["height_cm"] for row in read_rows(path)] == [180, 160]
    assert "rows 2 of A, 2 of B" in read_roster(path)[1].flags[0].message


def test_a_row_of_units_may_hold_dashes(tmp_path):
    path = write_csv(tmp_path, "id,Height,Weight,Shirt qty\n-,in,(lb),-\na,70,220.46,2\n")
    [entry] = read_roster(path)
    assert (entry.person.height_cm, round(entry.person.weight_kg)) == (177.8, 100)
    assert entry.values == {"quantity_shirt": "2"}


@pytest.mark.parametrize(
    ("header", "sexes"),
    [
        ("Kennung;Größe;Gewicht (kg);Geschlecht;Alter;Taille (cm)", "weiblich männlich"),
        ("id;Koerpergroesse in cm;Gewicht;Geschlecht;Alter (Jahre);Taillenumfang_cm", "W M"),
        ("Identifiant;Taille (cm);Poids;Sexe;Âge;Tour de taille (cm)", "F H"),
        ("id;Estatura;Peso;Sexo;Edad;Contorno de cintura (cm)", "M H"),
        ("id;Altura (cm);Peso (kg);Gênero;Idade;Cintura cm", "Feminino Masculino"),
        ("id;Altezza;Peso;Sesso;Età;Circonferenza vita (cm)", "donna uomo"),
        ("编号;身高cm;体重(公斤);性别;年龄;腰围厘米", "女 男"),
    ],
)
def test_headings_and_sexes_in_other_languages(tmp_path, header, sexes):
    female, male = sexes.split()
    path = write_csv(tmp_path, f"{header}\na;165;60;{female};30;72\nb;180;80;{male};40;90\n")
    assert read_people(path) == {
        "a": Person(165, 60, "female", 30, {"waist": 72}),
        "b": Person(180, 80, "male", 40, {"waist": 90}),
    }


def test_an_english_heading_wins_and_a_size_is_not_a_height(tmp_path):
    [row] = read_rows(write_csv(tmp_path, "id,sex,Genre,Größe,体重(斤)\na,f,pop,102,120\n"))
    assert row == {"id": "a", "sex": "female", "Genre": "pop", "size": "102", "weight_kg": 60}


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Paweł Żółkiewski", "Tomáš Řezníček"]),
        ("cp1251", ["Анна Смирнова", "Пётр Волков"]),
        ("cp1252", ["Inés Ibáñez", "Jörg Weiß"]),
        ("cp1254", ["Şükrü Kılıç", "Gülşen Işık"]),  # noqa: RUF001
        ("mac_roman", ["Hélène Lefèvre", "Jörg Müller"]),
        ("gb18030", ["刘洋", "陈静"]),
    ],
)
def test_legacy_encodings_are_decoded_and_named(tmp_path, caplog, encoding, names):
    text = "id,height\n" + "".join(f"{name},170\n" for name in names)
    (path := tmp_path / "people.csv").write_bytes(text.encode(encoding))
    assert list(read_people(path)) == names and "is not UTF-8" in caplog.text


def test_an_accent_late_in_a_long_file_is_decoded(tmp_path):
    path = write_csv(tmp_path, "id,note\n" + f"a,{'x' * 1000}\n" * 300 + "Zoë,\n")
    assert read_rows(path)[-1]["id"] == "Zoë"


def test_an_overwide_table_and_an_overlong_row_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="2,000 filled columns"):
        read_rows(write_csv(tmp_path, "id," + ",".join(f"c{n}" for n in range(16_000))))
    monkeypatch.setattr(sheets, "MAX_ROW_BYTES", 2000)
    for path in (
        write_csv(tmp_path, "id\n" + "a" * 5000),
        write_workbook(tmp_path, A=[["id"], ["a" * 5000]]),
    ):
        with pytest.raises(InputError, match="a row of over 2,000 bytes"):
            read_rows(path)
