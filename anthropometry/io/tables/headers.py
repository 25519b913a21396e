"""Parsing a column header into a canonical name and a unit."""

import re
from functools import lru_cache
from typing import NamedTuple

from anthropometry.core.measurements import DEFINITIONS
from anthropometry.io.tables.quantities import UNITS
from anthropometry.io.tables.synonyms import TRANSLATIONS, translate_terms

_SYNONYMS = {
    "id": "identifier",
    "height": "stature body_height barefoot_height ht",
    "weight": "mass body_weight body_mass wt",
    "sex": "gender sex_m_f sex_f_m gender_m_f gender_f_m",
    "front": "front_photo front_image front_file photo_front",
    "side": "side_photo side_image side_file photo_side",
} | {name: " ".join(definition.synonyms) for name, definition in DEFINITIONS.items()}
_CANONICAL_NAMES = {word: name for name, words in _SYNONYMS.items() for word in words.split()}
_CANONICAL_NAMES |= {f"{name}_measurement": name for name in DEFINITIONS}
_STOP_WORDS = {"girth", "circumference", "circ", "around", "round"}
KNOWN_NAMES = frozenset({*_SYNONYMS, "age", "person", "size", "status"})
BODY_NAMES = frozenset({"height", "weight", *DEFINITIONS})
_TRANSLATED_NAMES = KNOWN_NAMES | {term.replace(" ", "_") for term in TRANSLATIONS}
_HEADER_ROW_NAMES = KNOWN_NAMES | {"garment"}  # may be a kit's only known column

# A form's question is a known name surrounded by these phrases. An example may follow.
_QUESTION_PHRASES = re.compile(
    r"\b(what.?s|what|which|how much|how|is|are|do|you|your|please|enter|give|select|the|of|from"
    r"|(upload|attach|take)( an?)?|full.(length|body)|photo|picture|image|view|yourself"
    r"|current|approximate|barefoot|(without|no) shoes|optional|required"
    r"|(e\.? ?g|for example)\b.*)\b",
    re.DOTALL,
)
_QUESTION_SYNONYMS = {"tall": "height", "weigh": "weight", "old": "age"}
_QUESTION_NAMES = KNOWN_NAMES - {"person", "size", "status"} | {
    "name",
    "full_name",
    "email",
    "email_address",
}


class Header(NamedTuple):
    text: str  # as typed
    name: str
    unit: str | None


@lru_cache(maxsize=4096)
def parse_header(text: str, translate: bool = True) -> Header:
    """Split a header into the column's canonical name and its unit.

    With `translate`, a known name may be in any language of `TRANSLATIONS`.

    >>> [(h.name, h.unit) for h in map(parse_header, ["Height (cm)", "Gender", "chest_low_in"])]
    [('height', 'cm'), ('sex', None), ('chest_low', 'in')]
    >>> [(h.name, h.unit) for h in map(parse_header, ["How tall are you? (cm)", "Your shoe size"])]
    [('height', 'cm'), ('your_shoe_size', None)]
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold()
    name, unit = _split_name_and_unit(_split_words(spaced))
    if name not in KNOWN_NAMES:
        words = _split_words(_QUESTION_PHRASES.sub(" ", spaced))
        question_name, question_unit = _split_name_and_unit(
            [_QUESTION_SYNONYMS.get(word, word) for word in words]
        )
        if question_name in _QUESTION_NAMES:
            name, unit = question_name, question_unit
    if translate and name not in KNOWN_NAMES:
        translated_name, translated_unit = _split_name_and_unit(
            _split_words(translate_terms(spaced))
        )
        if translated_name in _TRANSLATED_NAMES:
            name, unit = translated_name, translated_unit
    return Header(text, name, unit)


def _split_words(text: str) -> list[str]:
    return [word for word in re.findall(r'[^\W_]+|["°]', text) if word not in _STOP_WORDS]


def _split_name_and_unit(words: list[str]) -> tuple[str, str | None]:
    unit = None
    # "Height in cm" and "Height (ft/in)" end in two unit words. "in" has the lowest priority.
    while len(words) > 1 and words[-1] in UNITS and "_".join(words) not in _CANONICAL_NAMES:
        preceding_unit = UNITS[words.pop()]
        unit = preceding_unit if unit is None or preceding_unit != "in" else unit
    name = "_".join(words)
    return _CANONICAL_NAMES.get(name, name), unit


def count_known_headers(cells: list[str]) -> int:
    """Count the distinct known column names in `cells`, to distinguish a header from a title."""
    return len({parse_header(cell).name for cell in cells} & _HEADER_ROW_NAMES)
