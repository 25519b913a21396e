import math
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anthropometry.core.errors import InputError
from anthropometry.io.tables import quantities
from anthropometry.io.tables.headers import parse_header

HEIGHTS = {
    172.0: ["172", "172.0", "172,0", " 172 cm", "172CM", "1,72 m", "1.72", "1m72", "1720 mm"],
    170.18: ["5'7\"", "5'7", "5' 7''", "5\u20197\u201d", "5\u2032 7\u2033", "5 ft 7 in", "5ft7"],
    171.45: ["67.5 in", '67½"', "67 1/2 inches", "5'7½\"", "5'-7.5\"", "5 feet, 7 1/2 in."],
    182.88: ["6'", "6 ft", "6'0", "72\u00a0in"],
}


@pytest.mark.parametrize(("text", "cm"), [(t, cm) for cm, texts in HEIGHTS.items() for t in texts])
def test_heights_as_typed(text, cm):
    assert quantities.parse_height_cm(text) == pytest.approx(cm)


@pytest.mark.parametrize(
    "text",
    ["67", "5.7", "5.7 ft", "5 7", "5-7", "5'13", "17", "1720", "-172", "70 kg", "170-175", "tall"],
)
def test_an_ambiguous_height_is_quoted_in_the_error(text):
    with pytest.raises(InputError, match=text):
        quantities.parse_height_cm(text)


def test_a_header_gives_the_unit_but_the_cell_overrules_it():
    assert quantities.parse_height_cm("67", "in") == pytest.approx(170.18)
    assert quantities.parse_height_cm("172 cm", "in") == 172
    with pytest.raises(InputError):
        quantities.parse_height_cm("172", "in")


@pytest.mark.parametrize(
    ("text", "kg"), [("70", 70), ("70,5 kg", 70.5), ("154 lbs", 69.853), ("11 st 4", 71.668)]
)
def test_weights_as_typed(text, kg):
    assert quantities.parse_weight_kg(text) == pytest.approx(kg, abs=0.001)


def test_a_bare_weight_beside_feet_is_ambiguous():
    with pytest.raises(InputError, match="kg or lb"):
        quantities.parse_weight_kg("150", quantities.infer_weight_unit("5'7"))
    assert quantities.parse_weight_kg("150", quantities.infer_weight_unit("170")) == 150


@pytest.mark.parametrize(
    ("text", "name", "unit"),
    [
        ("HEIGHT_CM", "height", "cm"),
        ("heightCm", "height", "cm"),
        ("Height in cm", "height", "cm"),
        ("Height in inches", "height", "in"),
        ("Height (ft/in)", "height", "ft"),
        ("Weight [lbs]", "weight", "lb"),
        ("Sex (F/M)", "sex", None),
        ("Bust girth, mm", "chest", "mm"),
        ("Inside leg\n(cm)", "inside_leg", "cm"),
    ],
)
def test_headers(text, name, unit):
    header = parse_header(text)
    assert (header.name, header.unit) == (name, unit)


@given(st.integers(4, 7), st.integers(0, 11), st.sampled_from(["{}'{}\"", "{} ft {}", "{}ft {}in"]))
def test_any_feet_and_inches(feet, inches, form):
    expected = 2.54 * (12 * feet + inches)
    assert quantities.parse_height_cm(form.format(feet, inches)) == pytest.approx(expected)


@given(st.integers(1000, 2500), st.sampled_from(".,"))
def test_metric_forms_agree(mm, decimal_separator):
    for text in (f"{mm / 10}", f"{mm / 1000} m", f"{mm / 1000}", f"{mm} mm"):
        assert quantities.parse_height_cm(text.replace(".", decimal_separator)) == pytest.approx(
            mm / 10
        )


@given(st.text("0123456789.,/'\" -+emftinc½") | st.text())
def test_any_text_parses_or_raises_input_error(text):
    assert parse_header(text).text == text
    with suppress(InputError):
        assert math.isfinite(quantities.parse_quantity(text)[0])
        assert 100 <= quantities.parse_height_cm(text) <= 250
