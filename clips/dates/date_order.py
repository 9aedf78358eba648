"""Decides whether a date such as 05/06/2016 is in May or in June."""

import re
from datetime import datetime, timedelta
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from django.db.models import Q

from clips.dates import retiming
from clips.detection import adjoining_files, adjoining_people
from clips.media.printed_time import DateOrder, readings
from clips.media.recording_time import TimeSource, is_impossible
from clips.models import Area, Clip
from clips.models.footage import TimeDoubt

MONTH_FIRST_COUNTRIES = {"US", "CA", "PH"}
# Two readings of a date are about a month apart at least.
NEAR = timedelta(days=3)


class Choice(NamedTuple):
    moment: datetime
    proven_order: str  # if this clip alone shows which order its camera prints
    is_sure: bool


def choose(printed: str, clip: Clip) -> Choice:
    possible = _possible(printed, clip)
    if len(set(possible.values())) > 1:
        hints = _hints(clip)
        near = {order: at for order, at in possible.items() if any(abs(at - hint) < NEAR for hint in hints)}
        possible = near or possible
    if len(set(possible.values())) == 1:
        (order, moment), *others = possible.items()
        # A date that starts with its year says nothing of one that does not.
        return Choice(moment, "" if others or printed[:4].isdigit() else order, True)
    return _by_its_camera(possible, _proven_orders(clip), clip.area)


def settle(clip: Clip) -> None:
    """The first clip to prove an order settles its camera's other dates. A second order unsettles them."""
    others = clip.camera.clips.exclude(pk=clip.pk)
    if clip.date_order and others.filter(date_order=clip.date_order).exists():
        return
    unproven = clip.camera.clips.filter(
        ~Q(printed_time=""),
        time_source__in=[TimeSource.STRIP, TimeSource.NAME],
        date_order="",
        time_doubt__in=["", TimeDoubt.DAY_OR_MONTH],
        is_time_confirmed=False,
    )
    proven = _proven_orders(clip)
    for other in list((unproven if clip.date_order else unproven.filter(pk=clip.pk)).select_related("area")):
        moment, _, is_sure = _by_its_camera(_possible(other.printed_time, other), proven, other.area)
        changes = {"camera_time": moment.isoformat(), "time_doubt": "" if is_sure else TimeDoubt.DAY_OR_MONTH}
        if other.as_queryset().exclude(**changes).update(**changes):
            retiming.retime(other.as_queryset())
            adjoining_people.withdraw_adjoining(other.as_queryset().get())


def _possible(printed: str, clip: Clip) -> dict[DateOrder, datetime]:
    """Its readings, without those that lie in the future or too far back, unless all do."""
    found, zone = readings(printed).items(), clip.area.zone
    past = {order: at for order, at in found if not is_impossible(at.replace(tzinfo=zone), clip.arrived_at)}
    return past or dict(found)


def _by_its_camera(possible: dict[DateOrder, datetime], proven: list[DateOrder], area: Area) -> Choice:
    fitting = [order for order in proven if order in possible]
    usual = DateOrder.MONTH_FIRST if _is_month_first(area.time_zone) else DateOrder.DAY_FIRST
    order = fitting[0] if len(fitting) == 1 else usual if usual in possible else next(iter(possible))
    # The area is only a guess, as many cameras are left in their maker's order.
    return Choice(possible[order], "", len(fitting) == 1 or len(set(possible.values())) == 1)


def _proven_orders(clip: Clip) -> list[DateOrder]:
    return [order for order in DateOrder if clip.camera.clips.filter(date_order=order).exists()]


def _hints(clip: Clip) -> list[datetime]:
    """Wall times that are likely to be near the true one."""
    neighbours = adjoining_files.Neighbours(clip).in_name_order
    known = [
        other.uncorrected_at
        for other in neighbours
        if other.time_source in (TimeSource.METADATA, TimeSource.NAME) and not other.printed_time
    ]
    known.append(None if clip.time_doubt == TimeDoubt.COPIED else clip.file_time)
    return [at.astimezone(clip.area.zone).replace(tzinfo=None) for at in known if at]


@cache
def _is_month_first(zone: str) -> bool:
    """A zone that belongs to no country, such as UTC, is given the order that most cameras come with."""
    table = files("tzdata").joinpath("zoneinfo/zone.tab").read_text(encoding="utf-8")
    found = re.search(rf"^(\w\w)\t\S+\t{re.escape(zone)}(?!\S)", table, re.MULTILINE)
    if found:
        return found[1] in MONTH_FIRST_COUNTRIES
    return not zone.startswith(("Europe/", "Asia/", "Australia/"))
