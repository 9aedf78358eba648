"""Which stretches of a clip's sound are unwanted."""

from collections.abc import Sequence

from clips.editing import spans
from clips.editing.findings import LOUDNESS_STEP_S, Listening, Sound, SoundEvent
from clips.editing.spans import Span
from clips.editing.tuning import Tuning

# A sound that has been found is followed as it fades, down to this share of the confidence.
FADING_SHARE = 0.25
# Less than this between two replacements is a pause in the same sound.
PAUSE_S = 1.5
# A voice is clear if the voice detector is sure of it for this share of its length.
CLEAR_SHARE = 0.55
# Any other is followed through fainter signs of it, for up to this long each way.
FAINT_VOICE, FOLLOWED_FOR_S = {Sound.VOICE: 0.05, Sound.VOICE_ACTIVITY: 0.1}, 10.0
# Noise as quiet as this, in dBFS, hides nothing that could be made out.
FAINTEST_NOISE_DB = -70.0
CERTAIN_VOICE = {Sound.VOICE: 0.5, Sound.VOICE_ACTIVITY: 0.9}
# A howl is heard as a dog, or as a flute.
CANID_SOUNDS = (Sound.DOG, Sound.MUSIC)


def has_voice(listening: Listening) -> bool:
    return any(event.confidence >= CERTAIN_VOICE.get(event.sound, 2) for event in listening.events)


def unwanted(
    listening: Listening, tuning: Tuning, *, wary: bool, wild_canids: Sequence[Span] = ()
) -> list[Span]:
    factor = tuning.wary_factor if wary else 1
    found = _at_least(listening.events, Sound.VOICE, tuning.voice_confidence * factor)
    found += _at_least(listening.events, Sound.VOICE_ACTIVITY, tuning.voice_activity_confidence * factor)
    screams = _at_least(listening.events, Sound.SCREAM, tuning.voice_confidence * factor)
    found = _followed(spans.merge(found), listening)
    found += spans.subtract(screams, wild_canids if tuning.keep_wild_canid_calls and not wary else ())
    for sound in map(Sound, tuning.unwanted_sounds):
        sure = _at_least(listening.events, sound, tuning.sound_confidence)
        fading = spans.merge(
            _at_least(listening.events, sound, tuning.sound_confidence * FADING_SHARE), PAUSE_S
        )
        stretches = [stretch for stretch in fading if spans.clip_to(stretch, sure)]
        if tuning.keep_wild_canid_calls and sound in CANID_SOUNDS:
            stretches = spans.subtract(stretches, wild_canids)
        found += stretches
    return spans.merge(spans.pad(found, tuning.sound_margin_s, tuning.sound_margin_s), PAUSE_S)


def under_steady_noise(listening: Listening) -> list[Span]:
    """Where a voice could be hidden, so that the noise must be made afresh."""
    return spans.merge([*_under(Sound.STEADY_NOISE, listening), *_under(Sound.LOW_NOISE, listening)])


def under_low_noise_only(listening: Listening) -> list[Span]:
    """The part of `under_steady_noise` in which only the low pitches need to be made afresh."""
    return spans.subtract(_under(Sound.LOW_NOISE, listening), _under(Sound.STEADY_NOISE, listening))


def _under(kind: Sound, listening: Listening) -> list[Span]:
    step = Span(0, LOUDNESS_STEP_S)
    loud = [
        step.shifted(at * step.length)
        for at, level in enumerate(listening.loudness_db)
        if level > FAINTEST_NOISE_DB
    ]
    noise = spans.intersect(_at_least(listening.events, kind, 1), loud)
    return spans.intersect(
        spans.merge(spans.pad(noise, step.length, step.length), PAUSE_S), listening.audible
    )


def _followed(voices: list[Span], listening: Listening) -> list[Span]:
    """The ends of a clear voice are known. One that comes and goes may carry on where it is barely heard."""
    sure = _at_least(listening.events, Sound.VOICE_ACTIVITY, CERTAIN_VOICE[Sound.VOICE_ACTIVITY])
    unclear = [
        voice
        for voice in spans.merge(voices, PAUSE_S)
        if spans.total(spans.clip_to(voice, sure)) < CLEAR_SHARE * voice.length
    ]
    faint = [
        span for sound, least in FAINT_VOICE.items() for span in _at_least(listening.events, sound, least)
    ]
    faint = spans.pad(spans.subtract(spans.merge(faint), voices), PAUSE_S, PAUSE_S)
    talk = [span for span in spans.merge([*unclear, *faint], PAUSE_S) if spans.clip_to(span, unclear)]
    return [*voices, *spans.intersect(talk, spans.pad(unclear, FOLLOWED_FOR_S, FOLLOWED_FOR_S))]


def _at_least(events: Sequence[SoundEvent], sound: Sound, confidence: float) -> list[Span]:
    return spans.merge(
        event.span for event in events if event.sound == sound and event.confidence >= confidence
    )
