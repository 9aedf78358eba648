from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from django.utils import timezone
from PIL import Image

from clips.corrections import masks
from clips.editing.boxes import Box
from clips.editing.photo_times import MOST_IN_A_BURST
from clips.models import Clip, Event, Mask, Photo
from clips.publishing import pulls
from species.models import Sighting
from streaming.programme.running_order import for_the_channel
from tests.support import fakes
from tests.support.console import catch_up
from tests.support.footage import ANIMAL, frames_of, mask, patch, scene, shows, sound_of, texture, write_video
from tests.support.photos import painted, pixels_of, published, reports, write_photo
from wildlife_site.ops.disk import audit, retention
from wildlife_site.ops.models import RetentionRule
from wildlife_site.ops.monitoring import totals


def test_a_burst_is_one_clip_with_its_photos_and_a_video(driver, take):
    take("1.jpg", 0, ANIMAL), take("2.png", 1), take("3.heic", 9, ANIMAL, seed=1)
    driver.drain()
    first, empty, last = reports().values()
    assert [
        (report["clip"], report["status"], report["recorded_at"][11:19]) for report in (first, empty, last)
    ] == [
        (first["clip"], "ready", "12:00:00"),
        (first["clip"], "discarded", "12:00:01"),
        (first["clip"], "ready", "12:00:09"),
    ]
    (picture,) = first["pictures"]
    assert (dict(Image.open(picture).getexif()), b"SERIAL" in Path(picture).read_bytes()) == ({}, False)
    assert np.abs(pixels_of(picture).astype(int) - painted(ANIMAL)).mean() < 4

    frames = frames_of(first["video"])
    areas = [mask(frame, ANIMAL).sum() for frame in frames]
    assert (len(frames), shows(frames, ANIMAL).all(), 1.1 < areas[80] / areas[0] < 1.5) == (180, True, True)
    assert sound_of(first["video"]).std() > 1e-4
    assert "Fox" in Path(first["srt"]).read_text()
    assert list(audit.findings(hashes=True)) == []


def test_which_photos_are_one_burst(take):
    clips = [take("2.jpg", 5), take("1.jpg", 0), take("3.jpg", 20), take("4.jpg", 36)]
    clips += [take("5.jpg", 6, camera="Other"), take("6.jpg", 7, size=(96, 160))]
    assert [[clip.pk for clip in clips].index(clip.pk) for clip in clips] == [0, 0, 0, 3, 4, 5]
    burst = Clip.objects.get(pk=clips[0].pk)
    assert (burst.name, f"{burst.local_time:%X}", burst.photos.taken_s) == ("1.jpg", "12:00:00", (0, 5, 20))


def test_a_burst_has_a_limit(take):
    clips = [take(f"{number}.jpg", 0) for number in range(MOST_IN_A_BURST + 2)]
    assert [len(clip.photos) for clip in Clip.objects.all()] == [2, MOST_IN_A_BURST]
    assert clips[-1] == clips[-2]


def test_an_earlier_photo_that_arrives_later_takes_its_place(driver, take):
    take("2.jpg", 5, ANIMAL)
    driver.drain()
    take("1.jpg", 0, ANIMAL, seed=1)
    assert published() == []
    driver.drain()
    for name, seed in (("1.jpg", 1), ("2.jpg", 0)):
        assert (
            np.abs(pixels_of(*reports()[name]["pictures"]).astype(int) - painted(ANIMAL, seed=seed)).mean()
            < 4
        )
    assert (Clip.objects.count(), Sighting.objects.current().count()) == (1, 1)


def test_masks_hold_in_the_photo_and_in_the_video(driver, area, tmp_path):
    image = patch(patch(painted(ANIMAL), (255, 0, 255), 0.5, 0.1, 0.06), (0, 255, 255), 0.1, 0.9, 0.1)
    drawn = [(Mask.Kind.BLUR, Box(0.4, 0, 1, 0.8)), (Mask.Kind.CROP, Box(0, 0, 1, 0.85))]
    masks.redraw(area.camera(), [], drawn)
    report = driver.process(write_photo(tmp_path / "a.png", image, 0))
    picture = pixels_of(*report["pictures"])
    assert picture.shape == (80, 160, 3)
    for frames in ([picture], frames_of(report["video"])):
        assert not any(
            mask(frame, colour).any() for frame in frames for colour in ((255, 0, 255), (0, 255, 255))
        )


def test_a_small_animal_is_found_in_a_large_photo(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(fakes.Detector, "input_size", lambda self, size: (160, 96))
    driver.tune(max_width=320)
    report = driver.process(
        write_photo(tmp_path / "a.png", patch(texture((1600, 960)), ANIMAL, 0.6, 0.5, 0.035), 0)
    )
    assert [sighting["name"] for sighting in report["sightings"]] == ["Fox"]


@pytest.mark.parametrize("video_first", [False, True])
def test_a_photo_and_the_video_that_it_triggered_are_one_visit(driver, take, tmp_path, video_first):
    steps = [
        lambda: take("IMG_1.jpg", 0, ANIMAL),
        lambda: driver.take(scene(tmp_path / "20260601_120002.mp4", 4, (ANIMAL, 0, 4))),
    ]
    clips = []
    for step in steps[:: -1 if video_first else 1]:
        clips.append(step())
        driver.drain()
    assert (Event.objects.count(), totals.count(published_only=False).species[0].seen) == (1, 1)
    pulls.pull(clips[0].as_queryset())
    assert list(Event.objects.order_by("pk").values_list("clip", "change")) in (
        [(clips[0].pk, "new"), (clips[0].pk, "pulled"), (clips[1].pk, "new")],
        [(clips[0].pk, "new"), (clips[1].pk, "new"), (clips[0].pk, "pulled")],
    )


def test_an_area_can_keep_its_photos_off_the_channel(driver, area, take):
    clip = take("1.jpg", 0, ANIMAL)
    catch_up(driver)
    assert list(for_the_channel()) == [clip]
    area.airs_photos = False
    area.save()
    assert (list(for_the_channel()), published()) == ([], ["1.jpg"])


@pytest.mark.parametrize("suffix", [".mp4", ".avi"])
def test_a_time_lapse_is_photos(driver, tmp_path, suffix):
    frames = [
        painted(*colours, seed=seed) for seed, colours in enumerate([[], [ANIMAL], [fakes.PERSON], [ANIMAL]])
    ]
    report = driver.process(write_video(tmp_path / f"20260601_120000{suffix}", frames, "1/30"))
    assert (report["status"], report["kept"], report["damage"]) == ("ready", [[3, 6], [9, 12]], None)
    for path, frame in zip(report["pictures"], frames[1::2], strict=True):
        assert np.abs(pixels_of(path).astype(int) - frame).mean() < 6
    assert f"{Sighting.objects.first().started_at:%X}" == "12:00:30"


def test_a_tiny_file_that_claims_hours_costs_next_to_nothing(driver, tmp_path):
    report = driver.process(write_video(tmp_path / "a.mkv", [painted(ANIMAL)] * 468, "1/30"))
    assert (len(report["pictures"]), len(frames_of(report["video"])), report["detector_calls"] < 10) == (
        1,
        10,
        True,
    )


def test_a_photo_that_joins_an_old_burst_is_not_deleted_for_the_bursts_age(driver, take):
    take("1.jpg", 0)
    driver.drain()
    Clip.objects.update(arrived_at=timezone.now() - timedelta(days=40))
    RetentionRule.objects.create(kind="discarded", days=30)
    take("2.jpg", 2)
    driver.drain()
    retention.apply_rules()
    assert list(Photo.objects.values_list("is_deleted", flat=True)) == [False, False]
