"""Pairs a burst with the video that it triggered, whichever arrives first."""

from datetime import timedelta

from clips.editing.photo_times import MOST_IN_A_BURST
from clips.editing.tuning import Tuning
from clips.media.recording_time import TimeSource
from clips.models import Clip
from clips.models.footage import TimeDoubt

# The two are stamped by different parts of a camera, so the video can seem to start first.
EARLY_S = 2


def pair(clip: Clip, tuning: Tuning) -> None:
    if clip.time_doubt == TimeDoubt.COPIED or clip.time_source == TimeSource.LIVE or not clip.uncorrected_at:
        return
    reach = timedelta(seconds=MOST_IN_A_BURST * tuning.burst_gap_s + 60)
    nearby = clip.camera.clips.filter(
        uncorrected_at__range=(clip.uncorrected_at - reach, clip.uncorrected_at + reach),
        photos_json__isnull=clip.is_burst,
        filmed_s__isnull=False,
        triggered_by=None,
        triggered=None,
        superseded_by=None,
    ).exclude(time_doubt=TimeDoubt.COPIED)
    for other in nearby.order_by("uncorrected_at").defer("edit_list_json", "media_json"):
        burst, video = (clip, other) if clip.is_burst else (other, clip)
        if burst.is_burst and not video.photos and _follows(video, burst, tuning):
            if not Clip.objects.filter(triggered_by=burst).exists():
                video.as_queryset().filter(triggered_by=None).update(triggered_by=burst)
            return


def _follows(video: Clip, burst: Clip, tuning: Tuning) -> bool:
    after_s = video.seconds_after(burst)
    latest_s = (burst.filmed_s or 0) + tuning.burst_gap_s + burst.time_error_s
    return -EARLY_S - video.time_error_s <= after_s <= latest_s
