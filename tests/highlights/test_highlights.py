import json
from pathlib import Path

import numpy as np
import pytest
from django.urls import reverse

from clips.corrections import areas
from clips.editing.spans import Span
from clips.models import Clip
from clips.models.stages import Stage
from clips.pipeline import dispatch
from highlights import by_hand, files, weekly
from highlights.models import FILES, Highlight
from highlights.queries import published_highlights
from species.models import Sighting
from streaming.compilation import film
from streaming.compilation.orders import Order
from streaming.compilation.queries import withheld_compilations
from streaming.compilation.service import make_compilation
from tests.support import fakes
from tests.support.console import act, refused
from tests.support.footage import (
    ANIMAL,
    BIRD_HZ,
    PERSON,
    VOICE_HZ,
    ffprobe,
    frames_of,
    noise_with,
    patch,
    scene,
    shows,
    sound_of,
    texture,
    tone_times,
    write_video,
)


@pytest.fixture(autouse=True)
def _small_highlights(driver, monkeypatch):
    driver.tune(highlights=True)
    monkeypatch.setattr(files, "WIDE", (320, 180))
    monkeypatch.setattr(files, "TALL", (108, 192))


def visit(tmp_path, day, **how):
    return scene(tmp_path / f"202606{day:02d}_233000.mp4", 3, (ANIMAL, 0, 3), seed=day, **how)


def days_with_highlights(settings):
    on_disk = sorted(
        int(path.parts[-3][-2:]) for path in settings.MEDIA_ROOT.glob("highlights/*/*/horizontal.mp4")
    )
    assert on_disk == sorted(highlight.clip.local_time.day for highlight in published_highlights())
    return on_disk


def test_a_highlights_folder(driver, tmp_path):
    driver.tune(keep_before_s=20, keep_after_s=20)
    background = texture((160, 90))

    def frame(at_s):
        image = (
            patch(background.copy(), ANIMAL, 0.05 + (at_s - 8) / 5, 0.3)
            if 8 <= at_s < 12
            else background.copy()
        )
        return patch(image, PERSON, 0.5, 0.1) if at_s >= 22 else image

    sound = noise_with(24, (VOICE_HZ, 4, 5), (BIRD_HZ, 10, 10.5))
    report = driver.process(
        write_video(tmp_path / "20260601_233000.mp4", map(frame, np.arange(240) / 10), sound=sound)
    )
    (folder,) = map(Path, report["highlights"])
    assert (folder.parent.name, folder.name.startswith("fox_20260601_233000-")) == ("2026-06-01", True)
    assert sorted(path.name for path in folder.iterdir()) == sorted(FILES)

    facts = json.loads((folder / "metadata.json").read_text())
    assert (facts["species"], facts["reasons"], facts["title"]) == (
        "Fox",
        ["new_species"],
        "A new visitor: Fox",
    )
    assert (facts["source_start_s"], facts["source_end_s"], facts["recorded_at"]) == (
        3,
        18,
        "2026-06-01T23:30:03-05:00",
    )
    assert shows(frames_of(folder / "thumb.jpg"), ANIMAL).all()
    for name in ("horizontal.mp4", "vertical.mp4"):
        frames, heard = frames_of(folder / name), sound_of(folder / name)
        assert len(frames) == 450
        assert np.flatnonzero(shows(frames, ANIMAL)).tolist() == list(range(150, 270))
        assert not shows(frames, PERSON).any()
        assert tone_times(heard, VOICE_HZ) == []
        assert tone_times(heard, BIRD_HZ)[0] == pytest.approx(7, abs=0.021)


def test_full_sizes_and_the_switch_for_the_vertical_version(driver, tmp_path, monkeypatch):
    monkeypatch.undo()
    driver.tune(highlights=False)
    clip_id = driver.process(visit(tmp_path, 1))["clip"]
    by_hand.pick(Clip.objects.get(), Span(0, 1))
    driver.drain()
    folder = Path(driver.report(clip_id)["highlights"][0])
    sizes = [
        [ffprobe(folder / name)["streams"][0][side] for side in ("width", "height")] for name in FILES[:2]
    ]
    assert sizes == [[1920, 1080], [1080, 1920]]
    driver.tune(vertical_highlights=False)
    dispatch.retrigger(Clip.objects.get(), Stage.HIGHLIGHTS)
    driver.drain()
    assert [(folder / name).exists() for name in FILES] == [True, False, True, True]


@pytest.mark.long
@pytest.mark.parametrize("days", [(1, 10, 26), (10, 26, 1), (26, 10, 1), (20, 10, 1)])
def test_any_order_of_import_gives_the_same_highlights(driver, tmp_path, settings, days):
    for day in days:
        driver.process(visit(tmp_path, day))
    assert days_with_highlights(settings) == ([1, 26] if 26 in days else [1])


def test_reruns_make_no_doubles_and_a_withdrawn_sighting_passes_its_place_on(driver, tmp_path, settings):
    for day in (1, 2):
        driver.take(visit(tmp_path, day))
    driver.drain()
    before = Highlight.objects.get()
    dispatch.retrigger(before.clip, Stage.GATE)
    driver.drain()
    assert (Highlight.objects.get().pk, days_with_highlights(settings)) == (before.pk, [1])

    driver.tune(min_kept_s=10)
    dispatch.retrigger(before.clip, Stage.PLAN)
    driver.drain()
    assert days_with_highlights(settings) == [2]


def test_vague_names_and_heard_birds_make_none_unless_allowlisted(driver, tmp_path, settings, monkeypatch):
    fakes.see_only(monkeypatch, {"Bird": 1.0})
    driver.tune(highlight_species="european robin")
    driver.process(visit(tmp_path, 1, sound=noise_with(3, (BIRD_HZ, 0, 3))))
    assert days_with_highlights(settings) == []

    fakes.see_only(monkeypatch, {"European Robin": 1.0})
    driver.tune(highlight_species="ERITHACUS RUBECULA")
    for day in (2, 3):
        driver.process(visit(tmp_path, day))
    assert [highlight.reasons for highlight in Highlight.objects.order_by("clip_id")] == [
        ["allowlist", "new_species"],
        ["allowlist"],
    ]


def test_an_operator_confirms_a_weak_first_sighting_and_picks_one_by_hand(
    driver, area, tmp_path, admin_client, monkeypatch
):
    fakes.see_only(monkeypatch, {"Cougar": 0.6})
    area.latitude, area.longitude = 30, -97
    areas.save(area)
    clip_id = driver.process(visit(tmp_path, 1))["clip"]
    assert not Highlight.objects.exists()

    act(admin_client, "judge_sightings", do="confirm", sighting=Sighting.objects.get().pk)
    assert "keeps 0.0 to 3.0 s" in refused(
        admin_client, "edit_span", clip_id, do="highlight", start=2.5, end=9
    )
    act(admin_client, "edit_span", clip_id, do="highlight", start=1, end=9)
    dispatch.retrigger(Clip.objects.get(), Stage.SIGHT)
    driver.drain()
    assert [(highlight.reasons, highlight.source_start_s) for highlight in published_highlights()] == [
        (["new_species"], 0),
        (["by_hand"], 1),
    ]


def test_a_pull_takes_back_highlights_and_withholds_compilations(
    driver, tmp_path, settings, admin_client, monkeypatch
):
    monkeypatch.setattr(film, "SIZE", (320, 180))
    driver.process(visit(tmp_path, 1))
    make_compilation(Order(60))
    url = reverse("highlight_media", args=[Highlight.objects.get().pk, "horizontal.mp4"])
    assert (admin_client.get(url).status_code, withheld_compilations().count()) == (200, 0)

    act(admin_client, "act_on_clips", do="pull", clip=Clip.objects.get().pk)
    assert (admin_client.get(url).status_code, days_with_highlights(settings)) == (404, [])
    assert "Withheld" in admin_client.get(reverse("compilations")).text
    driver.tune(highlights=False)  # which only stops new ones
    act(admin_client, "act_on_clips", do="restore", clip=Clip.objects.get().pk)
    driver.drain()
    assert (days_with_highlights(settings), withheld_compilations().count()) == ([1], 0)


@pytest.mark.slow
def test_an_edit_is_rendered_and_outlasts_a_re_run(driver, operator, tmp_path):
    (folder,) = driver.process(scene(tmp_path / "20260601_233000.mp4", 6, (ANIMAL, 0, 6)))["highlights"]
    row, before = Highlight.objects.get(), frames_of(Path(folder, "horizontal.mp4"), (320, 180))
    assert "within its clip" in refused(operator, "edit_highlight", row.pk, start=5.5, end=9)
    act(operator, "edit_highlight", row.pk, title="<Supper>", description=row.description, start=1, end=4)
    driver.drain()
    dispatch.start(row.clip, [Stage.SIGHT, Stage.HIGHLIGHTS])
    driver.drain()
    about = json.loads(Path(folder, "metadata.json").read_text())
    assert (about["title"], about["duration_s"], about["description"]) == ("<Supper>", 3, row.description)
    after = frames_of(Path(folder, "horizontal.mp4"), (320, 180)).astype(int)
    assert len(after) == 90
    assert np.abs(after[0] - before[30]).max() > 100 < np.abs(after[0] - after[75]).max()  # the title
    assert "&lt;Supper&gt;" in operator.get(reverse("highlight", args=[row.pk])).text


def test_the_weeks_best_moments_are_offered_until_they_are_taken(driver, operator, tmp_path):
    driver.tune(highlights=False)
    for day in (1, 20, 21):
        driver.process(visit(tmp_path, day))
    offers = operator.get(reverse("library"), {"state": "highlights"}).context["offers"]
    assert sorted(offer.sighting.clip.local_time.day for offer in offers) == [20, 21]
    sighting, (start, end) = offers[0]
    act(operator, "edit_span", sighting.clip_id, do="highlight", start=start, end=end)
    assert weekly.offers() == offers[1:]
