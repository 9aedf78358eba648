from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage, signal

from clips.audio import fresh_noise, mixer
from clips.audio.listening import listen_to
from clips.editing import sounds, spans
from clips.editing.edit_list import AMBIENCE, CLIP, SoundPiece
from clips.editing.findings import Listening, Sound, SoundEvent
from clips.editing.spans import Span
from clips.editing.tuning import Tuning
from clips.inference import samples
from clips.inference.backends import silero, steady_noise
from clips.media.pcm import RATE, Pcm
from tests.support import fakes, voices
from tests.support.footage import VOICE_HZ, noise_with, sound_of

LISTENERS = ["yamnet+silero", "silero+birdnet"]
SPEECH = ["speech-female-1.ogg", "speech-male-1.ogg", "speech-male-3.flac"]
SOUNDSCAPES = ["birds-soundscape-1.flac", "birds-soundscape-2.flac"]


def as_pcm(tmp_path, left, right=None):
    pcm = Pcm.silence(tmp_path / "sound.pcm")
    pcm.add(0, np.column_stack([left, left if right is None else right]))
    return pcm


def unwanted_by(listening):
    return sounds.unwanted(listening, Tuning(), wary=sounds.has_voice(listening))


def removed_by(listening):
    return spans.merge([*unwanted_by(listening), *sounds.under_steady_noise(listening)])


def unwanted_in(pcm, listener):
    return unwanted_by(listen_to(pcm, listener))


def removed_from(pcm, listener):
    return removed_by(listen_to(pcm, listener))


def share_of(span, found):
    return spans.total(spans.clip_to(span, found)) / span.length


def mixed_in(background, sound, relative_db, at_s=4):
    mixed, start = background.copy(), at_s * RATE
    mixed[start : start + len(sound)] += sound * background.std() / sound.std() * 10 ** (relative_db / 20)
    return mixed, Span(at_s, at_s + len(sound) / RATE)


def test_joins_neither_click_nor_dip_nor_reach_outside_their_pieces(tmp_path):
    time_s = np.arange(30 * RATE) / RATE
    source = 0.1 * np.sin(2 * np.pi * 97.3 * time_s)
    source[2 * RATE : 4 * RATE] = 0.99  # unwanted, up to the very edges of the pieces
    pieces = [
        SoundPiece(Span(0, 2), CLIP, 0),
        SoundPiece(Span(2, 4), CLIP, 20.123),
        SoundPiece(Span(4, 16), CLIP, 4),
        SoundPiece(Span(16, 17), AMBIENCE, 0, -20),
    ]
    track = mixer.mix(pieces, {CLIP: as_pcm(tmp_path, source)}, 0.05, tmp_path / "mixed.pcm")
    mixed = track.read(0, len(track))[:, 0]
    assert len(mixed) == 17 * RATE
    assert np.abs(mixed).max() < 0.15
    assert np.abs(np.diff(mixed)).max() < 0.005
    assert mixed.reshape(-1, RATE // 20).std(axis=1).min() > 1e-3
    assert np.abs(mixed[5 * RATE : 15 * RATE] - source[5 * RATE : 15 * RATE]).max() <= 1e-4


@pytest.mark.parametrize(("left", "right"), [(1, 1), (0, 1), (1, -1), (0.005, 0.005)])
def test_a_voice_is_heard_on_one_side_out_of_phase_or_very_quiet(tmp_path, left, right):
    sound = noise_with(70, (VOICE_HZ, 29, 31), (VOICE_HZ, 65, 66))
    assert unwanted_in(as_pcm(tmp_path, left * sound, right * sound), fakes.Listener()) == [
        (28, 32),
        (64, 67),
    ]


def test_dead_silence_is_not_counted_as_sound(tmp_path):
    sound = noise_with(10)
    sound[3 * RATE : 6 * RATE] = 0
    audible = listen_to(as_pcm(tmp_path, sound), fakes.Listener()).audible
    assert spans.subtract([Span(0, 10)], audible) == [pytest.approx((3, 6), abs=0.13)]


@pytest.mark.slow
def test_the_stand_in_hears_a_voice_in_a_breeze(tmp_path, real_model):
    sound, voice = mixed_in(samples.breeze(15), samples.babble(3), 10)
    found = unwanted_in(as_pcm(tmp_path, sound), real_model("silero+birdnet"))
    assert share_of(voice, found) == 1
    assert spans.total(found) < 7


@pytest.mark.slow
@pytest.mark.parametrize("listener", LISTENERS)
@pytest.mark.parametrize(("relative_db", "least"), [(0, 0.999), (-10, 0.95)])
def test_speech_among_birds_is_found(tmp_path, shared, real_model, listener, relative_db, least):
    model, audio = real_model(listener), shared / "footage/audio"
    for soundscape, speech in zip(SOUNDSCAPES * 2, SPEECH, strict=False):
        sound, spoken = mixed_in(sound_of(audio / soundscape), sound_of(audio / speech), relative_db)
        assert share_of(spoken, unwanted_in(as_pcm(tmp_path, sound), model)) >= least, speech


@pytest.mark.long
@pytest.mark.parametrize("listener", LISTENERS)
def test_birdsong_is_left_alone(tmp_path, shared, real_model, listener):
    model = real_model(listener)
    for path in sorted((shared / "footage/audio").glob("bird*")):
        pcm = as_pcm(tmp_path, sound_of(path))
        assert share_of(Span(0, len(pcm) / RATE), unwanted_in(pcm, model)) < 0.1, path.name


@pytest.mark.long
@pytest.mark.parametrize("kind", ["dog", "aircraft", "engine"])
def test_dogs_aircraft_and_engines_are_found(tmp_path, shared, real_model, kind):
    model, audio = real_model("yamnet+silero"), shared / "footage/audio"
    for path in sorted(audio.glob(f"{kind}-*")):
        alone = sound_of(path)
        for sound, span in [
            (alone, Span(0, len(alone) / RATE)),
            mixed_in(sound_of(audio / SOUNDSCAPES[0]), alone, 10),
        ]:
            assert share_of(span, unwanted_in(as_pcm(tmp_path, sound), model)) >= 0.9, (path.name, span)


def renewed(tmp_path, sound):
    """As the render leaves it, where only steady noise is found."""
    pcm = as_pcm(tmp_path, sound)
    listener = SimpleNamespace(listen=lambda one: steady_noise.listen(silero.to_16_khz(one), silero.RATE))
    fresh_noise.renew(pcm, sounds.under_steady_noise(listen_to(pcm, listener)), [])
    return pcm.read(0, len(pcm))[:, 0]


def share_left(part, sound):
    return sound @ part / (part @ part)


def test_steady_noise_is_made_afresh_without_its_hidden_voice_and_with_its_bird(tmp_path):
    rain = noise_with(25)
    voice = mixed_in(rain, samples.babble(18), -15)[0] - rain
    bird = noise_with(25, (4000, 10, 10.5), (3000, 19.8, 20.3), level=0) / 10
    after = renewed(tmp_path, before := rain + voice + bird)
    assert [share_left(part, after) for part in (rain, voice, bird)] == pytest.approx([0, 0, 1], abs=0.03)
    colours = [signal.welch(sound, nperseg=128)[1][1:12] for sound in (before, after)]
    assert np.abs(10 * np.log10(colours[1] / colours[0])).max() < 1
    levels = (after - bird).reshape(-1, RATE // 10).std(axis=1)
    assert levels == pytest.approx(rain.std(), rel=0.2)


def test_low_noise_is_made_afresh_without_its_voice_and_a_faint_bird_above_it_is_untouched(tmp_path):
    low = signal.butter(8, 1200, fs=RATE, output="sos")
    traffic, bird = signal.sosfilt(low, noise_with(12)), noise_with(12, (4000, 2, 10), level=0) / 3000
    voice = mixed_in(traffic, signal.sosfilt(low, samples.babble(6)), -20)[0] - traffic
    pcm = as_pcm(tmp_path, traffic + voice + bird)
    listening = Listening([SoundEvent(Sound.LOW_NOISE, Span(-5, 20), 1)], [Span(0, 12)], [-40] * 24)
    fresh_noise.renew(pcm, sounds.under_steady_noise(listening), sounds.under_low_noise_only(listening))
    after = pcm.read(0, len(pcm))[:, 0]
    high = signal.sosfiltfilt(signal.butter(8, 3000, "high", fs=RATE, output="sos"), after)
    assert [share_left(traffic, after), share_left(bird, high)] == pytest.approx([0, 1], abs=0.03)
    assert share_left(voice, after) == pytest.approx(0, abs=0.2)


def test_steady_noise_is_made_afresh_at_every_pitch_even_where_it_is_also_low_noise():
    events = [SoundEvent(Sound.LOW_NOISE, Span(1, 9), 1), SoundEvent(Sound.STEADY_NOISE, Span(6, 12), 1)]
    listening = Listening(events, [Span(0, 20)], [-40] * 40)
    assert sounds.under_steady_noise(listening) == [(0.5, 12.5)]
    assert sounds.under_low_noise_only(listening) == [(0.5, 5.5)]


def test_birdsong_over_a_rumble_is_no_steady_noise(tmp_path):
    rumble = signal.sosfilt(signal.butter(4, 80, fs=RATE, output="sos"), noise_with(10, level=0.2))
    sound = rumble + noise_with(10, *((3000 + 300 * n, n, n + 0.6) for n in range(10)), level=1e-4) / 10
    assert np.abs(renewed(tmp_path, sound) - sound).max() <= 1e-4


@pytest.mark.parametrize(("foxes", "expected"), [([], [(4, 7)]), ([Span(0, 10)], [])])
def test_a_scream_is_a_voice_unless_a_fox_is_in_view(foxes, expected):
    listening = Listening([SoundEvent(Sound.SCREAM, Span(5, 6), 0.3)])
    assert sounds.unwanted(listening, Tuning(), wary=False, wild_canids=foxes) == expected


def test_faint_signs_of_speech_count_only_beside_a_voice():
    faint = [SoundEvent(Sound.VOICE_ACTIVITY, Span(at, at + 1), 0.2) for at in (13, 40)]
    listening = Listening([SoundEvent(Sound.VOICE, Span(10, 11), 0.4), *faint])
    assert sounds.unwanted(listening, Tuning(), wary=False) == [(9, 16.5)]


@pytest.mark.slow
def test_a_whistled_tune_is_found(tmp_path, shared, real_model):
    time_s, notes = np.arange(4 * RATE) / RATE, np.array([1300, 1450, 1650, 1450, 1750, 1650, 1300, 1100.0])
    hertz = ndimage.uniform_filter1d(notes[(2 * time_s).astype(int)], 2000) * (
        1 + 0.008 * np.sin(35 * time_s)
    )
    tune = np.sin(2 * np.pi * np.cumsum(hertz) / RATE) * np.abs(np.sin(2 * np.pi * time_s)) ** 0.3
    sound, whistled = mixed_in(sound_of(shared / "footage/audio" / SOUNDSCAPES[1])[: 12 * RATE], tune, 10)
    listening = listen_to(as_pcm(tmp_path, sound), real_model("yamnet+silero"))
    assert share_of(whistled, sounds.unwanted(listening, Tuning(unwanted_sounds=()), wary=False)) == 1


@pytest.mark.long
@pytest.mark.parametrize("offset_s", [0, 0.06, 0.12, 0.19])
def test_the_owl_is_left_alone_wherever_the_windows_fall(tmp_path, shared, real_model, offset_s):
    owl = sound_of(shared / "footage/audio/bird-tawny-owl.flac")[round(offset_s * RATE) :]
    assert removed_from(as_pcm(tmp_path, owl), real_model("yamnet+silero")) == []


@pytest.mark.slow
@pytest.mark.parametrize("manner", [voices.whispered, voices.distant])
@pytest.mark.parametrize(
    ("background", "relative_db"),
    [("ambience-rain.flac", -20), ("ambience-crickets.flac", -20), (SOUNDSCAPES[1], -15)],
)
def test_faint_speech_is_removed(tmp_path, shared, real_model, manner, background, relative_db):
    audio = shared / "footage/audio"
    sound, spoken = mixed_in(
        sound_of(audio / background)[: 15 * RATE], manner(sound_of(audio / SPEECH[2])), relative_db
    )
    assert share_of(spoken, removed_from(as_pcm(tmp_path, sound), real_model("yamnet+silero"))) >= 0.98


@pytest.mark.slow
@pytest.mark.parametrize(
    ("manner", "speech", "find"),
    [(voices.whispered, SPEECH[0], unwanted_in), (voices.distant, SPEECH[2], removed_from)],
)
def test_the_stand_in_removes_speech_that_is_20_db_under_birds(
    tmp_path, shared, real_model, manner, speech, find
):
    """A whisper lies high, so it must be replaced. To make the low noise afresh would leave it."""
    audio = shared / "footage/audio"
    sound, spoken = mixed_in(sound_of(audio / SOUNDSCAPES[0]), manner(sound_of(audio / speech)), -20, at_s=8)
    assert share_of(spoken, find(as_pcm(tmp_path, sound), real_model("silero+birdnet"))) >= 0.95
