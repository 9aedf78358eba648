"""How faint a voice is still removed, and how much clean sound is lost, for each listener.

usage: python -m benchmarks.speech FOLDER [LISTENER]...
FOLDER holds speech-*, birds-soundscape-*, bird-*, ambience-*, dog-*, aircraft-* and engine-* recordings.
A figure in brackets leaves out the time in which only the low noise is made afresh.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks import HOME, models, table
from clips.audio.listening import listen_to
from clips.editing import sounds, spans
from clips.editing.spans import Span
from tests.clips.test_sound import LISTENERS, as_pcm, mixed_in, removed_by, share_of, unwanted_by
from tests.support import voices
from tests.support.footage import RATE, sound_of

BACKGROUNDS = {
    "birds": ("birds-soundscape-*", (-15, -20)),
    "rain": ("ambience-rain*", (-10, -20)),
    "crickets": ("ambience-crickets*", (-10, -20)),
}
MANNERS = {"Speech": lambda speech: speech, "Whispers": voices.whispered, "Distant speech": voices.distant}
# Where the models' windows fall changes what they hear.
OFFSETS_S = (0, 0.06, 0.12, 0.19)


def at_every_pitch(listening):
    only_low = spans.subtract(sounds.under_low_noise_only(listening), unwanted_by(listening))
    return spans.subtract(removed_by(listening), only_low)


def shares_removed(listener, cases, measures=(removed_by, at_every_pitch)):
    """Replaced, or else made afresh as steady noise."""
    heard = [(listen_to(as_pcm(HOME, sound), listener), span) for sound, span in cases]
    total_s = sum(span.length for _, span in cases)
    return [
        sum(span.length * share_of(span, measure(listening)) for listening, span in heard) / total_s
        for measure in measures
    ]


def as_cell(shares):
    first, last = f"{shares[0]:.0%}", f"{shares[-1]:.0%}"
    return first if first == last else f"{first} ({last})"


def whole(sound):
    return [(sound, Span(0, len(sound) / RATE))]


def main(folder, *names):
    def recordings(pattern):
        return [sound_of(path) for path in sorted(Path(folder).glob(pattern))]

    specs = [models.spec_of(name) for name in names or LISTENERS]
    listeners, rows = list(map(models.as_shipped, specs)), []
    for manner, change in MANNERS.items():
        speeches = list(map(change, recordings("speech-*")))
        for name, (pattern, levels) in BACKGROUNDS.items():
            for level in levels:
                cases = [
                    mixed_in(background, speech, level, at_s=3)
                    for background in recordings(pattern)
                    for speech in speeches
                ]
                shares = (shares_removed(listener, cases) for listener in listeners)
                rows.append([f"{manner}, {-level} dB under {name}", *shares])
    for kind in ("dog", "aircraft", "engine"):
        cases = [case for sound in recordings(f"{kind}-*") for case in whole(sound)]
        shares = (shares_removed(listener, cases, [unwanted_by]) for listener in listeners)
        rows.append([f"{kind.title()} alone", *shares])
    for name, pattern in {"The owl": "bird-tawny-owl*", "The soundscapes": "birds-soundscape-*"}.items():
        shifted = [sound[round(at_s * RATE) :] for sound in recordings(pattern) for at_s in OFFSETS_S]
        worst = (
            np.max([shares_removed(listener, whole(sound)) for sound in shifted], axis=0)
            for listener in listeners
        )
        rows.append([f"{name} alone, at worst", *worst])
    table(
        ["Share removed", *(spec.title for spec in specs)],
        [[name, *map(as_cell, shares)] for name, *shares in rows],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
