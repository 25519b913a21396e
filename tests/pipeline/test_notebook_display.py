import base64

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from IPython.core.formatters import DisplayFormatter

import anthropometry
from anthropometry.drawing import draw
from anthropometry.io import read_photo


def display_html(value):
    return BeautifulSoup(DisplayFormatter().format(value)[0]["text/html"], "html.parser")


def read_table(page):
    return {row.th.text: [cell.text for cell in row("td")] for row in page.select("tbody tr")}


@pytest.fixture(scope="module")
def photos(rendered_silhouettes):
    return [rendered_silhouettes / f"p001_{view}.png" for view in ("front", "side")]


def test_result_shows_both_views_and_a_table(photos):
    result = anthropometry.measure(*photos, height_cm=175, sex="male")
    page, waist = display_html(result), result["waist"]
    image = read_photo(
        base64.b64decode(page.img["src"].removeprefix("data:image/png;base64,"))
    ).image
    assert np.array_equal(image, np.hstack([draw(result.front), draw(result.side)]))
    assert page.strong.text == f"{result.status}, size {result.size}"
    table = read_table(page)
    assert len(table) == 20
    assert table["waist"] == [
        f"{waist.value_cm:.1f} cm",
        f"{waist.low_cm:.1f} to {waist.high_cm:.1f}",
    ]
    assert set(DisplayFormatter().format(result.front)[0]) == {"text/plain", "image/png"}


def test_result_without_photos_shows_a_table_and_escapes_its_size():
    chart = pd.DataFrame({"Size": ["<b>S", "<b>L"], "Chest (cm)": ["70-100", "100-130"]})
    page = display_html(anthropometry.measure(height_cm=175, weight_kg=65, sex="male", chart=chart))
    assert "<b>S" in page.strong.text and not page.b
    assert not page.img and "waist" in read_table(page)


def test_failed_result_shows_its_message_and_no_table():
    result = anthropometry.measure(b"text", height_cm=175)
    page = display_html(result)
    assert result.message in page.text and not page.table


def test_unknown_interval_is_blank(photos):
    class BeltEstimator:
        name = "belt"

        def estimate(self, front, side, person):
            return anthropometry.Estimate({"belt": 90}, np.empty(0))

    result = anthropometry.measure(*photos, height_cm=175, method=BeltEstimator())
    assert read_table(display_html(result)) == {"belt": ["90.0 cm", ""]}
