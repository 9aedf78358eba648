"""Watches for a stream worker that has died and a disk that is low, and writes an event for each."""

from clips.errors import Outage
from clips.models import Event
from clips.pipeline import events
from clips.sizes import in_units
from clips.storage import space, store
from streaming.models import Channel, Destination


def check_disk() -> None:
    try:
        store.check()
        disk = space.measure()
    except Outage as error:
        events.note_trouble(Event.Kind.DISK, "away", str(error), is_over=False)
        return
    events.note_trouble(Event.Kind.DISK, "away", "The media storage is back.", is_over=True)
    # Between the two levels nothing is said, or each file would raise the alarm and end it.
    if disk.is_tight:
        events.note_trouble(
            Event.Kind.DISK, "low", f"Only {in_units(disk.free)} of disk is free.", is_over=False
        )
    elif disk.free > 3 * disk.floor:
        events.note_trouble(Event.Kind.DISK, "low", f"{in_units(disk.free)} of disk is free.", is_over=True)


def check_channel() -> None:
    channel = Channel.load()
    is_wanted = channel.switched_on and Destination.objects.filter(enabled=True).exists()
    is_down = is_wanted and not channel.worker_is_running
    text = "The channel is off the air: it has no worker." if is_down else "The channel's outage is over."
    events.note_trouble(Event.Kind.CHANNEL, "worker", text, is_over=not is_down)
