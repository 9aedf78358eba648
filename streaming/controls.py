"""What an operator can do to the channel. Each is a row first, so a lost message only costs a second."""

from contextlib import suppress

from celery import current_app
from django.db import transaction
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError

from clips import pulse
from clips.models import Clip
from species.never_aired import airable
from streaming.models import AirRequest, Channel


def switch(*, on: bool) -> None:
    Channel.change(switched_on=on)
    steer()


def skip(clip_id: int | None = None) -> None:
    """With `clip_id`, only if that clip is still the one that is playing."""
    if clip_id in (None, Channel.load().now_playing_id):
        Channel.change(skip_requested_at=timezone.now())
    steer()


def play_next(clip: Clip) -> bool:
    """Also replays one that has aired. False if the clip may not go out."""
    if allowed := airable().filter(pk=clip.pk).exists():
        AirRequest.objects.get_or_create(clip=clip)
        steer()
    return allowed


def steer() -> None:
    """Have the stream worker look at the database now."""

    def send() -> None:
        pulse.beat(pulse.COMMANDS)
        with suppress(BrokerError):
            current_app.send_task("streaming.tasks.steer", queue="stream", expires=5, ignore_result=True)

    transaction.on_commit(send)
