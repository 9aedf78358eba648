"""Recognises a clock that was never set, or that lost power. It starts again on some 1 January."""

from datetime import datetime, timedelta

from clips.dates import retiming
from clips.media.recording_time import TimeSource, is_impossible
from clips.models import Clip
from clips.models.footage import ClipQuerySet, TimeDoubt

# A camera that was recording this shortly before has simply lived through New Year.
RECORDING_BEFORE = timedelta(days=14)
# Footage that reaches us this soon is from the New Year that has just come.
FRESH = timedelta(days=2)
# A card stays in a camera for up to about 120 days, and all its files arrive within a day of each other.
RUNS_ON, ONE_IMPORT = timedelta(days=120), timedelta(days=1)


def seems_unset(clip: Clip) -> bool:
    assert clip.uncorrected_at
    moment, new_year = clip.uncorrected_at, _new_year_before(clip)
    if is_impossible(moment, clip.arrived_at):
        return True
    # The first animal may come hours after the reset. But on a recent 1 January that is more likely true.
    is_years_ago = new_year.year < clip.arrived_at.year - 1
    if moment - new_year < timedelta(hours=24 if is_years_ago else 1) and clip.arrived_at - moment > FRESH:
        just_before = new_year - RECORDING_BEFORE, new_year - timedelta(seconds=1)
        return not clip.camera.clips.filter(uncorrected_at__range=just_before).exists()
    resets = _same_import(clip, new_year, new_year + timedelta(days=1)).filter(time_doubt=TimeDoubt.UNSET)
    return moment - new_year < RUNS_ON and resets.filter(sort_name__lt=clip.sort_name).exists()


def mark_those_that_ran_on(clip: Clip) -> None:
    """The later files of a card may have been read before the one that shows the reset."""
    assert clip.uncorrected_at
    moment, new_year = clip.uncorrected_at, _new_year_before(clip)
    if clip.time_doubt == TimeDoubt.UNSET and moment - new_year < timedelta(days=1):
        later = _same_import(clip, moment, new_year + RUNS_ON).filter(sort_name__gt=clip.sort_name)
        retiming.doubt(later.exclude(time_source=TimeSource.LIVE), TimeDoubt.UNSET)


def _new_year_before(clip: Clip) -> datetime:
    assert clip.uncorrected_at
    return datetime(clip.uncorrected_at.astimezone(clip.area.zone).year, 1, 1, tzinfo=clip.area.zone)


def _same_import(clip: Clip, since: datetime, until: datetime) -> ClipQuerySet:
    arrived = clip.arrived_at - ONE_IMPORT, clip.arrived_at + ONE_IMPORT
    return clip.camera.clips.filter(uncorrected_at__range=(since, until), arrived_at__range=arrived)
