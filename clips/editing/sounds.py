"""Which stretches of a clip's sound are unwanted."""

from collections.abc import Sequence

from clips.editing import spans
from clips.editing.findings import Listening, Sound, SoundEvent
from clips.editing.spans import Span
from clips.editing.tuning import Tuning

# A sound that has been found is followed as it fades, down to this share of the confidence.
FADING_SHARE = 0.25
# Less than this between two replacements is a pause in the same sound.
PAUSE_S = 1.5
SURE_VOICE = {Sound.VOICE: 0.5, Sound.VOICE_ACTIVITY: 0.9}
# A howl is heard as a dog, or as a flute.
CANID_SOUNDS = (Sound.DOG, Sound.MUSIC)


def has_voice(listening: Listening) -> bool:
    return any(event.confidence >= SURE_VOICE.get(event.sound, 2) for event in listening.events)


def unwanted(
    listening: Listening, tuning: Tuning, *, wary: bool, wild_canids: Sequence[Span] = ()
) -> list[Span]:
    factor = tuning.wary_factor if wary else 1
    found = _at_least(listening.events, Sound.VOICE, tuning.voice_confidence * factor)
    found += _at_least(listening.events, Sound.VOICE_ACTIVITY, tuning.voice_activity_confidence * factor)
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


def _at_least(events: Sequence[SoundEvent], sound: Sound, confidence: float) -> list[Span]:
    return spans.merge(
        event.span for event in events if event.sound == sound and event.confidence >= confidence
    )
