"""What an operator can do to the channel."""

from django.utils import timezone

from clips.models import Clip
from clips.publishing.changes import wake_channel
from streaming.models import AirRequest, Channel, Destination
from streaming.programme.running_order import for_the_channel


def switch(*, on: bool) -> None:
    Channel.change(switched_on=on)
    wake_channel()


def skip(clip_id: int | None = None) -> None:
    """With `clip_id`, only if that clip is still the one that is playing."""
    if clip_id in (None, Channel.load().now_playing_id):
        Channel.change(skip_requested_at=timezone.now())
    wake_channel()


def play_next(clip: Clip) -> bool:
    """Also replays one that has aired. False if the clip may not go out."""
    if allowed := for_the_channel().filter(pk=clip.pk).exists():
        AirRequest.objects.get_or_create(clip=clip)
        wake_channel()
    return allowed


def save_settings(channel: Channel, changed_fields: list[str]) -> None:
    """Only those fields: the worker writes to the same row."""
    channel.save(update_fields=changed_fields)
    wake_channel()


def save_destination(destination: Destination, *, reruns: bool) -> None:
    destination.save(update_fields=["name", "url", "stream_key", "enabled"] if destination.pk else None)
    Channel.change(reruns=reruns)
    wake_channel()
