"""Parsing and classifying the titles and headings of a chart."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from anthropometry.core.measurements import CHART_NAMES, DEFINITIONS, GIRTHS
from anthropometry.io.tables.headers import parse_header
from anthropometry.io.tables.quantities import CM_PER_UNIT, UNITS, parse_sex
from anthropometry.io.tables.synonyms import translate_terms

SIZING_MEASUREMENTS = (
    "height",
    *(name for name, entry in DEFINITIONS.items() if entry.unit == "cm"),
)
_BOUND_INDICES = {
    "min": 0,
    "minimum": 0,
    "from": 0,
    "low": 0,
    "max": 1,
    "maximum": 1,
    "to": 1,
    "high": 1,
}
_STOP_WORD_PATTERN = re.compile(
    r"\b(to fit|fits?|body|sizes?|range|measurements?|chart|guide|unisex|[a-z])\b"
)
_FLAT_HEADING = re.compile(r"\b(flat|half|width|across|garment|finished|product)\b|½|1/2")
_PIT_TO_PIT = re.compile(r"\b((arm)?pit.to.(arm)?pit|p2p)\b")
_FLAT_TITLE = re.compile(r"\b(flat|finished)\b|\b(garment|product) (measure|dimension|spec)")
_BODY_TITLE = re.compile(r"\bbody (measure|size)|\btape\b")
_GARMENT_DIMENSION = re.compile(
    r"^((total|front|full)_)?length$|garment|hem|opening|cuff|sweep|rise"
)


def extract_words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", translate_terms(text.replace(".", ""))))


# Words that do not change the measurement: `Full bust` is a bust.
_NEUTRAL_WORDS = extract_words(
    "length line full fullest around round part point at of the your approx or and"
)
_LENGTH_NAMES = extract_words("extra short regular reg standard average long tall petite")
_LENGTH_WORDS = extract_words(
    "length lengths leg inside inseam inseams sleeve sleeves height options"
)
_LABEL_WORDS = extract_words(
    "size sizes uk us usa eu eur euro fr de it es au aus nz ca jp cn kr int intl international "
    "alpha letter numeric"
)
_BODY_WORDS = sorted(
    extract_words("bust belt arm leg shoulder foot torso")
    | {name.split("_")[-1] for name in GIRTHS}
)


@dataclass(frozen=True)
class Label:
    """A parsed heading. `Men's chest, max (cm)` has a measurement, a bound, a unit and a sex."""

    remainder: str  # the words left after parsing, such as a garment's name
    measurement: str | None
    bound_index: int | None  # 0 for a range's minimum, 1 for its maximum
    unit: str | None
    sex: str | None
    length_name: str  # the `Short` of `Inseam (Short)`


@lru_cache(maxsize=4096)
def parse_label(text: str) -> Label:
    spaced = translate_terms(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))
    all_words = re.findall(r'[^\W_]+|"', spaced)
    words = _STOP_WORD_PATTERN.sub("", " ".join(all_words)).split()
    sexes = {parse_sex(word) for word in words} - {None}
    units = {UNITS[word] for word in words[:-1] if _is_unit(word) and word != "in"}
    units |= {UNITS[word] for word in all_words[-1:] if _is_unit(word)}
    words = [word for word in words if not _is_unit(word) and not parse_sex(word)]
    bound_index = None
    if words and words[-1] in _BOUND_INDICES:
        bound_index = _BOUND_INDICES[words.pop()]
    elif words and words[0].startswith(("min", "max")) and words[0] in _BOUND_INDICES:
        bound_index = _BOUND_INDICES[words.pop(0)]
    remainder, unit = parse_header(" ".join(words)).name, units.pop() if len(units) == 1 else None
    measurement, length_name = _match_measurement_name(words), ""
    base_measurement = _match_measurement_name(
        [word for word in words if word not in _LENGTH_NAMES]
    )
    if not measurement and base_measurement and base_measurement not in GIRTHS:
        measurement = base_measurement
        length_name = " ".join(word for word in words if word in _LENGTH_NAMES).capitalize()
    if not measurement and unit in CM_PER_UNIT and is_measurement_candidate(remainder):
        measurement = remainder
    sex = sexes.pop() if len(sexes) == 1 else None
    return Label(remainder, measurement, bound_index, unit, sex, length_name)


def _is_unit(word: str) -> bool:
    return word in UNITS and word != "foot"  # in a heading, "foot" is the body part


def _match_measurement_name(words: list[str]) -> str | None:
    """Return the canonical name of `words`, allowing neutral words and pairs (`Neck / Collar`)."""
    if set(words) <= _LENGTH_NAMES:  # `Tall` means the height on a form, but not in a chart
        return None
    significant_words = [word for word in words if word not in _NEUTRAL_WORDS]
    word_names = {parse_header(word).name for word in significant_words}
    names = [parse_header(" ".join(phrase)).name for phrase in (words, significant_words)]
    names += word_names if len(word_names) == 1 else []
    names = [CHART_NAMES.get(name, name) for name in names]
    return next((name for name in names if name in (*SIZING_MEASUREMENTS, "weight")), None)


def is_measurement_candidate(name: str) -> bool:
    """Return whether the words of `name` could denote a custom body measurement."""
    words = name.split("_")
    return (
        all(word.isalpha() for word in words)
        and not set(words) <= _LABEL_WORDS | _LENGTH_NAMES
        and not _GARMENT_DIMENSION.search(name)
    )


@lru_cache(maxsize=4096)
def has_body_part_word(name: str) -> bool:
    """Return whether any word of `name` is a body part, or is one letter away from one."""
    return any(get_close_matches(word, _BODY_WORDS, 1, 0.8) for word in name.split("_"))


def is_label_heading(text: str) -> bool:
    """Return whether `text` heads a column of size labels, as `Size`, `UK` and `EU size` do."""
    return bool(extract_words(text) & _LABEL_WORDS) and not parse_label(text).measurement


def is_length_word(text: str) -> bool:
    """Return whether `text` only denotes a table of lengths, as `Leg length` does."""
    remainder = parse_label(text).remainder
    return bool(remainder) and extract_words(remainder) <= _LENGTH_WORDS


def is_length_name(text: str) -> bool:
    """Return whether `text` is a length label, such as `Short` or `Extra long`."""
    return bool(text) and extract_words(text) <= _LENGTH_NAMES


def is_flat_heading(text: str) -> bool:
    """Return whether `text` names a girth of the garment, as `½ chest` and `Pit to pit` do."""
    text = translate_terms(text)
    has_girth = any(parse_header(word).name in GIRTHS for word in re.findall("[a-z]+", text))
    is_bare_width = parse_label(text).remainder == "width"
    return bool(
        is_bare_width or _PIT_TO_PIT.search(text) or (has_girth and _FLAT_HEADING.search(text))
    )


def is_flat_title(text: str) -> bool:
    """Return whether a title or note says that the whole chart holds garment measurements."""
    text = text.casefold()
    return bool(_FLAT_TITLE.search(text)) and not _BODY_TITLE.search(text)
