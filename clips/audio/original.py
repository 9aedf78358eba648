from clips.media.pcm import Pcm, decode_sound
from clips.pipeline.runner import Work
from clips.storage import store


def original_sound(work: Work) -> Pcm:
    with store.local_copy(work.clip.original_key) as original:
        return decode_sound(original, work.clip.media, work.scratch / "original.pcm")
