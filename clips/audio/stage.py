"""The unwanted-sound stage: stores what is heard in the original sound."""

from clips import evidence
from clips.audio.listening import listen_to
from clips.findings import Listening
from clips.inference.catalogue import Kind
from clips.media.pcm import Pcm, decode_sound
from clips.storage import store
from clips.work import Work


def original_sound(work: Work) -> Pcm:
    with store.local_copy(work.clip.original_key) as original:
        return decode_sound(original, work.clip.media, work.scratch / "original.pcm")


def find_unwanted_sound(work: Work) -> None:
    listening = Listening()
    # Nothing of a clip is published until the gate has searched it, and then this stage runs again.
    if any(part.searched for part in evidence.scan_parts(work.clip)) and len(pcm := original_sound(work)):
        listening = listen_to(pcm, work.model(Kind.SOUND), work.report)
    with work.finishing():
        evidence.add(work.stage_run, listening)
