from math import dist
from typing import NamedTuple


class Box(NamedTuple):
    """A rectangle, in fractions of the upright, uncropped frame."""

    left: float
    top: float
    right: float
    bottom: float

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

    def iou(self, other: "Box") -> float:
        shared = Box(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        ).area
        return shared / (self.area + other.area - shared) if shared else 0.0

    def steps_to(self, other: "Box") -> float:
        """The distance between the centres, in lengths of the larger box."""
        return dist(self.centre, other.centre) / max(self.size, other.size)
