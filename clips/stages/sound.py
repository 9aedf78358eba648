"""The unwanted-sound stage: stores what is heard in the original sound."""

from clips.audio.listening import listen_to
from clips.audio.original import original_sound
from clips.detection import scans
from clips.editing.findings import Listening
from clips.inference.catalogue import Kind
from clips.pipeline import evidence
from clips.pipeline.runner import Work


def find_unwanted_sound(work: Work) -> None:
    listening = Listening()
    # A clip with nothing searched is not published. If that changes, `dispatch.search` runs this again.
    if any(part.searched for part in scans.scan_parts(work.clip)) and len(pcm := original_sound(work)):
        listening = listen_to(pcm, work.model(Kind.SOUND), work.report)
    with work.finishing():
        evidence.add(work.stage_run, listening)
