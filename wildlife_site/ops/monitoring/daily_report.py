"""A few lines each morning, so that silence does not have to mean that all is well."""

from datetime import timedelta

from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from clips.models import Area, Clip, Event, Pause
from streaming.models import Airing
from wildlife_site.delivery.models import PersonSubscriber, is_wanted
from wildlife_site.delivery.notification_texts import latest_morning
from wildlife_site.ops.monitoring.conditions import State
from wildlife_site.ops.monitoring.health import Health

# Those that are worth a line even when they are well.
ALWAYS_TOLD = {(Event.Kind.DISK, "low"), (Event.Kind.BACKUP, "nightly")}


def write_if_due(health: Health) -> None:
    subject = f"daily-{latest_morning():%Y%m%d}"
    if (
        health.is_starting
        or not is_wanted(PersonSubscriber.Rule.DAILY)
        or Event.objects.filter(subject=subject).exists()
    ):
        return
    well = [
        condition.well_text
        for condition in health.conditions
        if condition.key in ALWAYS_TOLD and condition.state == State.WELL
    ]
    lines = [
        health.headline,
        *(condition.trouble_text for condition in health.troubles),
        *_pauses(),
        _last_day(),
        *well,
    ]
    with transaction.atomic():
        Event.objects.get_or_create(
            subject=subject, defaults={"kind": Event.Kind.DAILY, "description": "\n".join(lines)}
        )


def _pauses() -> list[str]:
    inboxes = (f"{area}'s inbox" for area in Area.objects.filter(inbox_paused=True))
    if not (paused := [*map(str, Pause.objects.all()), *inboxes]):
        return []
    waiting = Clip.objects.filter(status=Clip.Status.PROCESSING).count()
    return [f"You have paused: {', '.join(paused)}. Videos that are not finished: {waiting:,}."]


def _last_day() -> str:
    since = timezone.now() - timedelta(days=1)
    videos = Clip.objects.filter(arrived_at__gt=since).count()
    sightings = Event.objects.filter(written_at__gt=since, kind__in=Event.SIGHTINGS, revision=1).count()
    aired = Airing.objects.filter(outcome=Airing.Outcome.AIRED, started_at__gt=since).count()
    came = f"{videos:,} video{pluralize(videos)} came in, with {sightings:,} sighting{pluralize(sightings)}"
    return f"In the last day, {came}." + f" The channel aired {aired:,} clip{pluralize(aired)}." * bool(aired)
