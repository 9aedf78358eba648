"""Pausing, status, warnings, totals, the library, compilations and the fresh start."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from clips.corrections import discards
from clips.errors import Outage
from clips.models import Area, Clip, Decision, Job, Pause, Rerun, SiteTuning, StageRun
from clips.models.stages import Stage
from clips.pipeline import attempts
from clips.publishing import policy
from clips.sources.inbox import InboxWatcher
from clips.storage.scratch import scratch_folder
from species.models import Sighting, Species
from streaming.compilation import film, jobs
from streaming.compilation.orders import Order
from streaming.compilation.service import make_compilation
from streaming.models import Compilation
from tests.support import archive
from tests.support.console import act, body, catch_up, refused
from tests.support.driver import run_jobs
from tests.support.footage import (
    ANIMAL,
    BIRD_HZ,
    PERSON,
    ffprobe,
    frames_of,
    noise_with,
    scene,
    shows,
    stored_path,
)
from wildlife_site.ops import pauses
from wildlife_site.ops.models import CachedTotals
from wildlife_site.ops.monitoring import backlog, machine, totals


@pytest.fixture
def fox(driver, tmp_path):
    def process(name="a.mp4", seed=0, camera=""):
        return Clip.objects.get(
            pk=driver.process(scene(tmp_path / name, 4, (ANIMAL, 0, 4), seed=seed), camera)["clip"]
        )

    return process


def depths():
    return {stage.stage: stage.waiting for stage in backlog.measure().stages if stage.waiting}


def test_a_paused_stage_holds_its_work_and_then_drains(driver, operator, fox):
    fox("first.mp4", seed=9)
    act(operator, "pause", what="sight", paused="1")
    clips = [fox(seed=seed) for seed in range(2)]
    survey = backlog.measure()
    assert (depths(), survey.areas, survey.left_s > 0) == ({Stage.SIGHT: 2}, [(driver.area, 2)], True)
    assert "Paused: Naming by sight." in operator.get(reverse("library")).text

    act(operator, "pause", what="sight")
    assert not StageRun.objects.startable().exclude(sent_at=None).exists()  # so `recovery` sends them
    driver.drain()
    assert (depths(), [driver.report(clip.pk)["status"] for clip in clips]) == ({}, ["ready", "ready"])


def test_a_paused_inbox_is_left_alone(area, operator):
    path = scene(area.inbox_path / "a.mp4", 1)
    watcher = InboxWatcher(area.pk, clock=iter(range(0, 1000, 10)).__next__)
    act(operator, "pause", what=f"inbox-{area.pk}", paused="1")
    watcher.look()
    assert path.exists()
    act(operator, "pause", what=f"inbox-{area.pk}")
    watcher.look()
    assert (path.exists(), Clip.objects.count()) == (False, 1)


def test_a_failure_is_listed_with_its_cause_until_it_is_retried(driver, operator, tmp_path):
    (tmp_path / "a.mp4").write_text("not a video")
    clip_id = driver.process(tmp_path / "a.mp4")["clip"]
    assert "Reading the file: This is not a video" in operator.get(reverse("status")).text
    assert operator.get(reverse("clip", args=[clip_id])).status_code == 200
    act(operator, "act_on_clips", do="rerun", stage="intake", clip=clip_id)
    assert "Nothing has failed" in operator.get(reverse("status")).text
    assert StageRun.objects.startable().get().priority == 0


def test_the_header_shows_a_gpu_where_there_is_one(area, monkeypatch):
    monkeypatch.setattr(machine, "_first_card", lambda: "a card")
    monkeypatch.setattr(machine.pynvml, "nvmlDeviceGetUtilizationRates", lambda card: SimpleNamespace(gpu=40))
    monkeypatch.setattr(
        machine.pynvml, "nvmlDeviceGetMemoryInfo", lambda card: SimpleNamespace(used=2**31, total=2**33)
    )
    shown = {gauge.name: gauge.text for gauge in machine.gauges()}
    assert (list(shown), shown["GPU"], shown["VRAM"]) == (
        ["CPU", "Memory", "GPU", "VRAM", "Disk"],
        "40%",
        "2.0 of 8 GB",
    )


def test_an_empty_install_shows_the_next_step(area, operator):
    def next_step():
        return operator.get(reverse("home")).context["next_step"].title

    Area.objects.update(name="Home")
    assert next_step() == "Name your area"
    Area.objects.update(name="Creek")
    assert next_step() == "Set its place"
    Area.objects.update(latitude=1, longitude=1)
    assert next_step() == "Add footage"


def test_totals(driver, tmp_path, monkeypatch):
    sound = noise_with(12, (BIRD_HZ, 0, 2))
    driver.process(
        scene(tmp_path / "20260601_233000.mp4", 12, (ANIMAL, 0, 12), (PERSON, 10, 12), sound=sound)
    )
    driver.process(scene(tmp_path / "20260530_050000.mp4", 12, sound=sound))
    counted, published = (totals.current(published_only=only) for only in (False, True))
    assert (counted.videos, counted.seconds) == (
        2,
        {"kept": 6, "animal": 12, "people": 2, "shaky": 0, "ready": 6},
    )
    assert [(species.name, species.seen, species.heard) for species in counted.species] == [
        ("European Robin", 0, 2),
        ("Fox", 1, 0),
    ]
    assert (published.videos, [species.heard for species in published.species]) == (1, [1, 0])

    monkeypatch.setattr(totals, "COUNTED_ON_THE_SPOT", 1)
    totals.recount_if_stale()
    assert (CachedTotals.objects.count(), totals.current(published_only=False)) == (2, counted)


def test_the_librarys_filters(driver, operator, fox, tmp_path, monkeypatch):
    aired, used, ready = (fox(f"2026060{day}_235900.mp4", day, f"Camera {day}") for day in (1, 2, 3))
    Clip.objects.filter(pk=aired.pk).update(aired_at=timezone.now())
    Clip.objects.filter(pk=used.pk).update(used_at=timezone.now())
    empty = Clip.objects.get(pk=driver.process(scene(tmp_path / "empty.mp4", 4))["clip"])
    waiting = driver.take(scene(tmp_path / "b.mp4", 1))

    def shown(**query):
        return operator.get(reverse("library"), query).context["rows"]

    assert shown() == [waiting, empty, ready, used, aired]
    assert [
        shown(state=state) for state in ("ready", "aired", "used", "discarded", "in-flight", "failed")
    ] == [*([ready, used], [aired], [used], [empty], [waiting], [])]
    assert shown(since="2026-06-02", until="2026-06-02") == shown(camera=used.camera_id) == [used]
    assert shown(until="2026-06-03", before=ready.pk) == [used, aired]
    assert shown(species=Species.objects.get().pk, before=ready.pk) == [used, aired]
    assert (
        shown(area=Area.objects.create(name="Other").pk)
        == shown(since="last week")
        == shown(before="9" * 30)
        == []
    )

    act(
        operator,
        "act_on_clips",
        do="rerun",
        stage="plan",
        newest=waiting.pk,
        matching=f"?state=ready&species={Species.objects.get().pk}",
    )
    assert {rerun.clip for rerun in Rerun.objects.all()} == {ready, used}


@pytest.mark.long
def test_each_page_makes_a_fixed_number_of_queries(area, operator, viewer):
    def counts():
        CachedTotals.objects.all().delete()
        totals.recount_if_stale()
        while Clip.objects.filter(status="discarded", duration_s__isnull=False, animal_chance=0).exists():
            discards.rank_some()  # which the first few visits to that page do
        found = {}
        for name, url in archive.pages().items():
            for client in (operator, viewer):
                client.get(url, follow=True)
                with CaptureQueriesContext(connection) as queries:
                    status = client.get(url, follow=True).status_code
                assert status == 200 or client is viewer, url
                found[name, client.user.username] = len(queries)
        return found

    archive.grow_to(600)
    few = counts()
    archive.grow_to(1800)
    assert {page: count for page, count in counts().items() if count > few[page]} == {}
    assert {page: count for page, count in few.items() if count > 70} == {}


def test_a_motion_jpeg_original_is_made_playable_on_its_own_clock(driver, operator, tmp_path):
    options = ["-c:v", "mjpeg", "-pix_fmt", "yuvj420p", "-q:v", "2"]
    clip_id = driver.process(scene(tmp_path / "a.avi", 4, (PERSON, 1, 2), options=options))["clip"]
    assert not act(operator, "prepare_original", clip_id)["ready"]
    run_jobs()
    assert act(operator, "prepare_original", clip_id)["ready"]

    (tmp_path / "played.mp4").write_bytes(body(operator.get(reverse("original_to_play", args=[clip_id]))))
    assert ffprobe(tmp_path / "played.mp4")["streams"][0]["codec_name"] == "h264"
    assert shows(frames_of(tmp_path / "played.mp4"), PERSON).tolist() == [10 <= n < 20 for n in range(40)]
    start_s, _, found = operator.get(reverse("boxes", args=[clip_id])).json()["checks"][0]
    assert (start_s, [item["subject"] for item in found if item["counts"]]) == (1, ["person"])


@pytest.fixture
def small_films(monkeypatch):
    monkeypatch.setattr(film, "SIZE", (320, 180))


def test_a_compilation_is_ordered_made_and_downloaded(operator, fox, small_films, monkeypatch):
    form = {"duration": "2 s", "source": "all", "name": "June", "mark_used": "on"}
    assert "no clip is ready" in refused(operator, "order_compilation", **form)
    fox()
    assert "needs a unit" in refused(operator, "order_compilation", **form | {"duration": "10"})
    assert "no folder" in refused(operator, "order_compilation", **form | {"name": "../June"})
    act(operator, "order_compilation", **form)
    Job.objects.update(attempts=1)  # as a worker that died leaves it
    run_jobs()

    made = Compilation.objects.get()
    response = operator.get(reverse("compilation_media", args=[made.pk]), {"download": ""})
    assert (body(response), response["Content-Disposition"]) == (
        Path(made.output).read_bytes(),
        'attachment; filename="June.mp4"',
    )
    assert (made.duration_s, Job.objects.count(), Clip.objects.get().used_at) == (2, 0, None)
    assert "exists" in refused(operator, "order_compilation", **form, include_used="on")

    act(operator, "order_compilation", **form | {"name": "July"}, include_used="on")
    attempt = attempts.Attempt(attempts.claim(Job.objects.all()))

    def cancel_meanwhile(*given, sound=film._sound):
        act(operator, "cancel_compilation", attempt.row.pk)
        attempt.renew()
        return sound(*given)

    monkeypatch.setattr(film, "_sound", cancel_meanwhile)
    with pytest.raises(attempts.LeaseLost):
        jobs.make(attempt)
    assert sorted(path.name for path in Path(made.output).parent.iterdir()) == [
        "June.chapters.txt",
        "June.mp4",
    ]


def start_afresh(client, mode, phrase):
    client.post(reverse("fresh_start"), {"mode": mode, "phrase": phrase})
    run_jobs()


def files_under(folder):
    return [
        path
        for path in folder.rglob("*")
        if path.is_file() and "scratch" not in path.parts and path.name[0] != "."
    ]


def test_a_reset_keeps_originals_corrections_and_last_copies(
    driver, operator, admin_client, fox, settings, small_films
):
    corrected, only_copy = fox(), fox(seed=1)
    sighting = corrected.sightings.get()
    act(operator, "judge_sightings", do="rename", name="Coyote", sighting=sighting.pk)
    act(operator, "edit_span", corrected.pk, do="cut", start=3.5, end=4)
    run_jobs()  # which teaches the other clip that name
    catch_up(driver)
    make_compilation(Order(2))
    stored_path(only_copy.original_key).write_bytes(bytes(only_copy.size))
    before = driver.report(only_copy.pk)

    start_afresh(admin_client, "reset", "erase all footage")
    assert policy.publishable().count() == 2
    start_afresh(admin_client, "reset", " Reset  everything")
    assert (list(policy.publishable()), files_under(settings.COMPILATIONS_DIR)) == ([only_copy], [])
    assert [
        path for path in files_under(settings.MEDIA_ROOT) if path.parent.parent.name == str(corrected.pk)
    ] == []

    catch_up(driver)
    report = driver.report(corrected.pk)
    assert (report["kept"], corrected.sightings.current().get().pk) == ([[0, 3.5]], sighting.pk)
    assert "Coyote" in Path(report["srt"]).read_text()
    assert (driver.report(only_copy.pk), Path(before["video"]).exists()) == (before, True)


def test_an_erase_waits_for_all_that_is_writing_and_leaves_settings_and_users(
    driver, admin_client, fox, settings, tmp_path
):
    fox()
    driver.tune(keep_after_s=9)
    site = SiteTuning.tuning()
    driver.take(scene(tmp_path / "b.mp4", 4))
    running = attempts.claim(StageRun.objects.all())

    start_afresh(admin_client, "erase", "erase all footage")
    with pytest.raises(Outage, match="fresh start"):
        driver.take(scene(tmp_path / "c.mp4", 4, seed=3))
    attempts.retry_or_fail(running, "Its slice has ended.")
    assert not StageRun.objects.startable().exists()
    with scratch_folder():
        run_jobs()
    assert Clip.objects.count() == 2

    run_jobs()
    assert not any(model.objects.exists() for model in (Clip, Sighting, Decision, Pause, Job))
    assert files_under(settings.MEDIA_ROOT) == []
    assert (SiteTuning.tuning(), Area.objects.get().overrides) == (site, {"keep_after_s": 9})
    assert fox().status == "ready"
    assert admin_client.get(reverse("home")).status_code == 200


def test_all_processing_is_paused_and_resumed_at_once(area, operator):
    act(operator, "pause", what="all", paused="1")
    assert (Pause.objects.count(), pauses.in_force()) == (len(Stage), {"all": "All processing"})
    assert "Resume: All processing" in operator.get(reverse("status")).text
    Pause.objects.create(stage=Pause.EVERYTHING)
    act(operator, "pause", what="all")
    assert Pause.objects.get().stage == Pause.EVERYTHING  # which is a fresh start's to lift


@pytest.mark.parametrize("page", ["library", "report"])
def test_dates_that_are_the_wrong_way_round_are_named(area, operator, page):
    said = "wrong way round: the first day, 2 June 2026, is after the last, 1 June 2026."
    dates = {"since": "2026-06-02", "until": "2026-06-01"}
    assert said in operator.get(reverse(page), dates).text
    assert said in refused(operator, "order_compilation", duration="1m", source="all", **dates)
