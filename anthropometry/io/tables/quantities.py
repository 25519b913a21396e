"""Parsing typed numbers, lengths, heights and weights. Ambiguous text raises InputError."""

import re
import unicodedata
from functools import lru_cache

from anthropometry.core.capture import Sex
from anthropometry.core.errors import InputError
from anthropometry.core.measurements import CM_PER_INCH
from anthropometry.io.tables.cell_validation import check_cell
from anthropometry.io.tables.synonyms import translate_terms

_CACHE_SIZE = 8192  # a large results table repeats the same few thousand cell texts
CM_PER_UNIT = {"mm": 0.1, "cm": 1.0, "m": 100.0, "in": CM_PER_INCH, "ft": 12 * CM_PER_INCH}
KG_PER_UNIT = {"kg": 1.0, "lb": 0.45359237, "st": 14 * 0.45359237, "jin": 0.5}
VALID_HEIGHT_RANGE_CM = (100, 250)
VALID_WEIGHT_RANGE_KG = (25, 350)
VALID_SLOPE_RANGE_DEG = (0, 50)  # a steeper slope was measured from the vertical

_UNIT_SPELLINGS = {
    "mm": "millimetres millimeters",
    "cm": "cms centimetre centimetres centimeter centimeters",
    "m": "metre metres meter meters",
    "in": 'ins inch inches "',
    "ft": "foot feet '",
    "kg": "kgs kilo kilos kilogram kilograms",
    "lb": "lbs pound pounds",
    "st": "stone stones",
    "jin": "",
    "deg": "degree degrees °",
    "years": "y yr yrs year",
}
UNITS = {word: unit for unit, words in _UNIT_SPELLINGS.items() for word in (unit, *words.split())}

# Unit -> the unit of a second number, as in 5'7, 1m72 or 11 st 4, and the conversion factor.
_SUBUNITS = {"ft": ("in", 12), "m": ("cm", 100), "st": ("lb", 14)}
_BLANKS = {
    "",
    "-",
    "--",
    "\u2013",
    "\u2014",
    "?",
    "n/a",
    "#n/a",
    "na",
    "nan",
    "<na>",
    "none",
    "null",
}
_SEX_SPELLINGS: dict[Sex, str] = {
    "female": "f female w woman women womens women's lady ladies",
    "male": "m male man men mens men's",
}
_PUNCTUATION_TO_ASCII = str.maketrans(
    "\u2018\u2019\u2032\u00b4`\u201c\u201d\u2033\u2212", "'''''\"\"\"-"
)
_NUMBER = r"(?:\d{1,9}[ -])?\d{1,2}/[1-9]\d?|[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d\d?)?"
_TERM = rf"({_NUMBER}) ?([a-z]+|['\"])?\.?"
_QUANTITY = re.compile(rf"{_TERM}(?:(?<=[a-z'.]),?[ -]*{_TERM})?")
_MAX_QUANTITY_LENGTH = 60


@lru_cache(_CACHE_SIZE)
def is_blank(text: str) -> bool:
    """Return whether `text` is empty or a missing-value marker, such as `n/a`."""
    return text.strip().casefold() in _BLANKS


def parse_number(text: str) -> float:
    """Read a number with a decimal point, a decimal comma or a fraction.

    >>> parse_number("86,5"), parse_number("34½"), parse_number("34 1/4")
    (86.5, 34.5, 34.25)
    """
    number, unit = parse_quantity(text)
    if unit:
        raise InputError(f"'{text}' is not a plain number.")
    return number


def parse_quantity(text: str) -> tuple[float, str | None]:
    """Read a number and its unit, if it has one. Two-part forms come in their smaller unit.

    >>> parse_quantity("1,72 m"), parse_quantity("5'7"), parse_quantity("70")
    ((1.72, 'm'), (67.0, 'in'), (70.0, None))
    """
    match = len(check_cell(text)) <= _MAX_QUANTITY_LENGTH and _QUANTITY.fullmatch(
        _normalise_text(text)
    )
    if not match or any(word and word not in UNITS for word in match.group(2, 4)):
        raise InputError(f"'{text[:_MAX_QUANTITY_LENGTH]}' is not a number with a known unit.")
    first, unit = _parse_numeral(match[1]), UNITS.get(match[2])
    if match[3] is None:
        return first, unit
    subunit, per_unit = _SUBUNITS.get(unit or "", (None, 0))
    second = _parse_numeral(match[3])
    if UNITS.get(match[4], subunit) != subunit or not (0 <= second < per_unit and first % 1 == 0):
        raise InputError(f"The two parts of '{text}' do not make one value.")
    return first * per_unit + second, subunit


def append_unit(text: str, unit: str | None) -> str:
    """Append `unit`, if any, to `text` if that is a number without one."""
    return f"{text} {unit}" if unit and re.fullmatch(_NUMBER, _normalise_text(text)) else text


@lru_cache(_CACHE_SIZE)
def parse_length_cm(text: str, unit: str | None = None) -> float:
    """Parse a length. `unit`, from the column's header, is the default if `text` has none."""
    number, explicit_unit = parse_quantity(text)
    unit = explicit_unit or unit
    if unit not in CM_PER_UNIT:
        raise InputError(f"'{text}' needs a unit of length: add cm or in to it, or to its header.")
    return round(number * CM_PER_UNIT[unit], 6)


def parse_slope_deg(text: str, unit: str | None = None) -> float:
    """Read a slope in degrees below level.

    >>> parse_slope_deg("21,5°"), parse_slope_deg("18 deg")
    (21.5, 18.0)
    """
    number, explicit_unit = parse_quantity(text)
    if (explicit_unit or unit or "deg") != "deg" or not VALID_SLOPE_RANGE_DEG[
        0
    ] < number < VALID_SLOPE_RANGE_DEG[1]:
        raise InputError(f"A slope of '{text}' must be in degrees below level, as in 22.")
    return number


def parse_height_cm(text: str, unit: str | None = None) -> float:
    """Read an adult's height. A bare number is centimetres, or metres if it can be nothing else.

    >>> [parse_height_cm(text) for text in ("172", "1,72 m", "5'7\\"", "67 in")]
    [172.0, 172.0, 170.18, 170.18]
    """
    number, explicit_unit = parse_quantity(text)
    if not explicit_unit and unit in (None, "cm", "m"):
        unit = "m" if number < 3 else "cm"
    if (explicit_unit or unit) == "ft" and number % 1:
        raise InputError(f"The height '{text}' may be decimal feet or inches. Write it as 5'7\".")
    height_cm = parse_length_cm(text, unit)
    if not VALID_HEIGHT_RANGE_CM[0] <= height_cm <= VALID_HEIGHT_RANGE_CM[1]:
        raise InputError(
            f"The height '{text}' reads as {height_cm:g} cm, outside {VALID_HEIGHT_RANGE_CM[0]} to "
            f"{VALID_HEIGHT_RANGE_CM[1]} cm. Write it with its unit, as 172 cm, 5'7\" or 67 in."
        )
    return height_cm


def parse_weight_kg(text: str, unit: str | None = "kg") -> float:
    """Read an adult's weight. With no `unit`, the text must name its own."""
    number, explicit_unit = parse_quantity(text)
    unit = explicit_unit or unit
    if unit not in KG_PER_UNIT:
        raise InputError(f"The weight '{text}' may be kg or lb. Write its unit.")
    weight_kg = round(number * KG_PER_UNIT[unit], 6)
    if not VALID_WEIGHT_RANGE_KG[0] <= weight_kg <= VALID_WEIGHT_RANGE_KG[1]:
        raise InputError(
            f"The weight '{text}' reads as {weight_kg:g} kg, outside {VALID_WEIGHT_RANGE_KG[0]} to "
            f"{VALID_WEIGHT_RANGE_KG[1]} kg. Write it with its unit, as 70 kg or 154 lb."
        )
    return weight_kg


def infer_weight_unit(height: str, height_unit: str | None = None) -> str | None:
    """Return the unit of a unitless weight: kg, or None if `height` is in feet or inches."""
    return "kg" if is_metric(height, height_unit) else None


def is_metric(height: str, height_unit: str | None = None) -> bool:
    """Return whether `height` is not in feet or inches, so that unitless numbers are metric."""
    unit = height_unit if is_blank(height) else parse_quantity(height)[1] or height_unit
    return unit not in ("ft", "in")


def parse_age(text: str) -> float:
    """Read an age in years."""
    number, unit = parse_quantity(text)
    if unit not in (None, "years") or not 0 < number < 125:
        raise InputError(f"'{text}' is not an age in years.")
    return number


@lru_cache(_CACHE_SIZE)
def parse_sex(text: str) -> Sex | None:
    """Read a word for female or male. Any other, such as a numeric code, gives None."""
    word = translate_terms(_normalise_text(text)).strip(". ")
    return next((sex for sex, words in _SEX_SPELLINGS.items() if word in words.split()), None)


def _normalise_text(text: str) -> str:
    """Casefold `text`, and convert typographic quotes, fractions, digits and spaces to ASCII."""
    spaced = re.sub("([¼½¾⅐-⅞])", r" \1", text.translate(_PUNCTUATION_TO_ASCII))
    normalised = unicodedata.normalize("NFKC", spaced).replace("\u2044", "/").replace("''", '"')
    normalised = normalised.replace("°", "deg")
    return " ".join(normalised.casefold().split())


def _parse_numeral(number: str) -> float:
    if "/" not in number:
        return float(number.replace(",", "."))
    *whole, numerator, denominator = map(int, re.split("[ /-]", number))
    return sum(whole) + numerator / denominator
