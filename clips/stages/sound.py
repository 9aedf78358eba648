"""The unwanted-sound stage: stores what is heard in the original sound."""

from clips.audio.listening import ListenedBy, listen_to
from clips.audio.original import original_sound
from clips.detection import scans
from clips.editing.findings import Listening, SoundEvent
from clips.inference.catalogue import Kind
from clips.inference.choice import chosen
from clips.json_values import from_json
from clips.pipeline import evidence
from clips.pipeline.runner import Work


def find_unwanted_sound(work: Work) -> None:
    # Read first: if the choice changes meanwhile, the clip is then listened to again.
    listening, listener = Listening(), chosen(Kind.SOUND)
    # A clip with nothing searched is not published. If that changes, `dispatch.search` runs this again.
    if any(part.searched for part in scans.scan_parts(work.clip)) and len(pcm := original_sound(work)):
        listening = listen_to(pcm, work.model(Kind.SOUND), work.report)
        listening.events += _heard_by_another_model(work)
    with work.finishing():
        evidence.add(work.stage_run, listening)
        if listener and listening.loudness_db:
            evidence.add(work.stage_run, ListenedBy(listener.edition))


def _heard_by_another_model(work: Work) -> list[SoundEvent]:
    """A better model takes over unasked, so it must not publish a voice that the last one had removed."""
    rows = evidence.rows(work.clip, Listening).exclude(stage_run__model_name=work.stage_run.model_name)
    return [event for row in rows for event in from_json(Listening, row.data).events]
