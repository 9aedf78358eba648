"""The intake stage: what the stored file is, when it was recorded, and which other files it belongs with."""

from contextlib import suppress
from dataclasses import replace

from django.db import transaction

from clips.corrections import superseding
from clips.dates import reading
from clips.detection import adjoining_people, views
from clips.errors import BadFootage, Outage
from clips.grouping import bursts, triggers
from clips.media import photos
from clips.media.probe import probe
from clips.models import Clip
from clips.models.footage import STANDBY_S
from clips.models.stages import Priority
from clips.pipeline.runner import Work
from clips.storage import store

MEDIA_FIELDS = ["media_json", "duration_s", "photos_json", "filmed_s"]


def read_file_facts(work: Work) -> None:
    clip, is_settled = work.clip, reading.is_settled(work.clip)
    if not (clip.is_burst or clip.is_standby):
        superseding.note_beginning(clip)
        if clip.superseded_by_id:
            return
    if not (clip.is_burst and is_settled):
        try:
            _read(work, is_settled=is_settled)
        except BadFootage:
            adjoining_people.withdraw_beside_unreadable(clip)
            raise
    with transaction.atomic():
        _note_changes_by_others(clip, is_settled=is_settled)
        if clip.is_burst and _belongs_to_another(clip, Priority(work.stage_run.priority)):
            return
        with work.finishing():
            clip.save(update_fields=MEDIA_FIELDS + ([] if is_settled else reading.FIELDS))
            reading.compare_with_its_cameras_other_files(clip)
            clip.refresh_from_db(fields=reading.FIELDS)
            triggers.pair(clip, work.tuning)
            adjoining_people.withdraw_adjoining(clip)
    # Here and not in the gate, as a card's intake runs ahead of that. The gate reports any fault.
    with suppress(BadFootage, OSError, Outage):
        views.remember(clip)


def _belongs_to_another(lone: Clip, priority: Priority) -> bool:
    """Now that a photo's time has been read, it may turn out to be a copy, or a part of a burst."""
    photo, *more = lone.photo_files.all()
    if not (more or lone.revision) and (first := superseding.first_copy_of(photo, lone)):
        superseding.supersede(lone, first)
        return True
    return bursts.merge_into_its_burst(lone, priority)


def _read(work: Work, *, is_settled: bool) -> None:
    clip = work.clip
    with store.local_copy(clip.original_key) as original:
        media = probe(original)
        if photos.is_photo(original) and not clip.is_burst:
            raise BadFootage("This is a photo, and not a video.")
        if clip.is_standby and not media.photos:  # so that only the part that is shown is checked
            media = replace(media, duration_s=min(media.duration_s, STANDBY_S + work.tuning.person_buffer_s))
        clip.set_media(media)
        if not is_settled:
            reading.read(clip, original, media)


def _note_changes_by_others(clip: Clip, *, is_settled: bool) -> None:
    """An operator may have moved, pulled or corrected it while its file was being read."""
    clip.refresh_from_db(
        fields=[
            "area",
            "camera",
            "moved_from",
            "clock_offset",
            "clock_right_at",
            "is_time_confirmed",
            "pulled_at",
            "locked_at",
        ]
    )
    if is_settled:
        clip.refresh_from_db(fields=reading.FIELDS)
    clip.set_recorded_at()
