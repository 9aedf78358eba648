"""Writes an event when trouble has lasted, and another when it is over."""

from dataclasses import dataclass

from django.conf import settings

from clips.coordination.clock import REAL_TIME, Clock
from clips.models import Event
from clips.pipeline import events
from wildlife_site.ops.monitoring.conditions import Condition, State
from wildlife_site.ops.monitoring.health import Health

SWITCHED_OFF = "It has been switched off or paused, and was not seen to recover: {}"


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
        conditions = {
            condition.key: condition for condition in health.conditions if condition.kind in Event.TROUBLES
        }
        reported, now = events.open_troubles(), self._clock.now()
        unwell = {
            key for key, condition in conditions.items() if condition.state not in (State.WELL, State.UNKNOWN)
        }
        lately = {key for key, spell in self._spells.items() if now - spell.last_seen < settings.BLIP_S / 2}
        self._spells = {key: self._spells[key] for key in self._spells.keys() & (unwell | lately)}
        for key, condition in conditions.items():
            if key in unwell:
                if self._has_lasted(condition, now) and key not in reported:
                    details = {"progress": condition.progress}
                    events.trouble_began(
                        condition.kind,
                        condition.name,
                        condition.trouble_text,
                        area_id=condition.area_id,
                        details=details,
                    )
            elif condition.state == State.WELL and key in reported and key not in self._spells:
                events.trouble_ended(reported[key], condition.well_text, is_mended=True)
        for key in reported.keys() - conditions.keys():
            events.trouble_ended(
                reported[key], SWITCHED_OFF.format(reported[key].description), is_mended=False
            )

    def _has_lasted(self, one: Condition, now: float) -> bool:
        spell = self._spells.get(one.key)
        if spell is None or spell.progress != one.progress:
            spell = self._spells[one.key] = _Spell(one.progress, now, now)
        spell.last_seen = now
        waits_s = {State.STARTING: 2 * settings.STARTING_S, State.WORKING: settings.STALLED_S}
        return now - spell.began >= waits_s.get(one.state, settings.BLIP_S)
