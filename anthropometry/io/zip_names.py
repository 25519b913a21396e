"""Decoding the names in a zip, which Windows writes in the local OEM code page."""

import os
import re
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from anthropometry.core.errors import InputError
from anthropometry.io.encodings import detect_encoding
from anthropometry.io.tables.roster import DEFAULT_ROSTERS
from anthropometry.io.tables.sheets import read_sheets
from anthropometry.io.tables.text import normalise_id

_OEM_ENCODINGS = (
    *("cp850", "cp437", "cp737", "cp775", "cp852", "cp857", "cp862", "cp866", "cp874", "cp932"),
    *("cp949", "gb18030", "big5hkscs"),
)
_UTF8_NAME = 0x800  # a bit of a member's flags
_MAX_ROSTER_BYTES = 20_000_000  # it is unpacked before the zip's limits are checked


def decode_member_names(
    archive: zipfile.ZipFile, roster: Path | None
) -> dict[zipfile.ZipInfo, str]:
    """Return each member's name. `zipfile` reads any that is not marked as UTF-8 as cp437."""
    names = {member: member.filename for member in archive.infolist()}
    raw_names = {}
    for member, name in names.items():
        has_unicode_field = name != member.orig_filename.replace(os.sep, "/")
        if not (member.flag_bits & _UTF8_NAME or has_unicode_field):
            raw_name = member.orig_filename.encode("cp437")
            try:
                names[member] = raw_name.decode()  # macOS writes UTF-8 without setting the flag
            except UnicodeDecodeError:
                raw_names[member] = raw_name
    if not raw_names:
        return names
    encoding = _select_encoding(b"\n".join(raw_names.values()), _read_roster_words(archive, roster))
    return names | {member: raw.decode(encoding, "replace") for member, raw in raw_names.items()}


def _select_encoding(data: bytes, roster_words: set[str]) -> str:
    """Select the code page that gives the most `roster_words`. A tie goes to the detected one."""
    return max(
        (detect_encoding(data, _OEM_ENCODINGS) or "cp437", *_OEM_ENCODINGS),
        key=lambda encoding: len(roster_words & _extract_words(data.decode(encoding, "replace"))),
    )


def _read_roster_words(archive: zipfile.ZipFile, roster: Path | None) -> set[str]:
    """Return the words of `roster`, or else of the default roster in `archive`."""
    with tempfile.TemporaryDirectory() as directory, suppress(InputError, RuntimeError):
        for member in () if roster else archive.infolist():
            name = PureWindowsPath(member.filename).name.lower()
            if name in DEFAULT_ROSTERS and member.file_size < _MAX_ROSTER_BYTES:
                with archive.open(member) as file:  # RuntimeError if it has a password
                    (roster := Path(directory, name)).write_bytes(file.read(_MAX_ROSTER_BYTES))
                break
        sheets = read_sheets(roster) if roster else []
        return _extract_words(" ".join(" ".join(row) for sheet in sheets for row in sheet.rows))
    return set()


def _extract_words(text: str) -> set[str]:
    return {word for word in re.findall(r"[^\W_]+", normalise_id(text)) if not word.isascii()}
