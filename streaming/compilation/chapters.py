"""YouTube chapters: the first at 0:00, each at least 10 s long, and all within a description's length."""

from collections import Counter
from collections.abc import Sequence

SHORTEST_CHAPTER_S = 10
FEWEST_CHAPTERS = 3
DESCRIPTION_BYTES = 4500
NAMES_IN_TITLE = 3


def chapters(clips: Sequence[tuple[float, Sequence[str]]], total_s: float) -> str:
    """From each clip's start and the species in it."""
    shortest_s: float = SHORTEST_CHAPTER_S
    while len((text := _text(clips, total_s, shortest_s)).encode()) > DESCRIPTION_BYTES:
        shortest_s *= 1.25
    return text


def _text(clips: Sequence[tuple[float, Sequence[str]]], total_s: float, shortest_s: float) -> str:
    names_from, latest_s = {0: Counter[str]()}, 0
    for start_s, names in clips:
        if min(int(start_s) - latest_s, total_s - int(start_s)) >= shortest_s:
            latest_s = int(start_s)
        names_from.setdefault(latest_s, Counter()).update(names)
    return "".join(_line(start_s, names) for start_s, names in names_from.items())


def _line(start_s: int, names: Counter[str]) -> str:
    hours, minutes, seconds = start_s // 3600, start_s // 60 % 60, start_s % 60
    time = f"{hours}:{minutes:02d}:{seconds:02d}" if hours else f"{minutes:02d}:{seconds:02d}"
    title = ", ".join(name for name, _ in names.most_common(NAMES_IN_TITLE))
    return f"{time} {title or 'Wildlife'}\n"
