from collections.abc import Iterable
from math import ceil, dist
from typing import NamedTuple

# Two boxes that overlap this much are as good as the same.
SAME_BOX_IOU = 0.6


class Box(NamedTuple):
    """A rectangle, in fractions of the upright, uncropped frame."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return max(0.0, self.right - self.left) * max(0.0, self.bottom - self.top)

    @property
    def size(self) -> float:
        return max(self.right - self.left, self.bottom - self.top, 1e-3)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def moved(self, x: float, y: float) -> "Box":
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def grown(self, by: float) -> "Box":
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def window(self, side: float) -> "Box":
        """A square around its centre, pushed inside the picture."""
        left, top = (min(max(0, middle - side / 2), 1 - side) for middle in self.centre)
        return Box(left, top, left + side, top + side)

    def at_least(self, width: float, height: float) -> "Box":
        """Widened around its centre, and pushed inside the picture."""
        width, height = min(1, max(width, self.width)), min(1, max(height, self.height))
        left, top = (
            min(max(0, middle - side / 2), 1 - side)
            for middle, side in zip(self.centre, (width, height), strict=True)
        )
        return Box(left, top, left + width, top + height)

    def rounded(self) -> "Box":
        return Box(*(round(edge, 4) for edge in self))

    def within(self, window: "Box") -> "Box":
        """The same place, in fractions of `window`."""
        width, height = window.right - window.left, window.bottom - window.top
        left, top, right, bottom = self.moved(-window.left, -window.top)
        return Box(left / width, top / height, right / width, bottom / height)

    def out_of(self, window: "Box") -> "Box":
        """The reverse of `within`."""
        width, height = window.right - window.left, window.bottom - window.top
        scaled = Box(self.left * width, self.top * height, self.right * width, self.bottom * height)
        return scaled.moved(window.left, window.top)

    def joined(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def pixels(self, size: tuple[int, int], step: int = 1) -> tuple[int, int, int, int]:
        """Its edges in a picture of this size, moved outwards onto multiples of `step`."""
        width, height = size
        left, top = (int(max(0, edge) / step) * step for edge in (self.left * width, self.top * height))
        right, bottom = (ceil(edge / step) * step for edge in (self.right * width, self.bottom * height))
        left, top = min(left, width - step), min(top, height - step)
        return left, top, min(max(right, left + step), width), min(max(bottom, top + step), height)

    def shared(self, other: "Box") -> "Box":
        """It has no area if they do not meet."""
        return Box(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )

    def shared_area(self, other: "Box") -> float:
        return self.shared(other).area

    def is_mostly_in(self, others: Iterable["Box"]) -> bool:
        return any(self.shared_area(other) >= self.area / 2 for other in others)

    def surroundings(self) -> list["Box"]:
        """Boxes that cover the rest of the frame."""
        sides = (
            Box(0, 0, self.left, 1),
            Box(self.right, 0, 1, 1),
            Box(0, 0, 1, self.top),
            Box(0, self.bottom, 1, 1),
        )
        return [side for side in sides if side.area]

    def iou(self, other: "Box") -> float:
        shared = self.shared_area(other)
        return shared / (self.area + other.area - shared) if shared else 0.0

    def steps_to(self, other: "Box") -> float:
        """The distance between the centres, in lengths of the larger box."""
        return dist(self.centre, other.centre) / max(self.size, other.size)


WHOLE_FRAME = Box(0, 0, 1, 1)
