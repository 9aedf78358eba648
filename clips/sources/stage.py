"""The intake stage: what the stored file is, and when it was recorded."""

from clips import neighbours
from clips.media.probe import probe
from clips.sources import recording_time
from clips.storage import store
from clips.values import to_json
from clips.work import Work


def identify(work: Work) -> None:
    clip = work.clip
    with store.local_copy(clip.original_key) as original:
        media = probe(original)
    clip.media_json, clip.duration_s = to_json(media), media.duration_s
    found = recording_time.from_camera(media.created, clip.name)
    if found and clip.time_source != recording_time.TimeSource.LIVE:
        clip.camera_time, clip.time_source = found[0].isoformat(), found[1]
    clip.set_recorded_at()
    with work.finishing():
        clip.save(
            update_fields=[
                "media_json",
                "duration_s",
                "camera_time",
                "time_source",
                "recorded_at",
                "time_doubtful",
            ]
        )
        neighbours.take_back_around(clip)
