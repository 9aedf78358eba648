"""YouTube chapters: the first at 0:00, each at least 10 s long, and all within a description's length."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

SHORTEST_CHAPTER_S = 10
FEWEST_CHAPTERS = 3
DESCRIPTION_BYTES = 4500
NAMES_IN_TITLE = 3


class Chapter(NamedTuple):
    start_s: int
    names: list[str]


def chapters(clips: Sequence[tuple[float, Sequence[str]]], total_s: float) -> str:
    """From each clip's start and the species in it."""
    shortest_s: float = SHORTEST_CHAPTER_S
    while len((text := _text(_merged(clips, total_s, shortest_s))).encode()) > DESCRIPTION_BYTES:
        shortest_s *= 1.25
    return text


def _merged(clips: Sequence[tuple[float, Sequence[str]]], total_s: float, shortest_s: float) -> list[Chapter]:
    merged = [Chapter(0, [])]
    for start_s, names in clips:
        if min(int(start_s) - merged[-1].start_s, total_s - int(start_s)) >= shortest_s:
            merged.append(Chapter(int(start_s), []))
        merged[-1].names.extend(names)
    return merged


def _text(merged: list[Chapter]) -> str:
    lines = []
    for start_s, names in merged:
        hours, minutes, seconds = start_s // 3600, start_s // 60 % 60, start_s % 60
        time = f"{hours}:{minutes:02d}:{seconds:02d}" if hours else f"{minutes:02d}:{seconds:02d}"
        title = ", ".join(name for name, _ in Counter(names).most_common(NAMES_IN_TITLE))
        lines.append(f"{time} {title or 'Wildlife'}\n")
    return "".join(lines)
