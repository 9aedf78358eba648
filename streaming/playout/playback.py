"""A clip or card on its way through the channel, from its offer to the feeder until it is recorded."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from clips.coordination.clock import Clock
from clips.media.broadcast import Profile
from clips.models import Clip
from streaming.broadcast import copies
from streaming.broadcast.frames import read_frames, read_part
from streaming.models import Airing, AirRequest, BroadcastCopy, InfoCard, PlannedRerun
from streaming.playout.clip_reader import ClipReader
from streaming.playout.outlets import Outlets
from streaming.playout.sender import Session
from streaming.programme import dark_time

Outcome = Airing.Outcome


@dataclass(eq=False, kw_only=True)
class Playback:
    reader: ClipReader
    # Each clip that is seen or heard in it, with its revision. It stops if any of them may no longer air.
    needs: dict[int, int]
    is_preview: bool  # no destination is sent it, so it is not an airing
    started_at: datetime | None = None
    outcome: Airing.Outcome | None = None
    carried_by: list[Session] = field(default_factory=list)

    @property
    def is_on_air(self) -> bool:
        return self.reader.start_s is not None and self.reader.end_s is None and self.outcome is None

    def end(self, outcome: Airing.Outcome) -> None:
        self.outcome = self.outcome or outcome
        self.reader.closed.set()

    def judge(self, sessions: Collection[Session]) -> None:
        """It has aired once a destination has taken all of it, and is cut off once none still can."""
        start_s, end_s = self.reader.start_s, self.reader.end_s
        if self.outcome or start_s is None:
            return
        if end_s is not None and self.reader.remaining:
            self.end(Outcome.CUT_OFF)
        elif end_s is not None and (
            self.is_preview or any(session.has_taken(start_s, end_s) for session in sessions)
        ):
            self.carried_by = [session for session in sessions if session.has_delivered(start_s, end_s)]
            self.end(Outcome.AIRED)
        elif not (self.is_preview or any(session.may_take(start_s) for session in sessions)):
            self.end(Outcome.CUT_OFF)

    def record(self, outlets: Outlets) -> None:
        """Safe to repeat after an error."""
        raise NotImplementedError


@dataclass(eq=False, kw_only=True)
class CardPlayback(Playback):
    card: InfoCard
    is_noted: bool = False

    @classmethod
    def of(cls, card: InfoCard, profile: Profile, clock: Clock, *, is_preview: bool) -> "CardPlayback":
        reader = ClipReader(
            read_frames([card.picture_key], card.sound_key, profile), card.frames, profile.rate, clock
        )
        needs = {
            clip_id or 0: revision for clip_id, revision in card.pictures.values_list("clip", "revision")
        }
        return cls(card=card, reader=reader, needs=needs, is_preview=is_preview)

    def record(self, outlets: Outlets) -> None:
        row = InfoCard.objects.filter(pk=self.card.pk)
        if self.reader.is_broken:
            row.delete()  # it is then made again
        elif not self.is_noted:
            row.update(shown_at=timezone.now())
            self.is_noted = True


@dataclass(eq=False, kw_only=True)
class ClipPlayback(Playback):
    clip_id: int
    copy_id: int
    earlier_aired_at: datetime | None
    part: range
    length_s: float
    with_bed: bool
    request_id: int | None = None
    airing_id: int | None = None

    @classmethod
    def of(
        cls,
        copy: BroadcastCopy,
        profile: Profile,
        clock: Clock,
        *,
        is_preview: bool,
        planned: PlannedRerun | None = None,
        with_bed: bool = False,
    ) -> "ClipPlayback":
        part, whole = cls.part_of(copy, profile, planned), range(copy.frames)
        keys = copy.picture_keys, (with_bed and copy.bed_sound_key) or copy.sound_key
        frames = read_frames(*keys, profile) if part == whole else read_part(*keys, profile, part)
        bed = {copy.bed_clip_id: copy.bed_revision or 0} if with_bed and copy.bed_clip_id else {}
        return cls(
            reader=ClipReader(frames, len(part), profile.rate, clock),
            needs={copy.clip_id: copy.revision} | bed,
            is_preview=is_preview,
            clip_id=copy.clip_id,
            copy_id=copy.pk,
            earlier_aired_at=copy.clip.aired_at,
            part=part,
            length_s=len(part) / profile.rate,
            with_bed=with_bed,
        )

    @staticmethod
    def part_of(copy: BroadcastCopy, profile: Profile, planned: PlannedRerun | None) -> range:
        whole = range(copy.frames)
        if planned and planned.length_s < copy.clip.kept_s - 1:
            return whole[round(planned.start_s * profile.rate) : round(planned.end_s * profile.rate)]
        return whole

    def note_request(self) -> None:
        """Notes the request that it answers. One made after it has begun asks for a replay, and is kept."""
        self.request_id = AirRequest.objects.filter(clip=self.clip_id).values_list("pk", flat=True).first()

    def record(self, outlets: Outlets) -> None:
        is_new = not (self.is_preview or self.airing_id)
        if is_new and self.started_at and Clip.objects.filter(pk=self.clip_id).exists():  # it may be erased
            airing = Airing.objects.create(
                clip_id=self.clip_id,
                started_at=self.started_at,
                ended_at=self.started_at + timedelta(seconds=self.length_s),
                is_rerun=self.earlier_aired_at is not None,
                earlier_aired_at=self.earlier_aired_at,
            )
            self.airing_id = airing.pk
        if self.outcome is None:
            return
        session_ids = [outlets.row_of(session) for session in self.carried_by]
        with transaction.atomic():
            if self.airing_id and Airing.objects.filter(pk=self.airing_id).update(outcome=self.outcome):
                Airing(pk=self.airing_id).sessions.set(session_ids)
            if self.airing_id:
                PlannedRerun.objects.filter(clip=self.clip_id).delete()
            if self.airing_id and self.outcome == Outcome.AIRED:
                Clip.objects.filter(pk=self.clip_id).update(aired_at=timezone.now())
                dark_time.discount(Airing.objects.filter(pk=self.airing_id))
            if self.airing_id and self.outcome == Outcome.CUT_OFF:
                BroadcastCopy.objects.filter(pk=self.copy_id).update(cut_offs=F("cut_offs") + 1)
            if self.request_id and self.outcome != Outcome.CUT_OFF:
                AirRequest.objects.filter(pk=self.request_id).delete()
            if self.reader.is_broken and BroadcastCopy.objects.filter(pk=self.copy_id).exists():
                copies.discard(self.clip_id)  # housekeeping then has it made again
