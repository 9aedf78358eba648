import errno
from unittest.mock import Mock

import pytest

from clips import upgrade
from clips.corrections import masks
from clips.editing.boxes import Box
from clips.media.orientation import Orientation
from clips.models import Clip
from clips.publishing import policy
from tests.support.footage import ANIMAL, scene


@pytest.fixture
def old_clip(driver, tmp_path):
    driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    return Clip.objects.get()


@pytest.mark.parametrize(
    ("crop", "expected"),
    [
        (Box(0, 0, 1, 0.8), {("crop", Box(0, 0.2, 1, 0.8))}),
        (Box(0, 0, 1, 0.4), {("crop", Box(0, 0, 1, 0.4)), ("blur", Box(0, 0, 1, 0.4))}),
    ],
)
def test_a_mirrored_cameras_crop_still_hides_what_it_hid(old_clip, monkeypatch, crop, expected):
    masks.redraw(old_clip.camera, [], [("crop", crop)])
    monkeypatch.setattr(upgrade, "orientation_of", lambda path: Orientation(flipped=True, quarter_turns=0))
    for _ in range(2):
        Clip.objects.update(is_from_first_release=True)
        upgrade.check_some()
        assert {(kind, box) for kind, box in masks.drawn_on(old_clip.camera) if box.top < 0.5} == expected


def test_a_clip_whose_original_cannot_be_read_is_withheld(old_clip, monkeypatch):
    monkeypatch.setattr(upgrade, "orientation_of", Mock(side_effect=OSError(errno.EIO, "Input/output error")))
    Clip.objects.update(is_from_first_release=True)
    upgrade.check_some()
    assert not policy.publishable().exists()
    assert not Clip.objects.get().is_from_first_release
