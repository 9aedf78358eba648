"""The channel's and films' loudness, and the beds that make it up."""

import numpy as np
import pytest

from clips.coordination.clock import REAL_TIME
from clips.media.pcm import RATE, Pcm
from clips.models import Clip
from clips.publishing import pulls
from streaming.broadcast import copies
from streaming.broadcast.frames import read_frames
from streaming.compilation import film
from streaming.compilation.orders import CannotCompile, Order
from streaming.compilation.service import make_compilation
from streaming.models import BroadcastCopy, Channel
from streaming.playout.picker import Picker
from streaming.programme import controls
from streaming.sound import levelling, loudness
from streaming.sound.beds import Bed
from tests.support.footage import ANIMAL, BIRD_HZ, ffmpeg, lufs_of, noise_with, scene, tone_level


def as_pcm(path, sound, gain_db=0):
    (pcm := Pcm.silence(path)).add(0, sound[:, None] * 10 ** (gain_db / 20))
    return pcm


@pytest.mark.parametrize("has_bed", [False, True])
@pytest.mark.parametrize(
    "sound",
    [
        noise_with(20, level=0),
        noise_with(20, level=0.002),
        noise_with(20, level=0.3),
        noise_with(20, (BIRD_HZ, 4, 6)),
    ],
    ids=["silent", "quiet", "loud", "one call"],
)
def test_any_sound_is_brought_to_the_target(tmp_path, sound, has_bed):
    track = as_pcm(tmp_path / "track.pcm", sound, loudness.gain_db(as_pcm(tmp_path / "own.pcm", sound)))
    levelling.add_bed(
        track, Bed(as_pcm(tmp_path / "bed.pcm", noise_with(7, (BIRD_HZ, 1, 2))) if has_bed else None)
    )
    samples = track.read(0, len(track)).astype("<f4").tobytes()
    ffmpeg("-f", "f32le", "-ar", RATE, "-ac", 2, "-i", "-", tmp_path / "track.wav", stdin=samples)
    assert lufs_of(tmp_path / "track.wav") == pytest.approx(-24, abs=2.5)


@pytest.mark.slow
def test_a_silent_clip_borrows_birdsong_only_while_that_clip_may_air(driver, tmp_path, settings, monkeypatch):
    monkeypatch.setattr(film, "SIZE", (320, 180))
    Channel.change(switched_on=True)
    sound = noise_with(8, (BIRD_HZ, 0, 8))
    donor = driver.process(scene(tmp_path / "a.mp4", 8, (ANIMAL, 0, 8), sound=sound), "a")["clip"]
    silent = Clip.objects.get(
        pk=driver.process(scene(tmp_path / "b.mp4", 3, (ANIMAL, 0, 3), seed=1), "b")["clip"]
    )

    def has_birdsong():
        channel, copy = Channel.load(), BroadcastCopy.objects.get(clip=silent)
        controls.play_next(silent)
        playback = Picker(REAL_TIME).pick(channel, channel.profile, channel.headers, [], is_preview=False)
        assert playback.clip_id == silent.pk
        key = playback.sound_key
        sound = np.concatenate(
            [frame.sound[:, 0] for frame in read_frames(copy.picture_keys, key, channel.profile)]
        )
        return tone_level(sound, BIRD_HZ) > 0.005

    assert has_birdsong()
    assert not silent.sightings.filter(kind="heard")
    pictures = BroadcastCopy.objects.get(clip=silent).picture_keys
    with pytest.raises(CannotCompile, match="lent its birdsong"):
        make_compilation(Order(1, clip_ids=(silent.pk,)), lambda _: pulls.pull(Clip.objects.filter(pk=donor)))
    assert not has_birdsong()

    settings.FILLER_DIR.mkdir(parents=True, exist_ok=True)
    ffmpeg("-i", tmp_path / "a.mp4", "-vn", own := settings.FILLER_DIR / "dawn.wav")
    copies.remake_outdated()
    driver.drain()
    assert has_birdsong()
    own.unlink()
    copies.remake_outdated()
    assert not has_birdsong()
    assert BroadcastCopy.objects.get(clip=silent).picture_keys == pictures
