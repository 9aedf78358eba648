"""How a stored picture must be turned and mirrored to look as it does in a player."""

from typing import NamedTuple

import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.frame import VideoFrame


class Orientation(NamedTuple):
    """The picture is flipped first, and then turned."""

    flipped: bool  # top to bottom
    quarter_turns: int  # anticlockwise

    @classmethod
    def of(cls, frame: VideoFrame) -> "Orientation":
        # PyAV reads the angle from the display matrix's first row, which a flip leaves as it is.
        quarter_turns = round(frame.rotation / 90) % 4
        # `frame.side_data` would make a reference cycle, and keep each frame's pixels in memory.
        if (matrix := SideDataContainer(frame).get("DISPLAYMATRIX")) is None:  # type: ignore[call-arg]
            return cls(False, quarter_turns)
        cells = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)
        return cls(bool(np.linalg.det(cells[:2, :2]) < 0), quarter_turns)

    def upright(self, pixels: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(pixels[::-1] if self.flipped else pixels, self.quarter_turns))
