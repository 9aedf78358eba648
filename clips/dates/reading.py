"""Chooses a clip's time from its metadata, its name, its picture and its file, in that order."""

import math
from datetime import datetime
from pathlib import Path

import numpy as np

from clips.dates import date_order, retiming, summer_time, unset_clocks
from clips.detection import adjoining_files
from clips.inference.backends import printed_text
from clips.media import named_time, printed_time, recording_time, stills
from clips.media.probe import MediaInfo
from clips.media.recording_time import TimeSource
from clips.models import Clip
from clips.models.footage import WORKED_OUT_TIMES, TimeDoubt

FIELDS = ["camera_time", "time_source", "time_doubt", "printed_time", "date_order", *WORKED_OUT_TIMES]
# No text can be read in a narrower picture.
LEGIBLE_PX = 320
CLEAR_TEXT_CONFIDENCE = 0.8
SAME_TIME_S, DAY_S = 120, 86400


def is_settled(clip: Clip) -> bool:
    """Whether its time must stay, because a correction or a burst's later photos are measured from it."""
    has_been_corrected = clip.is_time_confirmed or bool(clip.revision and clip.clock_offset)
    has_more_photos = clip.is_burst and len(clip.photos or ()) > 1
    return has_been_corrected or has_more_photos or clip.is_standby or clip.time_source == TimeSource.LIVE


def take_from_camera(clip: Clip, path: str, created: str, video: MediaInfo | None = None) -> None:
    """Sets the clip's time from the file's metadata or name, if either has one."""
    found = recording_time.from_camera(path, created, video)
    # A time that may be a serial number waits until the picture can be read too.
    if found and (video or found[1] != TimeSource.NAME or named_time.is_spelled_out(path)):
        _use(clip, *found)
    elif not found and video and (text := named_time.with_year_last(path)):
        moment, order, is_sure = date_order.choose(text, clip)
        clip.printed_time, clip.date_order = text, order
        _use(clip, moment, TimeSource.NAME)
        clip.time_doubt = clip.time_doubt or ("" if is_sure else TimeDoubt.DAY_OR_MONTH)


def read(clip: Clip, original: Path, media: MediaInfo) -> None:
    """Sets its FIELDS, unsaved. It may run a model, so do not call it within a transaction."""
    path = clip.arrivals.values_list("source", flat=True).last() or clip.name
    take_from_camera(clip, path, media.created, media)
    may_be_a_number = clip.time_source == TimeSource.NAME and not named_time.is_spelled_out(path)
    is_unsure = clip.time_source == TimeSource.FILE or clip.time_doubt or may_be_a_number
    if is_unsure and max(media.size) >= LEGIBLE_PX:
        _take_from_picture(clip, stills.of_original(original, media, 0, 2 * printed_text.WIDTH_PX))


def compare_with_its_cameras_other_files(clip: Clip) -> None:
    """One file can settle another's time, or cast doubt on it. Call it once the clip is saved."""
    if clip.time_source == TimeSource.FILE and clip.file_time and not clip.photos:
        if copies := adjoining_files.Neighbours(clip).copied_with():
            ids = [other.pk for other in (clip, *copies)]
            retiming.doubt(Clip.objects.filter(pk__in=ids, time_source=TimeSource.FILE), TimeDoubt.COPIED)
    elif clip.printed_time:
        date_order.settle(clip)
    unset_clocks.mark_those_that_ran_on(clip)
    summer_time.note_if_ignored(clip)


def _take_from_picture(clip: Clip, picture: np.ndarray) -> None:
    for texts in printed_text.strips_of(picture):
        if printed := printed_time.find(" ".join(text.words for text in texts)):
            moment, order, is_sure = date_order.choose(printed.text, clip)
            confidences = [text.confidence for text in texts if printed_time.is_a_part(text.words)]
            is_clear = printed.is_clear and min(confidences, default=0) >= CLEAR_TEXT_CONFIDENCE
            if not _is_better(moment, clip, is_clear=is_clear):
                return
            clip.printed_time, clip.date_order = printed.text, order
            _use(clip, moment, TimeSource.STRIP)
            if not is_clear:
                clip.date_order, clip.time_doubt = "", clip.time_doubt or TimeDoubt.UNCLEAR
            elif not is_sure:
                clip.time_doubt = clip.time_doubt or TimeDoubt.DAY_OR_MONTH
            return


def _is_better(printed: datetime, clip: Clip, *, is_clear: bool) -> bool:
    """Whether the printed time should replace the one that the clip has."""
    if clip.time_source == TimeSource.FILE:
        return True
    moment = clip.area.moment(printed, printed.time())
    if recording_time.is_impossible(moment, clip.arrived_at):
        return False
    assert clip.uncorrected_at
    # Whole days apart, the two agree but for the order of day and month.
    apart_s = math.remainder((moment - clip.uncorrected_at).total_seconds(), DAY_S)
    return bool(clip.time_doubt) or (is_clear and abs(apart_s) > SAME_TIME_S)


def _use(clip: Clip, moment: datetime, source: TimeSource) -> None:
    clip.camera_time, clip.time_source = moment.isoformat(), source
    clip.set_recorded_at()
    clip.time_doubt = TimeDoubt.UNSET if unset_clocks.seems_unset(clip) else ""
    clip.set_recorded_at()
