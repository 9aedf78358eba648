"""What was written before the clock was set back an hour holds nothing up."""

import uuid
from datetime import timedelta

from django.utils import timezone

from clips.coordination import leases
from clips.models import NamedLease, StageRun
from clips.models.stages import Priority
from clips.pipeline import recovery
from tests.support.clocks import recover_for
from tests.support.footage import scene


def test_waiting_work_is_sent_and_a_dead_workers_is_taken_back(driver, tmp_path):
    waiting, running = (driver.take(scene(tmp_path / f"{n}.mp4", 1, seed=n), str(n)) for n in (1, 2))
    ahead = timezone.now() + timedelta(hours=1)
    lease = {"lease": uuid.uuid4(), "lease_until": ahead}
    StageRun.objects.update(tried_at=ahead, not_before=ahead + timedelta(seconds=5), sent_at=ahead)
    running.stage_runs.filter(stage="intake").update(state="running", **lease)
    NamedLease.objects.create(name="delivery", **lease)

    leases.shorten_overlong()
    recovery.recover_lost_work()
    recovery.marker_arrived("cpu", Priority.FRESH, timezone.now())
    assert StageRun.objects.startable().get(sent_at__lte=timezone.now()).clip == waiting
    assert NamedLease.objects.get().is_leased  # its holder may be alive
    recover_for(31)
    assert StageRun.objects.startable().count() == 2
    assert NamedLease.objects.get().lease_until < timezone.now() + timedelta(seconds=31)
