"""How faint a voice is still replaced, and how much clean sound is lost, for each listener.

usage: python -m benchmarks.speech FOLDER

FOLDER holds speech-*, birds-soundscape-*, bird-*, ambience-*, dog-*, aircraft-* and engine-* recordings.
"""

import sys
import tempfile
from pathlib import Path

import django

import wildlife_site  # noqa: F401  (names the settings module)

LEVELS_DB = (0, -10, -15, -20)


def main(folder):
    from clips.editing.spans import Span
    from clips.inference import cache
    from clips.inference.catalogue import CATALOGUE
    from tests.clips.test_sound import LISTENERS, as_pcm, mixed_in, share_of, unwanted_in
    from tests.support.footage import RATE, sound_of

    def recordings(pattern):
        return [sound_of(path) for path in sorted(folder.glob(pattern))]

    def replaced(listener, cases):
        with tempfile.TemporaryDirectory() as scratch:
            shares = [
                share_of(span, unwanted_in(as_pcm(Path(scratch), sound), listener)) for sound, span in cases
            ]
        lengths = [span.length for _, span in cases]
        return f"{sum(map(float.__mul__, shares, lengths)) / sum(lengths):.0%}"

    rows = {
        f"Speech at {level} dB against {name}": [
            mixed_in(background, speech, level, at_s=3)
            for background in recordings(pattern)
            for speech in recordings("speech-*")
        ]
        for name, pattern in [("birds", "birds-soundscape-*"), ("rain", "ambience-rain*")]
        for level in LEVELS_DB
    }
    for kind in ("dog", "aircraft", "engine", "bird", "ambience"):
        rows[f"{kind.title()} alone"] = [(one, Span(0, len(one) / RATE)) for one in recordings(f"{kind}*")]

    specs = [CATALOGUE[name] for name in LISTENERS]
    for spec in specs:
        cache.prepare(spec)
    listeners = [cache.load(spec) for spec in specs]
    print(f"| Share replaced | {' | '.join(spec.title for spec in specs)} |\n|---|---|---|")
    for name, cases in rows.items():
        print(f"| {name} | {' | '.join(replaced(listener, cases) for listener in listeners)} |", flush=True)


if __name__ == "__main__":
    django.setup()
    main(Path(sys.argv[1]))
