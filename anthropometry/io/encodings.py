"""Detecting the encoding of text that does not declare one."""

import re
from collections.abc import Sequence

lazy import chardet

# What spreadsheet programs save as CSV: Unicode, Mac Roman and the Windows ANSI code pages.
TABLE_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "mac_roman", "cp874", "cp932", "cp949"),
    *("gb18030", "big5hkscs", *(f"cp{number}" for number in range(1250, 1259))),
)
# A few names fit several Latin code pages about equally well, so the commonest get more weight,
# unless they decode a Polish or Turkish letter as one of these characters inside a word.
_PRIOR_WEIGHTS = {"cp1252": 1.8, "mac-roman": 1.3, "cp1257": 0.8}
_MISDECODED_LETTER, _MISDECODED_WEIGHT = re.compile("[a-z][£¥¯³¹¼¾¿ðþý]|[£¥¯³¹¼¾ðþýÝ][a-z]"), 0.5
_SAMPLE_BYTES = 100_000


def detect_encoding(data: bytes, candidates: Sequence[str] = TABLE_ENCODINGS) -> str | None:
    """Return the most probable of `candidates` for `data`, or None if it is not text."""
    guesses = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=max(len(data), 1),
        compat_names=False,
        include_encodings=("ascii", *candidates),
    )
    best = max(
        guesses, key=lambda guess: guess["confidence"] * _get_weight(guess["encoding"], data)
    )
    return best["encoding"]


def _get_weight(encoding: str | None, data: bytes) -> float:
    if encoding not in _PRIOR_WEIGHTS:
        return 1
    text = data[:_SAMPLE_BYTES].decode(encoding, "replace")
    return _MISDECODED_WEIGHT if _MISDECODED_LETTER.search(text) else _PRIOR_WEIGHTS[encoding]
