from clips.media.pcm import Pcm, decode_sound
from clips.pipeline.runner import Work
from clips.storage import originals


def original_sound(work: Work) -> Pcm:
    with originals.local_copy(work.clip) as original:
        return decode_sound(original, work.clip.media, work.scratch / "original.pcm")
