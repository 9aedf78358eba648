"""Turns the health checks into events: when trouble has lasted, when it is over, and each morning."""

from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from clips.coordination.clock import REAL_TIME, Clock
from clips.models import Clip, Event
from clips.pipeline import events
from streaming.models import Airing
from wildlife_site.delivery.models import PersonSubscriber, is_wanted
from wildlife_site.delivery.notification_texts import latest_morning
from wildlife_site.ops import pauses
from wildlife_site.ops.monitoring.conditions import Condition, State
from wildlife_site.ops.monitoring.health import Health

SWITCHED_OFF = "It has been switched off or paused, and was not seen to recover: {}"
# The daily report has a line for these even when they are well.
ALWAYS_TOLD = {(Event.Kind.DISK, "low"), (Event.Kind.BACKUP, "nightly")}


@dataclass
class _Spell:
    """A time of not being well. It goes on through a short recovery, so that flickering is reported once."""

    progress: str
    began: float
    last_seen: float


class TroubleReporter:
    def __init__(self, clock: Clock = REAL_TIME) -> None:
        self._clock = clock
        self._spells: dict[tuple[str, str], _Spell] = {}

    def report(self, health: Health) -> None:
        conditions = {found.key: found for found in health.conditions if found.kind in Event.TROUBLES}
        reported, now = events.open_troubles(), self._clock.now()
        unwell = {key for key in conditions if conditions[key].state not in (State.WELL, State.UNKNOWN)}
        lately = {key for key, spell in self._spells.items() if now - spell.last_seen < settings.BLIP_S / 2}
        self._spells = {key: self._spells[key] for key in self._spells.keys() & (unwell | lately)}
        for key, found in conditions.items():
            if key in unwell and self._has_lasted(found, now) and key not in reported:
                text, details = found.trouble_text, {"progress": found.progress}
                events.trouble_began(found.kind, found.name, text, area_id=found.area_id, details=details)
            elif found.state == State.WELL and key in reported and key not in self._spells:
                events.trouble_ended(reported[key], found.well_text, is_mended=True)
        for key in reported.keys() - conditions.keys():
            text = SWITCHED_OFF.format(reported[key].description)
            events.trouble_ended(reported[key], text, is_mended=False)

    def _has_lasted(self, condition: Condition, now: float) -> bool:
        spell = self._spells.get(condition.key)
        if spell is None or spell.progress != condition.progress:
            spell = self._spells[condition.key] = _Spell(condition.progress, now, now)
        spell.last_seen = now
        waits_s = {State.STARTING: 2 * settings.STARTING_S, State.WORKING: settings.STALLED_S}
        return now - spell.began >= waits_s.get(condition.state, settings.BLIP_S)


def write_daily_report_if_due(health: Health) -> None:
    """A few lines each morning, so that silence does not have to mean that all is well."""
    subject = f"daily-{latest_morning():%Y%m%d}"
    todays = Event.objects.filter(subject=subject)
    if health.is_starting or not is_wanted(PersonSubscriber.Rule.DAILY) or todays.exists():
        return
    lines = [health.headline, *(found.trouble_text for found in health.troubles), *_pauses(), _last_day()]
    always_told = (found for found in health.conditions if found.key in ALWAYS_TOLD)
    lines += [found.well_text for found in always_told if found.state == State.WELL]
    report = {"kind": Event.Kind.DAILY, "description": "\n".join(lines)}
    with transaction.atomic():
        todays.get_or_create(subject=subject, defaults=report)


def _pauses() -> list[str]:
    if not (paused := pauses.in_force().values()):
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
