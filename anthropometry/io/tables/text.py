"""Normalising and escaping user text for comparisons, spreadsheets and file names."""

import hashlib
import re
import unicodedata
from functools import lru_cache

_INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\u200e\u200f\ud800-\udfff\ufeff\ufffe\uffff]"
)
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+([.,]\d+)?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@lru_cache(maxsize=8192)  # equal cells of a large table then share one string
def clean_text(text: str) -> str:
    """Strip surrounding whitespace and invisible characters, and normalise to NFC."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).strip()


def normalise_id(identifier: str) -> str:
    """Return the comparison key of an id. It ignores case, as most file systems do.

    >>> normalise_id("Zoë ") == normalise_id("ZOË"), normalise_id("007") == normalise_id("7")
    (True, False)
    """
    # A spreadsheet that has opened our CSV file keeps `escape_formula`'s apostrophe.
    return " ".join(clean_text(identifier).lstrip("'").casefold().split())


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run.

    >>> escape_formula("=1+1"), escape_formula("-5")
    ("'=1+1", '-5')
    """
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def unescape_formula(text: str) -> str:
    """Undo `escape_formula`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def to_safe_filename(identifier: str) -> str:
    """Convert an id to a file name stem. An altered id gets a digest suffix, to stay unique.

    >>> to_safe_filename("Zoë 7"), to_safe_filename("../x")
    ('Zoë 7', 'x-d6b96a97')
    """
    stem = re.sub(r"[^\w .-]", "_", identifier)[:50].strip(" ._-")
    if stem and stem == identifier and not _WINDOWS_DEVICE.match(stem):
        return stem
    digest = hashlib.sha256(identifier.encode(errors="replace")).hexdigest()[:8]
    return f"{stem.replace('.', '_') or 'id'}-{digest}"
