"""Grid references for Britain and Ireland, which their recording schemes ask for."""

from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np

# The latitudes and longitudes of outlines that run through the sea. Ireland's is tried first.
IRELAND = [(51, -11), (55.5, -11), (55.5, -6.5), (55.3, -6), (54.6, -5.25), (54, -5.25), (52, -6), (51, -8)]
BRITAIN = [
    (49.8, -7),
    (49.8, -4.5),
    (50.5, 0.5),
    (51.1, 1.55),
    (52.5, 2.1),
    (61, 0),
    (61, -3),
    (58, -9),
    (55, -8),
]
# EPSG's numbers.
WGS84, BRITISH_GRID, IRISH_GRID = 4326, 27700, 29903
# Five rows of five squares, from the north-west.
LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
LETTER_M = 100_000


class Square(NamedTuple):
    reference: str
    system: str
    centre: tuple[float, float]


def square_at(place: tuple[float, float], side_m: int) -> Square | None:
    """The square that holds a place, or None in other lands. Its side is a power of ten, up to 100 km."""
    is_irish = _is_within(IRELAND, place)
    if not (is_irish or _is_within(BRITAIN, place)):
        return None
    grid = _transformer(IRISH_GRID if is_irish else BRITISH_GRID)
    east, north = (int(metres // side_m) * side_m for metres in grid.transform(*place))
    across, up = east // LETTER_M, north // LETTER_M
    # Britain's grid starts in the square S.
    letters = "" if is_irish else _letter(across // 5 + 2, up // 5 + 1)
    digits = len(str(LETTER_M // side_m)) - 1
    figures = "".join(f"{metres % LETTER_M:05}"[:digits] for metres in (east, north))
    latitude, longitude = grid.transform(east + side_m / 2, north + side_m / 2, direction="INVERSE")
    return Square(
        letters + _letter(across % 5, up % 5) + figures,
        "Irish Grid" if is_irish else "British National Grid",
        (round(latitude, 5), round(longitude, 5)),
    )


def _letter(across: int, up: int) -> str:
    return LETTERS[5 * (4 - up) + across]


def _is_within(outline: list[Any], place: tuple[float, float]) -> bool:
    return cv2.pointPolygonTest(np.array(outline, np.float32), place, False) >= 0


@cache
def _transformer(grid: int) -> Any:
    from pyproj import Transformer  # here, as few processes need it

    return Transformer.from_crs(WGS84, grid)
