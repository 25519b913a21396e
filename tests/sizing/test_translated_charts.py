import pytest

from anthropometry.core.errors import InputError
from anthropometry.sizing.reading.charts import read_chart_file


def read_charts(directory, text):
    (path := directory / "chart.csv").write_text(text, "utf-8")
    [sizer] = read_chart_file(path)
    return {sex: chart.ranges_cm for sex, chart in sizer.charts.items()}


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize(
    ("title", "header"),
    [
        ("Größentabelle Damen", "Größe;Brustumfang (cm);Taillenumfang (cm);Hüftumfang (cm)"),
        ("Damen", "Groesse;Brust;Taille;Hüfte"),
        ("Guide des tailles femme", "Taille;Tour de poitrine;Tour de taille;Tour de hanches"),
        ("Femmes", "Taille;Poitrine (cm);Taille (cm);Bassin (cm)"),
        ("Mujer", "Talla;Contorno de pecho (cm);Cintura (cm);Cadera (cm)"),
        ("Feminino", "Tamanho;Busto;Cintura;Quadril"),
        ("Donna", "Taglia;Circonferenza torace;Giro vita;Fianchi"),
        ("女士尺码表", "尺码;胸围cm;腰围(厘米);臀围"),
    ],
)
def test_a_translated_chart_reads_as_the_english_one(tmp_path, title, header, is_transposed):
    rows = [header.split(";"), ["S", "84-90", "66-72", "92-98"], ["M", "90-98", "72-80", "98-106"]]
    lines = map(";".join, zip(*rows, strict=True) if is_transposed else rows)
    english = ["Women", "Size;Chest (cm);Waist (cm);Hip (cm)", *map(";".join, rows[1:])]
    charts = read_charts(tmp_path, "\n".join([title, *lines]))
    assert charts == read_charts(tmp_path, "\n".join(english))
    assert list(charts["female"]["M"].values()) == [(90, 98), (72, 80), (98, 106)]


@pytest.mark.parametrize(
    ("unit", "values", "cause"),
    [
        ("cm", "74 31 33 35 37", r"B3 \('31'\).*looks like inches"),
        ("cm", "29 31 84 90 96", r"B2 \('29'\).*looks like inches"),
        ("cm", "74 79 84 90 38", r"B6 \('38'\).*looks like inches"),
        ("in", "29 79 84 90 96", r"B3 \('79'\).*looks like cm"),
        ("cm", "74 79 840 90 96", r"B4 \('840'\)"),
    ],
)
def test_mixed_units_name_the_wrong_cell(tmp_path, unit, values, cause):
    lines = map(",".join, zip(["XS", "S", "M", "L", "XL"], values.split(), strict=True))
    with pytest.raises(InputError, match=cause):
        read_charts(tmp_path, "\n".join([f"Size,Waist ({unit})", *lines]))
