"""Counts our use of the Google project's daily quota, and keeps some back for what matters most."""

from datetime import date
from enum import IntEnum
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from streaming.models import YouTubeQuota

DAILY_UNITS = 10_000
GOOGLES_ZONE = ZoneInfo("America/Los_Angeles")


class Purpose(IntEnum):
    """Each with the day's use at which it has to wait. So there is always quota to make a video private."""

    POSTING = 6_000
    LIVE = 8_500
    URGENT = 10**9  # only Google stops it


def cost_of(method: str) -> int:
    """Uploads have an allowance of their own, of 100 a day."""
    return 1 if method.endswith(".list") or method == "videos.insert" else 50


def used_today() -> int:
    return YouTubeQuota.objects.filter(day=_today()).values_list("units", flat=True).first() or 0


@transaction.atomic
def spend(units: int) -> None:
    if not YouTubeQuota.objects.filter(day=(today := _today())).update(units=F("units") + units):
        YouTubeQuota.objects.all().delete()
        YouTubeQuota.objects.create(day=today, units=units)


def _today() -> date:
    return timezone.localdate(timezone=GOOGLES_ZONE)
