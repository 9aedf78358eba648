import numpy as np
import pytest

from clips.editing.spans import Span
from clips.media import encoding, stills
from clips.media.probe import orientation_of, probe
from tests.support.footage import ANIMAL, PERSON, frames_of, patch, set_display_matrix, texture, write_video

SIGNS = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
MATRICES = [*((x, 0, 0, y) for x, y in SIGNS), *((0, x, y, 0) for x, y in SIGNS)]


def as_a_player_shows(stored, a, b, c, d):
    return stored[::d, ::a] if a else stored.swapaxes(0, 1)[::b, ::c]


@pytest.mark.parametrize("matrix", MATRICES, ids=str)
def test_every_orientation_is_examined_and_encoded_as_a_player_shows_it(area, tmp_path, matrix):
    stored = patch(patch(texture((160, 96)), ANIMAL, 0.05, 0.05), PERSON, 0.7, 0.1)
    path = set_display_matrix(write_video(tmp_path / "a.mp4", [stored] * 2), *matrix)
    expected, media = as_a_player_shows(stored, *matrix).astype(int), probe(path)

    encoding.encode_picture(path, media, [Span(0, 0.2)], 3840, tmp_path / "out.mp4")
    examined, encoded = (
        stills.of_original(path, media, 0, 160),
        frames_of(tmp_path / "out.mp4", media.size)[0],
    )
    assert (np.abs(examined - expected).mean() < 5, np.abs(encoded - expected).mean() < 5) == (True, True)
    assert orientation_of(path) == media.orientation
