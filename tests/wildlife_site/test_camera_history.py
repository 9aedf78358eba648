from datetime import timedelta
from pathlib import PurePath

import pytest
from django.urls import reverse
from django.utils import timezone

from clips.corrections import cameras
from clips.editing.boxes import Box
from clips.models import Area, Camera, Clip, Feed, Mask, StageRun
from clips.pipeline import reruns
from clips.sources.camera_folders import camera_for
from species.taxonomy import expected_birds, lists
from tests.support import fakes
from tests.support.console import act, catch_up, hidden_fields, refused
from tests.support.footage import ANIMAL, PERSON, scene
from tests.support.records import sighted

WINDOW = Box(0.1, 0.1, 0.3, 0.3)


def test_a_renamed_camera_still_takes_the_files_from_its_old_folder(area, operator):
    camera, _ = area.camera("cam1"), area.camera("Pond")
    assert "merge them" in refused(operator, "save_camera", camera.pk, name="Pond")
    assert "or neither" in refused(operator, "save_camera", camera.pk, name="Gate", latitude=1)
    act(operator, "save_camera", camera.pk, name="Gate", notes="By the oak")
    assert [camera_for(PurePath(folder, "a.mp4"), area) for folder in ("cam1", "Gate")] == [camera] * 2
    act(operator, "forget_former_name", camera.former_names.get().pk)
    assert camera_for(PurePath("cam1/a.mp4"), area) != camera


@pytest.mark.parametrize("typed", ["bäck garden", "BÄCK_GARDEN", "Ba\u0308ck - Garden", "old-name"])
def test_another_spelling_means_the_same_camera(area, typed):
    area.camera("Pond")
    (camera := area.camera("Bäck garden")).former_names.create(name="Old name")
    assert area.camera(typed) == camera


def test_a_change_of_capitals_leaves_no_former_name(area):
    cameras.rename(camera := area.camera("lake"), "Lake")
    assert (area.camera("lake"), list(camera.former_names.all())) == (camera, [])


def test_cameras_that_already_differ_only_in_capitals_stay_apart(area):
    both = [area.cameras.create(name=name) for name in ("Pond", "pond")]
    assert [area.camera(item.name) for item in both] == both
    assert area.camera("Pond 2") not in both


def test_the_channel_gets_a_renamed_cameras_new_name_even_with_no_original(driver, operator, tmp_path):
    driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)), "cam1")
    act(operator, "save_camera", Clip.objects.get().camera_id, name="Gate")
    Clip.objects.update(original_deleted_at=timezone.now())
    reruns.start_some()
    assert [row.stage for row in StageRun.objects.unfinished()] == ["broadcast"]


def test_periods_are_suggested_accepted_corrected_and_removed(area, operator):
    def history():
        return operator.get(reverse("camera", args=[camera.pk])).context["history"]

    camera = area.camera("Gate")
    for when in ("2026-06-01 10:00", "2026-06-10 10:00"):
        sighted(camera, when)
    assert [f"{period:%d %H}" for period in history()["suggested"][0]] == ["01 00", "11 00"]
    assert [visitor.seen for visitor in history()["report"].visitors] == [2]
    days = {"kind": "out", "start_day": "2026-06-01", "start_time": "00:00", "end_day": "2026-06-11"}
    for _ in range(2):
        act(operator, "save_period", camera.pk, **days)
    period = camera.periods.get()
    assert (history()["suggested"], history()["effort"].days) == ([], 10.5)
    assert "end after" in refused(operator, "save_period", camera.pk, **days | {"end_day": "2026-05-01"})
    act(operator, "save_period", camera.pk, period=period.pk, **days | {"end_day": "2026-06-21"})
    assert history()["effort"].days == 20.5
    act(operator, "save_period", camera.pk, period=period.pk, remove=1, **days)
    assert history()["effort"].inferred_days == 10


def test_a_merged_camera_brings_its_blur_and_its_clips_now_adjoin(driver, area, operator, tmp_path):
    driver.process(scene(tmp_path / "20260601_100000.mp4", 4, (PERSON, 0, 4)), camera="Gate")
    driver.process(scene(tmp_path / "20260601_100004.mp4", 10, (ANIMAL, 0, 10)), camera="gate 2")
    gate, twin = area.camera("Gate"), area.camera("gate 2")
    twin.masks.create(kind=Mask.Kind.BLUR, **WINDOW._asdict())
    Feed.objects.create(camera=twin)
    elsewhere = Area.objects.create(name="Wood").camera()
    assert "same area" in refused(operator, "merge_camera", twin.pk, into=elsewhere.pk)
    Camera.objects.filter(pk=twin.pk).update(clock_offset=timedelta(hours=5))
    assert "different amounts" in refused(operator, "merge_camera", twin.pk, into=gate.pk)
    Camera.objects.update(clock_offset=timedelta())
    assert twin.clips.get().edit_list.kept[0].start == 0

    act(operator, "merge_camera", twin.pk, into=gate.pk)
    catch_up(driver)
    fox = Clip.objects.get(name="20260601_100004.mp4")
    assert (fox.camera, fox.edit_list.blurred, fox.edit_list.kept[0].start >= 3.9) == (gate, (WINDOW,), True)
    assert (area.camera("gate 2"), Feed.objects.get().camera, Camera.objects.count()) == (gate, gate, 2)


def test_an_area_elsewhere_has_its_continent_s_mammals_and_is_offered_its_birds(area, operator):
    def page():
        return operator.get(reverse("area_species", args=[area.pk]))

    def names():
        return {species.name for species in lists.checklist_for(Area.objects.get()).species}

    Area.objects.update(latitude=5, longitude=117)
    assert ({"Leopard Cat", "Coyote", "Chimpanzee"} & names(), page().context["is_waiting"]) == (
        {"Leopard Cat"},
        True,
    )
    expected_birds.work_out()
    assert [offer.name for offer in page().context["offered"]] == [fakes.ROBIN.name]

    asked = {"ticked": "Erithacus rubecula\r\nPanthera tigris", "version": hidden_fields(page())["version"]}
    assert "Line 1" in refused(operator, "save_area_species", area.pk, added="Tigre", **asked)
    act(operator, "save_area_species", area.pk, added="quokka;Setonix brachyurus", **asked)
    assert names() == {"European Robin", "Tiger", "quokka"}
    assert "Reload" in refused(operator, "save_area_species", area.pk, **asked)
    act(operator, "save_area_species", area.pk, reset=1, version=hidden_fields(page())["version"])
    Area.objects.update(latitude=-33, longitude=151)
    assert ("Koala" in names(), list(expected_birds.outdated())) == (True, [area])


def test_every_known_species_survives_being_written_to_a_list():
    taxa = {item for found in lists._index().values() for item in found}
    assert [species for species in taxa if lists.parse(species.as_line()) != [species]] == []
