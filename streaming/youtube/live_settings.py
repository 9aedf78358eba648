"""What an operator can do to the broadcast. The stream worker then brings YouTube into line."""

import secrets
from collections.abc import Collection
from contextlib import suppress
from itertools import count

from django.db import transaction
from django.utils import timezone

from streaming.models import Destination, YouTubeAccount, YouTubeLive
from streaming.programme import controls
from streaming.youtube import errors, restarts
from streaming.youtube.client import YouTube
from streaming.youtube.live import FORGOTTEN, end_broadcast
from streaming.youtube.quota import Purpose


@transaction.atomic
def save(live: YouTubeLive, fields: Collection[str]) -> None:
    """Only those fields: the worker writes to the same row."""
    live.save(update_fields=fields)
    if live.actual_privacy != live.privacy:  # it was refused before, or changed in YouTube Studio
        live.note(sent_json=None)
    try_again()


@transaction.atomic
def go_live() -> None:
    live = YouTubeLive.load()
    live.note(
        stream_title=live.stream_title or f"Wildlife Pipeline {secrets.token_hex(4)}",
        lost_times=live.lost_times[-restarts.AT_ONCE :],  # an operator need not wait
    )
    if not Destination.objects.filter(is_connected_youtube=True).update(enabled=True):
        names = ("YouTube" if number == 1 else f"YouTube {number}" for number in count(1))
        name = next(name for name in names if not Destination.objects.filter(name=name).exists())
        Destination.objects.create(name=name, is_connected_youtube=True, dark_since=timezone.now())
    controls.switch(on=True)
    try_again()


@transaction.atomic
def allow_recording() -> None:
    YouTubeLive.load().note(records=True)
    try_again()


@transaction.atomic
def stop() -> None:
    Destination.objects.filter(is_connected_youtube=True).update(enabled=False)
    try_again()


def try_again() -> None:
    YouTubeLive.objects.update(error="", **YouTubeLive.AT_ONCE)


def forget_channel(account: YouTubeAccount) -> None:
    """Its broadcast is ended now, as we will not be able to do that later."""
    Destination.objects.filter(is_connected_youtube=True).delete()
    live = YouTubeLive.load()
    with suppress(errors.YouTubeError), YouTube(account, Purpose.URGENT) as youtube:
        end_broadcast(youtube, live)
    live.note(**FORGOTTEN, stream_id="", lost_times=[], error="")
