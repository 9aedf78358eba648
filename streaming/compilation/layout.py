"""Where each clip goes in a compilation, counted in frames."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

FRAME_RATE = 30
DISSOLVE_FRAMES = int(0.75 * FRAME_RATE)
# A clip is not begun, and so used up, for less than this.
SHORTEST_PART_FRAMES = 2 * FRAME_RATE


@dataclass(frozen=True)
class Layout:
    lengths: list[int]
    dissolve: int

    @classmethod
    def of(cls, lengths: list[int]) -> "Layout":
        return cls(lengths, min(DISSOLVE_FRAMES, *(length // 2 for length in lengths)))

    @property
    def frames(self) -> int:
        return sum(self.lengths) - self.dissolve * max(0, len(self.lengths) - 1)

    def starts(self) -> list[int]:
        return list(accumulate((length - self.dissolve for length in self.lengths[:-1]), initial=0))


def lay_out(clip_lengths: Iterable[int], wanted_frames: int) -> Layout:
    """Take clips in order until there is enough. The last one is cut short to end on time."""
    lengths: list[int] = []
    whole, dissolve = 0, DISSOLVE_FRAMES
    for length in clip_lengths:
        with_it = min(dissolve, length // 2)
        room = wanted_frames - (whole - with_it * len(lengths))
        if lengths and room < min(length, SHORTEST_PART_FRAMES):
            break
        lengths.append(min(length, room))
        whole, dissolve = whole + lengths[-1], with_it
    return Layout(lengths, dissolve)
