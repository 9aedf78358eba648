import errno
from importlib import import_module
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from django.apps import apps
from django.db import connection

from clips.corrections import masks
from clips.editing.boxes import Box
from clips.editing.findings import WitnessScores
from clips.media.orientation import Orientation
from clips.models import Clip, Evidence
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.publishing import policy
from clips.storage import store
from clips.upgrade import first_release, published_video
from tests.support import fakes
from tests.support.console import catch_up
from tests.support.footage import ANIMAL, APE, SLEEVE, frames_of, scene, shows


@pytest.fixture
def old_clip(clip):
    return clip


@pytest.mark.parametrize(
    ("crop", "expected"),
    [
        (Box(0, 0, 1, 0.8), {("crop", Box(0, 0.2, 1, 0.8))}),
        (Box(0, 0, 1, 0.4), {("crop", Box(0, 0, 1, 0.4)), ("blur", Box(0, 0, 1, 0.4))}),
    ],
)
def test_a_mirrored_cameras_crop_still_hides_what_it_hid(old_clip, monkeypatch, crop, expected):
    masks.redraw(old_clip.camera, [], [("crop", crop)])
    monkeypatch.setattr(
        first_release, "orientation_of", lambda path: Orientation(flipped=True, quarter_turns=0)
    )
    for _ in range(2):
        Clip.objects.update(is_from_first_release=True)
        first_release.check_some()
        assert {(kind, box) for kind, box in masks.drawn_on(old_clip.camera) if box.top < 0.5} == expected


def test_a_clip_whose_original_cannot_be_read_is_withheld(old_clip, monkeypatch):
    monkeypatch.setattr(
        first_release, "orientation_of", Mock(side_effect=OSError(errno.EIO, "Input/output error"))
    )
    Clip.objects.update(is_from_first_release=True)
    first_release.check_some()
    assert not policy.publishable().exists()
    assert not Clip.objects.get().is_from_first_release


@pytest.fixture
def published_by_the_release(driver, tmp_path, monkeypatch):
    """Clips that had no second witness. The first shows a sleeve."""
    with monkeypatch.context() as release:
        release.setattr(fakes.Witness, "look_at", lambda *_: [WitnessScores(0, 0, 1)])
        for camera, sleeve in {"one": [(SLEEVE, 9, 10)], "two": []}.items():
            driver.process(scene(tmp_path / f"{camera}.mp4", 10, (ANIMAL, 0, 10), *sleeve), camera)
    for row in Evidence.objects.filter(kind="Scan"):
        del row.data["has_witness"]
        row.save()
    Clip.objects.update(is_from_first_release=True)
    return list(Clip.objects.order_by("pk"))


def test_published_clips_air_until_the_witness_has_seen_them(driver, published_by_the_release):
    first_release.check_some()
    assert policy.publishable().count() == 2
    catch_up(driver)
    reports = [driver.report(clip.pk) for clip in published_by_the_release]
    assert [(report["status"], report["kept"]) for report in reports] == [
        ("ready", [[0, 5]]),
        ("ready", [[0, 10]]),
    ]
    assert not shows(frames_of(reports[0]["video"]), SLEEVE).any()


@pytest.mark.parametrize("slice_s", [60, 0.001])
def test_with_no_original_the_published_video_is_checked(published_by_the_release, settings, slice_s):
    for clip in published_by_the_release:
        store.delete(clip.original_key)
    first_release.check_some()
    assert policy.publishable().count() == 2
    settings.SLICE_S = slice_s
    for _ in range(50):
        published_video.check_some()
    with_sleeve, without = Clip.objects.order_by("pk")
    assert (list(policy.publishable()), published_video.waiting().exists()) == ([without], False)
    assert (bool(with_sleeve.pulled_at), "a person may show 9 s into" in with_sleeve.reason) == (True, True)
    assert store.exists(with_sleeve.outputs.get(kind="clip.mp4").key)


def test_newer_rules_for_sound_do_not_unpublish_a_clip_with_no_original(old_clip, driver, monkeypatch):
    store.delete(old_clip.original_key)
    monkeypatch.setattr("clips.editing.plan.Replacer.soundtrack", lambda *_: [])
    dispatch.start(old_clip, [Stage.PLAN])
    driver.drain()
    assert list(policy.publishable()) == [old_clip]


def test_a_clip_that_was_past_its_plan_at_the_upgrade_is_still_held(driver, tmp_path):
    clip = driver.take(scene(tmp_path / "ape.mp4", 4, (APE, 0, 4)))
    driver.drain(skip=["captions"])
    Clip.objects.update(held_reason="", doubted_json=[])
    opinion, seen = (Evidence.objects.get(kind=kind) for kind in ("SecondOpinion", "Seen"))
    seen.data["unexpected_apes"] = opinion.data.pop("unexpected_apes")
    opinion.save()
    seen.save()

    migration, editor = (
        import_module("clips.migrations.0023_holds_in_the_plan"),
        SimpleNamespace(connection=connection),
    )
    migration.give_the_apes_to_the_plan(apps, editor)
    migration.plan_again_where_a_hold_is_undecided(apps, editor)
    driver.drain()
    assert (driver.report(clip.pk)["held"], policy.publishable().exists()) == (True, False)
