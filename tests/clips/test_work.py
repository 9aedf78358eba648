import errno
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from clips.coordination.leases import Lease
from clips.errors import BadFootage, Outage
from clips.inference import cache, choice
from clips.inference.catalogue import Kind
from clips.models import Clip, StageRun
from clips.models.stages import Priority, Stage
from clips.pipeline import dispatch, recovery, sending
from clips.pipeline.attempts import MAX_ATTEMPTS, hand_back_this_machines_work
from clips.pipeline.runner import Result, Work, perform
from clips.storage import store
from tests.support.clocks import FastClock, recover_for
from tests.support.footage import ANIMAL, scene


@pytest.fixture
def clip(driver, tmp_path):
    return driver.take(scene(tmp_path / "fox.mp4", 4, (ANIMAL, 0, 4)))


@pytest.fixture
def row(clip):
    return clip.stage_runs.get(stage=Stage.INTAKE)


def finish(work):
    with work.finishing():
        pass


def raising(error):
    def stage(work):
        raise error

    return stage


def state_of(row):
    row.refresh_from_db()
    row.clip.refresh_from_db()
    return row.state, row.attempts, row.clip.status


def test_a_second_delivery_does_not_run_the_stage_again(row):
    calls = []

    def stage(work):
        calls.append(perform(row.pk, stage))  # delivered again while it runs
        finish(work)

    assert [perform(row.pk, stage), perform(row.pk, stage)] == [Result.DONE, Result.DONE]
    assert calls == [Result.STOP]


def test_a_stage_does_not_start_before_what_it_needs(clip):
    assert perform(clip.stage_runs.get(stage=Stage.PLAN).pk, finish) == Result.STOP


def test_a_passing_fault_gets_three_tries(row):
    for expected in [("pending", 1, "processing"), ("pending", 2, "processing"), ("failed", 3, "failed")]:
        perform(row.pk, raising(RuntimeError("flaky")))
        assert state_of(row) == expected
    assert row.clip.reason == "Reading the file failed 3 times: flaky"
    assert not StageRun.objects.unfinished()
    assert store.exists(row.clip.original_key)


def test_bad_footage_is_not_tried_again(row):
    perform(row.pk, raising(BadFootage("Broken.")))
    assert state_of(row) == ("failed", 1, "failed")


@pytest.mark.parametrize("error", [Outage("away"), OSError(errno.ENOSPC, "full")])
def test_an_outage_is_waited_out(row, error):
    for _ in range(5):
        perform(row.pk, raising(error))
    assert state_of(row) == ("pending", 0, "processing")


def test_a_worker_whose_lease_has_expired_cannot_commit(row, settings):
    def stage(work):
        recover_for(settings.LEASE_S + 1)
        finish(work)

    assert perform(row.pk, stage) == Result.STOP
    assert state_of(row) == ("pending", 0, "processing")  # it did not die, so that was no attempt


def test_a_living_worker_keeps_its_last_attempt_when_the_clock_jumps_forward(row):
    def stage(work):
        (clock := FastClock()).skip(3600)
        recover_for(60, clock, replace(Lease.on(work.stage_run), clock=clock).renew)
        finish(work)

    StageRun.objects.filter(pk=row.pk).update(attempts=MAX_ATTEMPTS - 1)
    assert perform(row.pk, stage) == Result.DONE


def test_a_stage_that_a_rerun_has_overtaken_cannot_commit(row):
    assert (
        perform(row.pk, lambda work: (dispatch.retrigger(row.clip, Stage.RENDER), finish(work)))
        == Result.STOP
    )
    assert state_of(row)[0] == "cancelled"
    assert [row.stage for row in StageRun.objects.unfinished()] == list(Stage)


def test_an_orderly_stop_costs_no_attempt(row):
    perform(row.pk, lambda work: hand_back_this_machines_work())
    assert state_of(row) == ("pending", 0, "processing")


def test_a_message_counts_as_lost_only_when_a_later_marker_has_passed_it(row, monkeypatch):
    sent, markers, now = [], [], timezone.now()
    monkeypatch.setattr(sending, "submit", sent.append)
    monkeypatch.setattr(recovery.current_app, "send_task", lambda name, marker, **_: markers.append(marker))
    StageRun.objects.update(sent_at=now - timedelta(hours=1))
    recovery.send_markers(["gpu"])  # the other worker is off
    recovery.send_markers(["gpu", "cpu"])
    assert [marker[:2] for marker in markers] == [("cpu", Priority.FRESH)]

    recovery.marker_arrived("gpu", Priority.FRESH, now)
    recovery.marker_arrived("cpu", Priority.URGENT, now)
    recovery.marker_arrived("cpu", Priority.FRESH, now - timedelta(hours=2))
    assert sent == []
    recovery.marker_arrived(*markers[0])
    assert sent == [row.clip_id]


def test_the_canvas_is_a_chain_around_a_chord(clip):
    intake, gate, chord = sending.canvas(list(clip.stage_runs.all())).tasks[:3]
    assert (intake.options["queue"], gate.options["queue"]) == ("cpu", "gpu")
    assert [task.task for task in chord.tasks] == ["wildlife.sight", "wildlife.birdsong", "wildlife.sound"]


def test_a_broken_model_publishes_nothing_and_a_rerun_recovers(driver, clip):
    accepted = cache.folder_of(choice.chosen(Kind.DETECTOR)) / cache.ACCEPTED
    accepted.unlink()
    driver.drain()
    report = driver.report(clip.pk)
    assert (report["status"], report["video"]) == ("failed", None)
    assert "wildlife models --repair" in report["reason"]

    cache.accept(choice.chosen(Kind.DETECTOR))
    dispatch.retrigger(clip, Stage.RENDER)
    driver.drain()
    assert driver.report(clip.pk)["status"] == "ready"


def test_a_slice_that_took_long_to_find_its_place_works_for_as_long_again(area, monkeypatch, tmp_path):
    now = [0.0]
    monkeypatch.setattr("clips.pipeline.runner.time.monotonic", lambda: now[0])
    slow = Work(StageRun(clip=Clip(), tuning={}), tmp_path)
    verdicts = []
    for now[0] in (100, 199, 201):
        slow.report(0.5)
        verdicts.append(slow.slice_is_over)
    assert verdicts == [False, False, True]
