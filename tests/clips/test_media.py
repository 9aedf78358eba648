from pathlib import Path

import ffmpeg as ffmpeg_python
import pytest

from clips.errors import BadFootage, Outage
from clips.media import probe as probing
from clips.media import runner
from clips.media.converter import Converter
from clips.media.frames import read_frames
from clips.media.pcm import decode_sound
from clips.media.probe import probe
from tests.support.footage import ANIMAL, BIRD_HZ, PERSON, ffmpeg, noise_with, scene, shows, tone_times

FORMATS = {
    "b-frames.mp4": ["-preset", "veryfast", "-g", 30],
    "b-frames.avi": ["-preset", "veryfast", "-g", 30, "-c:a", "pcm_s16le"],
    "open-gop.mkv": ["-preset", "veryfast", "-x264-params", "open-gop=1:keyint=30"],
    "late-clock.ts": ["-preset", "veryfast", "-g", 30, "-output_ts_offset", 1000],
    "mjpeg.avi": ["-c:v", "mjpeg", "-pix_fmt", "yuvj420p", "-q:v", 3, "-c:a", "pcm_s16le"],
    "wmv.asf": ["-c:v", "msmpeg4", "-q:v", 3, "-c:a", "wmav2"],
}


def flash_and_beep_s(path, tmp_path):
    media = probe(path)
    converter = Converter(media)
    flashes = [
        f.span.start
        for f in read_frames(path, media)
        if shows([converter.upright_rgb(f, media.size)], PERSON)
    ]
    pcm = decode_sound(path, media, tmp_path / "sound.pcm")
    return flashes[0], tone_times(pcm.read(0, len(pcm))[:, 0], BIRD_HZ)[0]


@pytest.mark.parametrize("name", FORMATS)
def test_reading_from_the_middle_gives_the_same_frames_at_the_same_times(tmp_path, name):
    path = scene(
        tmp_path / name, 30, (PERSON, 25, 26), sound=noise_with(30, (BIRD_HZ, 25, 26)), options=FORMATS[name]
    )
    media = probe(path)

    def read(from_s):
        return [
            (frame.span, frame.picture.to_ndarray().tobytes()) for frame in read_frames(path, media, from_s)
        ]

    whole, tail = read(0), read(20)
    assert len(whole) == 300
    assert tail == whole[-len(tail) :]
    assert tail[0][0].start <= 20 < tail[0][0].end
    assert media.duration_s == pytest.approx(30, abs=0.21)
    assert not media.damage
    flash_s, beep_s = flash_and_beep_s(path, tmp_path)
    assert flash_s == pytest.approx(25, abs=0.21)
    assert beep_s == pytest.approx(25, abs=0.11)


@pytest.mark.parametrize("second_starts_s", [0, 5000], ids=["backwards", "forwards"])
def test_sound_and_picture_stay_together_across_a_clock_jump(tmp_path, second_starts_s):
    first = scene(
        tmp_path / "a.ts", 6, (ANIMAL, 0, 6), sound=noise_with(6), options=["-output_ts_offset", 100]
    )
    sound, clock = noise_with(6, (BIRD_HZ, 2, 3)), ["-output_ts_offset", second_starts_s]
    second = scene(tmp_path / "b.ts", 6, (PERSON, 2, 3), sound=sound, options=clock)
    (tmp_path / "jump.mts").write_bytes(first.read_bytes() + second.read_bytes())
    assert probe(tmp_path / "jump.mts").duration_s == pytest.approx(12, abs=0.1)
    assert flash_and_beep_s(tmp_path / "jump.mts", tmp_path) == pytest.approx((8, 8), abs=0.05)


@pytest.mark.parametrize(
    "script", ["ffconcat version 1.0\nfile real.mp4\n", "#EXTM3U\n#EXTINF:3,\nreal.mp4\n"]
)
def test_a_playlist_is_refused(tmp_path, script):
    scene(tmp_path / "real.mp4", 3)
    (tmp_path / "list.mp4").write_text(script)
    with pytest.raises(BadFootage, match="not a video"):
        probe(tmp_path / "list.mp4")


def test_sound_alone_is_refused(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", tmp_path / "sound.mp4")
    with pytest.raises(BadFootage, match="no picture"):
        probe(tmp_path / "sound.mp4")


def test_limits_are_stated_in_the_refusal(tmp_path):
    with pytest.raises(BadFootage, match="8192"):
        probe(scene(tmp_path / "wide.mp4", 0.2, size=(probing.MAX_SIDE_PX + 8, 16)))
    with pytest.raises(BadFootage, match="limit is 4 hours"):
        probe(scene(tmp_path / "long.mp4", 5 * 3600, fps=1 / 100))


def test_ffmpeg_is_killed_when_it_stalls(tmp_path):
    waits_for_input = ffmpeg_python.input("pipe:", f="s16le").output("out.wav")
    with (
        pytest.raises(runner.FfmpegError, match="no progress"),
        runner.running(waits_for_input, tmp_path, 0.2) as one,
    ):
        one.read(1)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_outage(tmp_path):
    with pytest.raises(Outage):
        runner.run(ffmpeg_python.input("sine=d=9", f="lavfi").output("/dev/full", f="wav"), tmp_path)
