"""Keeps a broadcast live on the connected channel: asks YouTube each minute, and mends what it finds."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from clips.pipeline import events
from streaming.models import Channel, Destination, Privacy, YouTubeAccount, YouTubeLive
from streaming.programme import dark_time
from streaming.youtube import broadcasts, errors, restarts
from streaming.youtube.client import Resource, YouTube
from streaming.youtube.quota import Purpose

logger = logging.getLogger(__name__)

# While it is not live, the first minute has this many checks. The later ones are a minute apart.
QUICK_CHECKS = 12
# The checks after which a broadcast that has not started never will, or a connection is leading nowhere.
STUCK_AFTER, RECONNECT_AFTER = QUICK_CHECKS + 3, QUICK_CHECKS // 2
FEW_FAILURES = 4
KEEPS_ENDING = "YouTube keeps ending the broadcast, so the next one"
FORGOTTEN: dict[str, Any] = {"broadcast_id": "", "sent_json": None, "is_started": False, "is_live": False}

Reconnect = Callable[[int, str], None]


def check_if_due(reconnect: Reconnect) -> None:
    """`reconnect` has a destination's sender connect afresh, and takes the reason."""
    live = YouTubeLive.objects.first()
    if settings.DEMO or not (live and live.is_due and (account := YouTubeAccount.objects.first())):
        return
    wanted = Destination.objects.filter(is_connected_youtube=True, enabled=True)
    destination = wanted.first() if Channel.load().switched_on else None
    # Noted first, so that a change that is saved during the check brings on another.
    live.note(**live.waiting(settings.YOUTUBE_MINUTE_S))
    unchanged = live.row.filter(tried_at=live.tried_at)
    try:
        with YouTube(account, Purpose.LIVE if destination else Purpose.URGENT) as youtube:
            if destination:
                _Check(youtube, live, destination, reconnect).run()
            else:
                end_broadcast(youtube, live)
    except errors.YouTubeError as error:
        if str(error) != live.error:
            logger.warning("YouTube: %s", error)
        live.note(**live.failing(str(error)))
        if not (destination and live.is_live):
            unchanged.update(**live.put_off(settings.YOUTUBE_MINUTE_S * error.wait_minutes(live.failures)))
        # It may well be live. If it turns out to have ended, these clips are taken back then.
        if destination and live.is_started and live.failures >= FEW_FAILURES:
            dark_time.end(destination)
    else:
        live.note(**live.failing(""), checked_at=timezone.now())
        if destination and not live.is_live and live.attempts < QUICK_CHECKS:
            unchanged.update(**live.put_off(settings.YOUTUBE_MINUTE_S / QUICK_CHECKS))


def end_broadcast(youtube: YouTube, live: YouTubeLive) -> None:
    live.note(is_live=False, detail="")
    if live.broadcast_id and (broadcast := broadcasts.fetch(youtube, live.broadcast_id)):
        broadcasts.end(youtube, broadcast)
    for destination in Destination.objects.filter(is_connected_youtube=True):
        dark_time.begin(destination, timezone.now())
    live.note(**FORGOTTEN, attempts=0)


@dataclass
class _Check:
    """Each step is noted as it is done, and can be repeated, so any request may fail."""

    youtube: YouTube
    live: YouTubeLive
    destination: Destination
    reconnect: Reconnect

    def run(self) -> None:
        live, broadcast = self.live, self._current_broadcast()
        stream = broadcasts.find_or_make_stream(self.youtube, live)
        live.note(stream_id=stream["id"])
        # Each time, as the key can be changed in YouTube Studio.
        Destination.objects.filter(pk=self.destination.pk).update(**broadcasts.address_of(stream))
        if broadcast and self._must_be_replaced(broadcast):
            end_broadcast(self.youtube, live)
            broadcast = None
        if not broadcasts.is_receiving(stream):
            self._note_not_receiving()
        elif broadcast and broadcasts.state_of(broadcast) == "live":
            self._note_live(broadcast, stream)
            self._send_settings(broadcast)
        elif broadcast := broadcast or self._new_broadcast():
            self._start(broadcast)

    def _current_broadcast(self) -> Resource | None:
        live = self.live
        if not live.broadcast_id:
            return None
        broadcast = broadcasts.fetch(self.youtube, live.broadcast_id)
        if broadcast and not broadcasts.has_ended(broadcast):
            is_stuck = live.attempts > STUCK_AFTER if live.is_started else live.failures >= FEW_FAILURES
            if broadcasts.state_of(broadcast) == "live" or not is_stuck:
                return broadcast
            broadcasts.end(self.youtube, broadcast)
        ended_at = broadcast and broadcast["snippet"].get("actualEndTime")
        self._note_lost(datetime.fromisoformat(ended_at) if ended_at else None)
        return None

    def _must_be_replaced(self, broadcast: Resource) -> bool:
        """Neither its recording nor its stream can be changed once it is live."""
        is_on_our_stream = broadcast["contentDetails"].get("boundStreamId") == self.live.stream_id
        is_elsewhere = broadcasts.state_of(broadcast) == "live" and not is_on_our_stream
        return is_elsewhere or not broadcasts.keeps_no_more_than_allowed(broadcast, self.live)

    def _send_settings(self, broadcast: Resource) -> None:
        """Only when they have been changed here, so that what is changed in YouTube Studio stays."""
        if (wanted := broadcasts.wanted_of(self.live)) != self.live.sent_json:
            try:
                broadcast = broadcasts.update(self.youtube, broadcast, wanted)
            except errors.Refused as error:
                if not self.live.is_live:
                    raise
                # Asking again each minute would use up the quota.
                events.youtube_news(f"The broadcast's title, description or privacy was not changed. {error}")
                if Privacy.is_stricter(self.live.privacy, broadcast["status"]["privacyStatus"]):
                    end_broadcast(self.youtube, self.live)  # the next one has the right privacy
                    return
        self.live.note(sent_json=wanted, actual_privacy=broadcast["status"]["privacyStatus"])

    def _new_broadcast(self) -> Resource | None:
        live, now = self.live, time.time()
        self._note_dark("A new broadcast is being made.", timezone.now())
        if (allowed_at := restarts.allowed_at(live.lost_times, now)) > now:
            at = timezone.localtime(datetime.fromtimestamp(allowed_at, UTC))
            when = f"{at:%A} at {at:%H:%M}, or until you press “Save and go live”"
            live.note(detail=f"{KEEPS_ENDING} waits until {when}.")
            return None
        if spare := broadcasts.find_spare(self.youtube, live):
            live.note(broadcast_id=spare["id"])
            return spare
        made = broadcasts.make(self.youtube, live)
        live.note(broadcast_id=made["id"], sent_json=broadcasts.wanted_of(live))
        return made

    def _start(self, broadcast: Resource) -> None:
        live = self.live
        self._note_dark("YouTube is starting the broadcast.", live.checked_at or timezone.now())
        if not live.is_started:
            self._send_settings(broadcast)
            if broadcasts.state_of(broadcast) not in ("liveStarting", "live"):
                broadcasts.start(self.youtube, broadcast, live.stream_id)
            live.note(is_started=True, attempts=0)

    def _note_live(self, broadcast: Resource, stream: Resource) -> None:
        dark_time.end(self.destination)
        self.live.note(
            is_live=True,
            is_started=True,
            seen_live_at=timezone.now(),
            attempts=0,
            viewers=int(broadcast.get("statistics", {}).get("concurrentViewers", 0)),
            actual_privacy=broadcast["status"]["privacyStatus"],
            detail=broadcasts.warnings_about(stream),
        )

    def _note_not_receiving(self) -> None:
        # YouTube does not say since when. A longer fault that we could not ask about is not held against it.
        a_check_ago = timezone.now() - timedelta(seconds=settings.YOUTUBE_MINUTE_S)
        self._note_dark("YouTube is not receiving the video yet.", a_check_ago)
        if self.live.attempts % RECONNECT_AFTER == 0:
            self.reconnect(self.destination.pk, "YouTube said that nothing was arriving.")

    @transaction.atomic
    def _note_lost(self, ended_at: datetime | None) -> None:
        live, now = self.live, timezone.now()
        # YouTube's clock and ours may differ, so its time is kept within what we know.
        seen_live_at = min(live.seen_live_at or now, now)
        since = max(seen_live_at, min(ended_at or seen_live_at, now))
        self._note_dark("YouTube has ended the broadcast.", since)
        lost_times = [*restarts.of_the_last_day(live.lost_times, now.timestamp()), now.timestamp()]
        if restarts.allowed_at(lost_times, now.timestamp()) > now.timestamp():
            events.youtube_news(f"{KEEPS_ENDING} has to wait. The console's YouTube page says until when.")
        else:
            events.youtube_news("YouTube ended the broadcast. The next is being started, with a new link.")
        # One that was made private in YouTube Studio is not followed by a public one.
        is_as_we_asked = live.sent_json == broadcasts.wanted_of(live)
        if is_as_we_asked and live.actual_privacy and Privacy.is_stricter(live.actual_privacy, live.privacy):
            live.note(privacy=live.actual_privacy)
        live.note(**FORGOTTEN, lost_times=lost_times, attempts=0, failures=0)

    def _note_dark(self, why: str, since: datetime) -> None:
        dark_time.begin(self.destination, since)
        self.live.note(is_live=False, detail=why)
