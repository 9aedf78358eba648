"""The intake stage: what the stored file is, and when it was recorded."""

from dataclasses import replace

from clips.detection import adjoining_people
from clips.errors import BadFootage
from clips.json_values import to_json
from clips.media import recording_time
from clips.media.probe import probe
from clips.models.footage import STANDBY_S
from clips.pipeline.runner import Work
from clips.storage import store


def read_file_facts(work: Work) -> None:
    clip = work.clip
    try:
        with store.local_copy(clip.original_key) as original:
            media = probe(original)
    except BadFootage:
        adjoining_people.withdraw_beside_unreadable(clip)
        raise
    if clip.is_standby:  # so that a long file costs no more to check than the part that is shown
        media = replace(media, duration_s=min(media.duration_s, STANDBY_S + work.tuning.person_buffer_s))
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
        adjoining_people.withdraw_adjoining(clip)
