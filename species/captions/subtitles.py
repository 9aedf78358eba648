"""Captions in cut time, as SRT and WebVTT."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from clips.editing import spans
from clips.editing.spans import Span

NOTE = "♪"
SHORTEST_CUE_S = 0.4
# Subtitle formats have no escape that every player honours, so these are left out.
MARKUP = re.compile(r"[<>{}\\\x00-\x1f\x7f\x85\u2028\u2029]")


class Cue(NamedTuple):
    cut: Span
    lines: tuple[str, ...]


def cues(seen: Mapping[str, Sequence[Span]], heard: Mapping[str, Sequence[Span]]) -> list[Cue]:
    """From each name's cut times. Cues never overlap, since players stack them in different ways."""
    labelled = [(plain(name), times) for name, times in sorted(seen.items())]
    labelled += [(f"{NOTE} {plain(name)}", times) for name, times in sorted(heard.items())]
    shown = [
        (text, [span for span in spans.merge(times, SHORTEST_CUE_S) if span.length >= SHORTEST_CUE_S])
        for text, times in labelled
    ]
    edges = sorted({round(edge, 3) for _, times in shown for span in times for edge in span})
    found = []
    for start, end in pairwise(edges):
        middle = Span((start + end) / 2 - 1e-4, (start + end) / 2 + 1e-4)
        if lines := tuple(text for text, times in shown if text and spans.clip_to(middle, times)):
            found.append(Cue(Span(start, end), lines))
    return found


def plain(name: str) -> str:
    return " ".join(MARKUP.sub(" ", name).split())


def as_srt(captions: Sequence[Cue]) -> str:
    return "".join(f"{number}\n{_block(cue, ',')}" for number, cue in enumerate(captions, 1))


def as_vtt(captions: Sequence[Cue]) -> str:
    return "WEBVTT\n\n" + "".join(_block(cue, ".").replace("&", "&amp;") for cue in captions)


def _block(cue: Cue, decimal_mark: str) -> str:
    start, end = (_timestamp(cut_s, decimal_mark) for cut_s in cue.cut)
    return "\n".join([f"{start} --> {end}", *cue.lines, "\n"])


def _timestamp(cut_s: float, decimal_mark: str) -> str:
    seconds, milliseconds = divmod(round(cut_s * 1000), 1000)
    return (
        f"{seconds // 3600:02d}:{seconds // 60 % 60:02d}:{seconds % 60:02d}{decimal_mark}{milliseconds:03d}"
    )
