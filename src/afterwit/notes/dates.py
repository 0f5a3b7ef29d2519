"""Reading dates as people type them, and counting days. Days are those of the local clock."""

from __future__ import annotations

import datetime
import re

from afterwit.system.patterns import deferred

_MONTHS = (
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
)
_ISO = deferred(r"\d{4}-\d\d-\d\d", re.ASCII)


def today() -> str:
    return datetime.datetime.now().date().isoformat()


def day_of(seconds: float) -> str:
    """Return the day of a Unix timestamp, as YYYY-MM-DD."""
    return datetime.datetime.fromtimestamp(seconds).date().isoformat()


def days_before(iso: str, days: int) -> str:
    return (datetime.date.fromisoformat(iso) - datetime.timedelta(days)).isoformat()


def day_number(iso: str) -> int:
    """Return the number of days since the year 1, or zero if `iso` is not a date."""
    try:
        return datetime.date.fromisoformat(iso).toordinal()
    except ValueError:
        return 0


def iso_date(text: str) -> str:
    """Return a date as YYYY-MM-DD, or "" if it is not a date or is ambiguous (01/02/2026)."""
    if not text or _ISO.fullmatch(text):
        return text
    # Drop a time of day, and the "th" of "20th".
    day_only = re.sub(r"[t ]\d\d?:\d\d.*|(?<=\d)(?:st|nd|rd|th)\b", "", text[:60].lower())
    parts = re.findall(r"[0-9]+|[a-z]+", day_only)
    if len(parts) != 3:
        return ""

    first, middle, last = parts
    if _is_year(first) == _is_year(last):
        return ""
    if _is_year(first):
        return _date(year=first, month=middle, day=last)
    month_first = _date(year=last, month=first, day=middle)
    day_first = _date(year=last, month=middle, day=first)
    if month_first and day_first and month_first != day_first:
        return ""
    return month_first or day_first


def _is_year(part: str) -> bool:
    return len(part) == 4 and part.isdigit()


def _date(year: str, month: str, day: str) -> str:
    """Return the date as YYYY-MM-DD, or "" if there is no such day."""
    try:
        return datetime.date(int(year), _month_number(month), int(day)).isoformat()
    except (ValueError, OverflowError):
        return ""


def _month_number(month: str) -> int:
    """Read a month from digits, or from three or more letters of its name."""
    if len(month) >= 3:
        for number, name in enumerate(_MONTHS, 1):
            if name.startswith(month):
                return number
    return int(month)
