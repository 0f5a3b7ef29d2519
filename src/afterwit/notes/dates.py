"""Dates as people type them."""

from __future__ import annotations

import datetime
import re

_MONTHS = [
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
]
_ISO = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)


def today() -> str:
    return datetime.datetime.now(datetime.timezone.utc).date().isoformat()


def day_of(seconds: float) -> str:
    return datetime.datetime.fromtimestamp(seconds, datetime.timezone.utc).date().isoformat()


def days_before(iso: str, days: int) -> str:
    return (datetime.date.fromisoformat(iso) - datetime.timedelta(days)).isoformat()


def day_number(iso: str) -> int:
    """Days since the year 1; zero for what is no date."""
    try:
        return datetime.date.fromisoformat(iso).toordinal()
    except ValueError:
        return 0


def iso_date(text: str) -> str:
    """The date as YYYY-MM-DD. Empty if it is none, or could be two (01/02/2026)."""
    if not text or _ISO.fullmatch(text):
        return text
    day_only = re.sub(r"[t ]\d\d?:\d\d.*|(?<=\d)(?:st|nd|rd|th)\b", "", text[:60].lower())
    parts = re.findall(r"[0-9]+|[a-z]+", day_only)
    if (
        len(parts) != 3
        or sum(len(part) == 4 and part.isdigit() for part in (parts[0], parts[2])) != 1
    ):
        return ""
    if len(parts[0]) == 4 and parts[0].isdigit():
        readings = {_date(*parts)}
    else:
        readings = {_date(parts[2], parts[0], parts[1]), _date(parts[2], parts[1], parts[0])} - {""}
    return readings.pop() if len(readings) == 1 else ""


def _date(year: str, month: str, day: str) -> str:
    named = [
        number
        for number, name in enumerate(_MONTHS, 1)
        if len(month) >= 3 and name.startswith(month)
    ]
    try:
        return datetime.date(int(year), named[0] if named else int(month), int(day)).isoformat()
    except (ValueError, OverflowError):
        return ""
