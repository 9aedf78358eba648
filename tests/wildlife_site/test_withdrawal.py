"""What may no longer go out leaves the public folders at once, with no worker, and is not deleted."""

from pathlib import Path
from unittest.mock import Mock

import pytest
from celery import current_app
from django.urls import reverse

from clips.errors import Outage
from clips.models import Clip, Output, StageRun
from clips.publishing import policy, pulls, reconciler
from clips.storage import store
from highlights.models import Highlight
from species.exports import file_names
from species.models import Sighting
from streaming.compilation.files import has_its_video
from streaming.compilation.orders import Order
from streaming.compilation.queries import published_compilations
from streaming.compilation.service import make_compilation
from streaming.models import Compilation
from tests.support import fakes
from tests.support.console import act, body, refused
from tests.support.database import built_once
from tests.support.driver import run_jobs
from tests.support.footage import ANIMAL, APE, frames_of, scene
from wildlife_site.ops.disk import audit


@pytest.fixture
def fox(driver, tmp_path, small_outputs):
    """With a highlight, and in a compilation."""
    driver.tune(highlights=True)
    video = scene(tmp_path / "fox.mp4", 10, (ANIMAL, 0, 10))
    built_once(driver.area, lambda: driver.process(video))
    make_compilation(Order(60))
    return Clip.objects.get()


@pytest.fixture
def files(settings):
    def contents(folders):
        paths = (path for folder in folders for path in folder.rglob("*.*") if path.is_file())
        return {(path.name, path.read_bytes()) for path in paths}

    public = [settings.MEDIA_ROOT / "clips", settings.MEDIA_ROOT / "highlights", settings.COMPILATIONS_DIR]
    return lambda: (
        contents(public),
        contents(
            settings.MEDIA_ROOT / "private" / folder for folder in ("clips", "highlights", "compilations")
        ),
    )


def download(client, name, *arguments):
    response = client.get(reverse(name, args=arguments), {"download": ""})
    return response.status_code, response.get("Content-Disposition", "").partition("=")[2].strip('"')


def test_a_pull_and_its_undoing_move_every_file_and_change_none(fox, operator, files):
    published, private = files()
    assert (
        {"clip.mp4", "horizontal.mp4", str(Compilation.objects.get())} < dict(published).keys(),
        private,
    ) == (
        True,
        set(),
    )
    stem = file_names.of_clip(Clip.objects.get(pk=fox.pk))
    act(operator, "act_on_clips", do="pull", clip=fox.pk)
    assert (files(), list(audit.findings(hashes=True))) == ((set(), published), [])
    assert download(operator, "clip_media", fox.pk, "clip.mp4") == (200, f"{stem}-withheld.mp4")
    assert download(operator, "compilation_media", Compilation.objects.get().pk)[0] == 404

    act(operator, "act_on_clips", do="restore", matching="?state=", newest=fox.pk)
    assert (files(), StageRun.objects.unfinished().count()) == ((published, set()), 0)
    assert download(operator, "clip_media", fox.pk, "clip.mp4") == (200, f"{stem}.mp4")


def test_its_a_person_withdraws_at_once_and_the_compilation_can_be_made_again(fox, driver, operator, files):
    published, old = files()[0], Compilation.objects.get()
    act(operator, "edit_span", fox.pk, do="person", start=9, end=10)
    assert files() == (set(), published)
    assert download(operator, "clip_media", fox.pk, "clip.mp4")[0] == 404
    assert "clip.mp4" not in operator.get(reverse("clip", args=[fox.pk])).text
    assert "still being cut" in refused(operator, "remake_compilation", old.pk)

    driver.drain()
    videos = [content for name, content in published if name.endswith(".mp4")]
    assert not any(content in videos for _, content in files()[0])
    assert "Make it again" in operator.get(reverse("compilation", args=[old.pk])).text
    assert "is withheld" in operator.get(reverse("home")).text
    act(operator, "remake_compilation", old.pk)
    assert "already" in refused(operator, "remake_compilation", old.pk)
    run_jobs()

    new = published_compilations().get()
    assert (len(frames_of(new.output)), Path(old.output).exists(), has_its_video(old)) == (150, False, True)
    assert "is withheld" not in operator.get(reverse("home")).text
    act(operator, "delete_compilation", old.pk)
    assert files()[1] == set()


def test_a_new_blur_withdraws_a_cameras_files(fox, operator, files):
    published, _ = files()
    act(operator, "save_masks", fox.camera_id, before="[]", masks='[["blur", [0, 0, 0.5, 0.5]]]')
    assert (files(), download(operator, "clip_media", fox.pk, "clip.mp4")[0]) == ((set(), published), 404)


def test_a_held_clip_is_private_until_it_is_approved(driver, operator, files, tmp_path):
    clip_id = driver.process(scene(tmp_path / "a.mp4", 4, (APE, 0, 4)))["clip"]
    public, held = files()
    assert (public, body(operator.get(reverse("clip_media", args=[clip_id, "clip.mp4"])))) == (
        set(),
        dict(held)["clip.mp4"],
    )
    act(operator, "act_on_clips", do="approve", clip=clip_id)
    assert files() == (held, set())


def test_a_move_that_was_cut_short_is_finished_and_holds_up_no_other(fox, operator, files, monkeypatch):
    def set_public(key, is_public, real=store.set_public):
        if key.endswith("clip.srt"):
            raise PermissionError
        real(key, is_public)

    with monkeypatch.context() as failing:
        failing.setattr(store, "set_public", set_public)
        pulls.pull(fox.as_queryset())
    assert [name for name, _ in files()[0]] == ["clip.srt"]
    reconciler.catch_up()
    assert (files()[0], set(Output.objects.values_list("place", flat=True))) == (set(), {"private"})


def test_a_compilation_in_the_users_own_folder_is_left_there_and_not_served(fox, operator, tmp_path):
    made = make_compilation(Order(2, tmp_path / "mine.mp4", include_used=True))
    act(operator, "act_on_clips", do="pull", clip=fox.pk)
    assert (Path(made.output).exists(), download(operator, "compilation_media", made.pk)[0]) == (True, 404)
    assert "still there, as mine.mp4" in operator.get(reverse("compilation", args=[made.pk])).text
    assert "None of its clips" in refused(operator, "remake_compilation", made.pk)


def test_listing_a_species_as_never_aired_withdraws_its_highlights_and_compilations(
    fox, operator, area, files
):
    form = {"name": area.name, "time_zone": area.time_zone, "inbox": area.inbox, "never_aired": "Red Fox"}
    assert operator.post(reverse("admin:clips_area_change", args=[area.pk]), form).status_code == 302
    assert [name for name, _ in files()[0] if name.endswith(".mp4")] == ["clip.mp4"]
    assert "never aired" in refused(operator, "edit_span", fox.pk, do="highlight", start=0, end=3)
    assert "never aired" in refused(
        operator, "order_compilation", duration="2s", source="all", include_used="on"
    )


def test_a_clip_that_may_be_a_never_aired_species_waits_for_its_name(
    driver, operator, area, tmp_path, small_outputs, monkeypatch
):
    area.never_aired = "Tyto furcata"
    driver.tune(highlights=True, highlight_species="Bird")
    fakes.see_only(monkeypatch, {"Bird": 1.0})
    report = driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    clip = Clip.objects.get()
    assert (report["status"], report["highlights"], clip.events.count()) == ("ready", [], 1)
    assert "never airs" in operator.get(reverse("clip", args=[clip.pk])).text

    act(operator, "judge_sightings", do="rename", name="Blue Jay", sighting=Sighting.objects.get().pk)
    driver.drain()
    assert Path(driver.report(clip.pk)["highlights"][0], "horizontal.mp4").exists()
    act(operator, "judge_sightings", do="rename", name="Barn Owl", sighting=Sighting.objects.get().pk)
    assert not Path(store.address(Highlight.objects.get().folder)).exists()


def test_a_file_that_is_withdrawn_while_it_is_read_is_an_outage_and_no_fault(driver, tmp_path):
    key = policy.published_key(
        driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))["clip"], "clip.mp4"
    )

    def read():
        with store.local_copy(key) as path:
            pulls.pull(Clip.objects.all())
            path.read_bytes()

    with pytest.raises(Outage, match="withdrawn"):
        read()


def test_a_redis_that_is_away_does_not_hold_up_a_withdrawal(area, monkeypatch, tmp_path):
    monkeypatch.setitem(current_app.conf, "broker_write_url", f"redis+socket://{tmp_path}/nothing.sock")
    monkeypatch.setattr("kombu.utils.functional.sleep", waits := Mock())
    reconciler.wake_channel()
    waits.assert_not_called()
