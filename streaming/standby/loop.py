"""The standby loop in the channel's profile: made once, and then held in memory."""

from dataclasses import dataclass
from pathlib import Path

from clips.audio.mixer import ambience_loop
from clips.media import broadcast
from clips.media.broadcast import Profile
from clips.media.pcm import Pcm
from clips.media.probe import probe
from clips.storage import store
from clips.storage.scratch import scratch_folder
from streaming.copies import even_sound
from streaming.playout.reel import Frame, read_frames
from streaming.standby import scene

GENERATED_S = 10
GENERATED_GAIN = 0.15
SEAM_FADE_S = 0.02


@dataclass(frozen=True)
class Standby:
    profile: Profile
    own_key: str
    headers: bytes
    frames: list[Frame]


def load(profile: Profile, own_key: str, newest_headers: str) -> Standby:
    """Slow the first time."""
    stem = (
        f"standby/{Path(own_key).stem or 'generated'}-{profile.size[1]}p{profile.rate}-{profile.video_kbps}k"
    )
    picture_key, sound_key = f"{stem}.mp4", f"{stem}.pcm"
    if not store.exists(picture_key) or newest_headers not in ("", _headers(picture_key).hex()):
        with scratch_folder() as scratch:
            picture = scratch / "picture.mp4"
            sound = _from_own(own_key, profile, picture) if own_key else _generated(profile, picture)
            store.delete_from("standby", f"{Path(own_key).stem or 'generated'}-*")  # those for other profiles
            store.put(sound_key, sound.path)
            store.put(picture_key, picture)
    try:
        return Standby(
            profile, own_key, _headers(picture_key), list(read_frames([picture_key], sound_key, profile))
        )
    except Exception:
        store.delete(picture_key)  # the next try makes it afresh
        raise


def _headers(key: str) -> bytes:
    with store.local_copy(key) as path:
        return broadcast.read_headers(path)


def _generated(profile: Profile, picture: Path) -> Pcm:
    count = profile.frames_in(GENERATED_S)
    broadcast.encode_frames(scene.frames(profile.size, count), profile, picture)
    sound = Pcm.silence(picture.with_suffix(".pcm"))
    sound.add(0, GENERATED_GAIN * ambience_loop(count * profile.samples_per_frame))
    return sound


def _from_own(key: str, profile: Profile, picture: Path) -> Pcm:
    with store.local_copy(key) as video:
        count = profile.frames_in(probe(video).duration_s)
        broadcast.encode_part(video, "", profile, range(count), (0, 0), picture)
        return even_sound(video, profile, count, SEAM_FADE_S, picture.parent)
