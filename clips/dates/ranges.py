"""The first and last days that a user gives."""

from datetime import date


def fault_in(since: date | None, until: date | None) -> str:
    """A message for the user, or nothing if they make a range."""
    if not (since and until and since.toordinal() > until.toordinal()):
        return ""
    first, last = (f"{day.day} {day:%B %Y}" for day in (since, until))
    return f"The two dates are the wrong way round: the first day, {first}, is after the last, {last}."
