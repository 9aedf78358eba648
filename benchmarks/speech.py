"""How faint a voice is still removed, and how much clean sound is lost, for each listener.

usage: python -m benchmarks.speech FOLDER [LISTENER]...
FOLDER holds speech-*, birds-soundscape-*, bird-*, ambience-*, dog-*, aircraft-* and engine-* recordings.
"""

import sys
from pathlib import Path

from benchmarks import HOME, models, table
from clips.editing.spans import Span
from tests.clips.test_sound import LISTENERS, as_pcm, mixed_in, removed_from, share_of, unwanted_in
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


def share_removed(listener, cases, find=removed_from):
    """Replaced, or else made afresh as steady noise."""
    seconds = sum(span.length * share_of(span, find(as_pcm(HOME, sound), listener)) for sound, span in cases)
    return seconds / sum(span.length for _, span in cases)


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
                    mixed_in(one, speech, level, at_s=3) for one in recordings(pattern) for speech in speeches
                ]
                rows.append(
                    [f"{manner}, {-level} dB under {name}", *(share_removed(one, cases) for one in listeners)]
                )
    for kind in ("dog", "aircraft", "engine"):
        cases = [case for sound in recordings(f"{kind}-*") for case in whole(sound)]
        rows.append([f"{kind.title()} alone", *(share_removed(one, cases, unwanted_in) for one in listeners)])
    for name, pattern in {"The owl": "bird-tawny-owl*", "The soundscapes": "birds-soundscape-*"}.items():
        shifted = [sound[round(at_s * RATE) :] for sound in recordings(pattern) for at_s in OFFSETS_S]
        worst = (max(share_removed(one, whole(sound)) for sound in shifted) for one in listeners)
        rows.append([f"{name} alone, at worst", *worst])
    table(
        ["Share removed", *(spec.title for spec in specs)],
        [[name, *(f"{share:.0%}" for share in shares)] for name, *shares in rows],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
