"""What needs an operator's attention, each with its remedy."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.conf import settings
from django.template.defaultfilters import pluralize
from django.urls import reverse
from redis import RedisError

from clips.errors import Outage
from clips.inference import choice
from clips.models import Area, Camera, Card, CardImport, CardSettings, Event, Feed, Pause
from clips.models.languages import LANGUAGES
from clips.pipeline import events
from clips.sizes import in_units
from clips.storage import space
from species.taxonomy import translations
from streaming.models import Destination
from wildlife_site.delivery.models import SUBSCRIBERS
from wildlife_site.ops.models import RetentionRule
from wildlife_site.ops.monitoring import totals
from wildlife_site.ops.supervisor import workers

FEW_DAYS, MOST_CAMERAS = 7, 5
OFFERED_RULE = {"kind": RetentionRule.Kind.DISCARDED, "days": "7"}
WITHOUT_WORKER = {
    "gpu": "no footage is being examined",
    "cpu": "no clips are being made",
    "stream": "the channel is off the air",
}
RESTART = (
    "Check that its machine is on, and running “wildlife up”."
    if settings.STORAGE
    else "If this lasts a minute, stop “wildlife up” and start it again."
)


@dataclass(frozen=True)
class Alert:
    text: str
    remedy: str
    url: str = ""
    is_urgent: bool = True


def current() -> list[Alert]:
    return [*_services(), *_disk(), *_publishing(), *_sources(), *_deliveries(), *_footage()]


def _services() -> Iterator[Alert]:
    try:
        for queue in workers.unserved_queues():
            yield Alert(f"The {queue} queue has no worker, so {WITHOUT_WORKER[queue]}.", RESTART)
    except RedisError:
        yield Alert("Redis is not answering, so all work waits.", RESTART)


def _disk() -> Iterator[Alert]:
    try:
        disk = space.measure()
    except Outage as error:
        yield Alert(str(error), "Intake and work wait until it is back.")
        return
    if away := events.open_trouble(Event.Kind.DISK, "away") if settings.STORAGE else None:
        yield Alert(away.description, "Intake and work wait until it is back.")
    days = space.days_left(disk)
    if not (disk.is_tight or (days is not None and days < FEW_DAYS)):
        return
    text = f"Only {in_units(disk.free)} of disk is free"
    text += ", so intake is paused. The channel plays on." if disk.shortfall else "."
    if RetentionRule.objects.filter(kind=OFFERED_RULE["kind"]).exists():
        yield Alert(text, "Make room, or tighten the retention rules", reverse("disk"), bool(disk.shortfall))
    else:
        remedy = "Make room, or delete discarded footage after a week"
        yield Alert(text, remedy, reverse("disk", query=OFFERED_RULE), bool(disk.shortfall))


def _sources() -> Iterator[Alert]:
    for card in Card.objects.exclude(mount=""):
        latest = card.imports.first()
        if not card.camera_id:
            yield Alert(
                f"A new card, {card}, is waiting.", "Say what to do with it", reverse("sd_cards"), False
            )
        elif latest and latest.state == CardImport.State.FAILED:
            yield Alert(f"The card {card} was not fully imported.", "See why", reverse("sd_cards"))
    unwell = Feed.objects.filter(state__in=[Feed.State.DOWN, Feed.State.FROZEN], enabled=True)
    for feed in unwell.select_related("camera__area")[:MOST_CAMERAS]:
        yield Alert(f"{feed} is {feed.state}. {feed.detail}", "See the cameras", reverse("cameras"))


def _publishing() -> Iterator[Alert]:
    for one in Destination.objects.filter(enabled=True, state__in=Destination.UNWELL):
        is_slow = one.state == Destination.State.SLOW
        yield Alert(
            f"{one}: {one.get_state_display().lower()}. {one.detail}",
            "Choose a smaller size" if is_slow else "Check its address and stream key",
            reverse("admin:streaming_channel_changelist")
            if is_slow
            else reverse("admin:streaming_destination_change", args=[one.pk]),
        )
    if flagged := totals.flagged_compilations():
        text = f"{flagged} compilation{pluralize(flagged, ' is,s are')} withheld because of a clip."
        yield Alert(
            text, "Make them again, or delete them", reverse("library", query={"state": "compilations"})
        )


def _deliveries() -> Iterator[Alert]:
    names = [
        model.objects.filter(enabled=True).exclude(error="").order_by().values_list("name")
        for model in SUBSCRIBERS
    ]
    if failing := [name for (name,) in names[0].union(*names[1:])]:
        yield Alert(
            f"Events are not reaching {', '.join(failing)}.", "See why", reverse("connections"), False
        )
    if languages := translations.missing():
        text = f"Names in {', '.join(LANGUAGES[one] for one in languages)} have yet to be downloaded."
        yield Alert(text, "English stands in. PyPI is tried every ten minutes.", is_urgent=False)


def _footage() -> Iterator[Alert]:
    pauses = {pause.stage: str(pause) for pause in Pause.objects.all()}
    if pauses.pop(Pause.EVERYTHING, None):
        yield Alert("A fresh start is under way.", "It begins once the current work has stopped.")
    if CardSettings.load().paused:
        yield Alert("Card imports are paused.", "Resume", reverse("sd_cards"), is_urgent=False)
    if paused := [*pauses.values(), *(f"{area}'s inbox" for area in Area.objects.filter(inbox_paused=True))]:
        yield Alert(f"Paused: {', '.join(paused)}.", "Resume", reverse("status"), is_urgent=False)
    for camera in Camera.objects.filter(false_person_json__isnull=False).select_related("area"):
        text = f"Most of the animals on {camera.area}'s {camera} are being cut for people."
        yield Alert(
            text, "See what it takes for a person", reverse("camera", args=[camera.pk]), is_urgent=False
        )
    if stand_ins := choice.stand_ins():
        text = f"Weaker stand-in models are in use: {', '.join(stand_ins)}."
        yield Alert(text, "Fetch the better ones", reverse("system"), is_urgent=False)
