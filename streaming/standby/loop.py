"""The standby loop in the channel's profile: made once, and then held in memory."""

from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings

from clips.errors import Outage
from clips.media import broadcast
from clips.media.broadcast import Profile
from clips.media.pcm import Pcm
from clips.media.probe import probe
from clips.storage import faults, store
from clips.storage.scratch import scratch_folder
from streaming.broadcast.copies import even_sound
from streaming.broadcast.frames import Frame, read_frames
from streaming.graphics.branding import Branding
from streaming.models import Channel
from streaming.sound import levelling
from streaming.sound.beds import Bed
from streaming.standby import scene

GENERATED_S = 10
SEAM_FADE_S = 0.02


@dataclass(frozen=True)
class Standby:
    profile: Profile
    own_key: str
    look: str  # the channel's `look`, when it was made
    headers: bytes
    frames: list[Frame]


def keys_of(channel: Channel) -> tuple[str, str]:
    """Its picture's and its sound's."""
    profile = channel.profile
    stem = (
        f"{_stem(channel.standby_key)}{profile.size[1]}p{profile.rate}-{profile.video_kbps}k-{channel.look}"
    )
    return f"{stem}.mp4", f"{stem}.pcm"


def load_first(channel: Channel) -> Standby:
    """The channel cannot start without a loop, so while the storage is away, one is made in memory."""
    with suppress(Outage):
        return load(channel)
    with TemporaryDirectory(dir=settings.HOME / "run") as folder:
        sound = _generated(channel, picture := Path(folder, "picture.mp4"))
        levelling.add_bed(sound, Bed(), is_loop=True)
        frames = read_frames(
            [str(picture)],
            str(sound.path),
            channel.profile,
            open_file=lambda path: BytesIO(Path(path).read_bytes()),
        )
        return Standby(channel.profile, "", channel.look, broadcast.read_headers(picture), list(frames))


@faults.as_outages()
def load(channel: Channel) -> Standby:
    """Slow the first time."""
    profile, own_key, (picture_key, sound_key) = channel.profile, channel.standby_key, keys_of(channel)
    if not _is_current(picture_key, channel.headers):
        with scratch_folder() as scratch:
            picture = scratch / "picture.mp4"
            sound = _from_own(own_key, profile, picture) if own_key else _generated(channel, picture)
            levelling.add_bed(sound, Bed(), is_loop=True)
            store.delete_starting(_stem(own_key))  # those for other profiles
            store.put(sound_key, sound.path)
            store.put(picture_key, picture)
    try:
        return Standby(
            profile,
            own_key,
            channel.look,
            _headers(picture_key),
            list(read_frames([picture_key], sound_key, profile)),
        )
    except Outage:
        raise
    except Exception:
        store.delete(picture_key)  # the next try makes it afresh
        raise


def _stem(own_key: str) -> str:
    return f"standby/{Path(own_key).stem or 'generated'}-"


def _is_current(picture_key: str, newest_headers: str) -> bool:
    """It reads the file to find out, which a cached copy allows even while the storage is away."""
    try:
        with store.local_copy(picture_key) as path:
            return path.exists() and (
                not newest_headers or broadcast.read_headers(path).hex() == newest_headers
            )
    except FileNotFoundError:
        return False


def _headers(key: str) -> bytes:
    with store.local_copy(key) as path:
        return broadcast.read_headers(path)


def _generated(channel: Channel, picture: Path) -> Pcm:
    profile, count = channel.profile, channel.profile.frames_in(GENERATED_S)
    broadcast.encode_frames(scene.frames(profile.size, count, Branding.of(channel)), profile, picture)
    return Pcm.silence(picture.with_suffix(".pcm"), count * profile.samples_per_frame)


def _from_own(key: str, profile: Profile, picture: Path) -> Pcm:
    with store.local_copy(key) as video:
        video.stat()  # a missing file is not a bad one
        count = profile.frames_in(probe(video).duration_s)
        broadcast.encode_part(video, [], profile, range(count), (0, 0), picture)
        return even_sound(video, profile, count, SEAM_FADE_S, picture.parent)
