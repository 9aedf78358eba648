"""What was written before the clock was set back an hour holds nothing up."""

import time
import uuid
from datetime import timedelta

from django.utils import timezone

from clips.coordination import pacing
from clips.models import JobLease, StageRun
from clips.pipeline import recovery
from tests.support.clocks import recover_for
from tests.support.footage import scene


def test_waiting_work_is_sent_and_a_dead_workers_is_taken_back(driver, tmp_path):
    waiting, running = (driver.take(scene(tmp_path / f"{n}.mp4", 1, seed=n), str(n)) for n in (1, 2))
    ahead = timezone.now() + timedelta(hours=1)
    lease = {"lease": uuid.uuid4(), "lease_until": ahead}
    StageRun.objects.update(not_before=ahead, sent_at=ahead)
    running.stage_runs.filter(stage="intake").update(state="running", **lease)
    JobLease.objects.create(name="delivery", **lease)

    recovery.recover_lost_work()
    assert StageRun.objects.startable().get(sent_at__lte=timezone.now()).clip == waiting
    assert JobLease.objects.get().is_leased  # its holder may be alive
    recover_for(31)
    assert StageRun.objects.startable().count() == 2
    assert JobLease.objects.get().lease_until < timezone.now() + timedelta(seconds=31)


def test_a_turn_does_not_last_an_hour_longer(area, monkeypatch):
    assert (pacing.take_turn("a", 60), pacing.take_turn("a", 60)) == (True, False)
    monkeypatch.setattr(time, "time", lambda now=time.time: now() - 3600)
    assert (pacing.take_turn("a", 60), pacing.take_turn("a", 60)) == (True, False)
