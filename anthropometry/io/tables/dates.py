"""Parsing dates as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache

from anthropometry.core.errors import InputError

_TIME_OF_DAY = re.compile(r"[ T,]+\d\d?:\d\d.*")
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_UNAMBIGUOUS = (
    *("%Y %m %d", "%d %b %y"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
)
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d+\.?")  # always written with the day first
# A spreadsheet's date in an unformatted cell: the days since this epoch, from 1982 to 2064.
_SERIAL, _SERIAL_EPOCH = re.compile(r"([3-5]\d{4})([.,]\d+)?"), date(1899, 12, 30)


def parse_date(text: str, day_first: bool | None = None) -> date:
    """Parse a date, and ignore any time of day after it.

    Parameters
    ----------
    text : str
    day_first : bool, optional
        The order of a date such as 3/4/2027, as from `infer_day_first`.

    Raises
    ------
    InputError
        If `text` is no date, or may be two dates and `day_first` is None.

    Examples
    --------
    >>> [str(parse_date(text)) for text in ("2027-04-03 00:00:00", "3.4.27", "April 3rd, 2027")]
    ['2027-04-03', '2027-04-03', '2027-04-03']
    >>> parse_date("46392") == parse_date("20270105") == date(2027, 1, 5)
    True
    """
    readings = _list_readings(text)
    if not readings:
        raise InputError(f"'{text}' is not a date. Write it as in 2027-03-31.")
    if len(set(readings.values())) > 1 and day_first is None:
        raise InputError(
            f"The date '{text}' may be {readings[True]} or {readings[False]}. Write it so."
        )
    return readings.get(bool(day_first)) or next(iter(readings.values()))


def infer_day_first(texts: Iterable[str]) -> bool | None:
    """Return the one order of day and month that fits all of a column's `texts`, or else None.

    >>> infer_day_first(["3/4/2027", "25/4/2027"]), infer_day_first(["3/4/2027"])
    (True, None)
    """
    orders = {True, False}.intersection(*filter(None, map(_list_readings, texts)))
    return orders.pop() if len(orders) == 1 else None


@lru_cache(maxsize=1024)
def _list_readings(text: str) -> dict[bool, date]:
    """Return the date that `text` is if the day comes first (True), and if the month does."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", _TIME_OF_DAY.sub("", text.strip()))
    if match := _SERIAL.fullmatch(text):
        return dict.fromkeys((True, False), _SERIAL_EPOCH + timedelta(int(match[1])))
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text)))
    month_first = _DAY_FIRST if _DOTTED.fullmatch(text) else _MONTH_FIRST
    readings = {}
    for day_first, formats in ((True, _DAY_FIRST), (False, month_first)):
        for date_format in (*formats, *_UNAMBIGUOUS):
            with suppress(ValueError):
                readings[day_first] = datetime.strptime(words, date_format).date()
    return readings
