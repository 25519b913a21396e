"""Rejecting cells whose typed value a spreadsheet has irreversibly lost."""

import re

from anthropometry.core.errors import InputError

UNSAVED_FORMULA = "#formula with no saved value"  # the text that such a cell is read as
_ERROR_VALUE = re.compile(r"#(REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!)")
_MONTH = r"(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}-\d\d-\d\d|\d\d?([/.-])\d\d?\2\d{{4}})([ T][\d:]+)?"  # 2027-08-10, 10/08/2027
    rf"|\d\d?[ ./-]+{_MONTH}([ /-]\d+)?|{_MONTH}[/-]\d+",  # 10-Aug, and Oct-32 for 10/32
    re.IGNORECASE,
)


def check_cell(text: str) -> str:
    """Return `text`, or raise InputError if it is a formula error or an unsaved formula."""
    if text == UNSAVED_FORMULA:
        raise InputError(
            "A cell holds a formula with no saved value. Open the file in a spreadsheet program, "
            "and save it again."
        )
    if _ERROR_VALUE.fullmatch(text):
        raise InputError(f"A cell's formula gave {text}. Correct it, or empty the cell.")
    return text


def check_size_label(text: str) -> str:
    """Return `text`, or raise InputError if a spreadsheet converted a size like 8-10 to a date."""
    if _DATE.fullmatch(text):
        raise InputError(
            f"The size '{text.removesuffix(' 00:00:00')}' is a date, which is what a spreadsheet "
            "makes of a size such as 8-10. Format the cell as text, and type the size again."
        )
    return check_cell(text)
