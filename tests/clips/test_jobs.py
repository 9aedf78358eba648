"""Jobs are claimed, retried and recovered by the same rules as stages."""

from datetime import timedelta

import pytest
from django.utils import timezone

from clips.coordination.retries import wait_after
from clips.errors import Impossible, Outage
from clips.models import Job, Pause
from clips.models.stages import Priority
from clips.pipeline import attempts, jobs, recovery
from tests.support.clocks import recover_for

Kind = Job.Kind


@pytest.fixture
def job(area):
    jobs.ask_for(Kind.INFO_CARDS)
    return Job.objects.get()


def fail_with(error, job):
    def function(attempt):
        raise error

    jobs.perform(job.pk, function)
    job.refresh_from_db()
    return job.state, job.attempts


def test_asking_again_adds_nothing_and_a_finished_job_leaves_no_row(job):
    jobs.ask_for(Kind.INFO_CARDS)
    assert list(Job.objects.exclude(sent_at=None)) == [job]
    calls = []
    for _ in range(2):
        jobs.perform(job.pk, calls.append)
    assert (len(calls), Job.objects.count()) == (1, 0)


def test_a_passing_fault_gets_three_tries_and_asking_again_starts_afresh(job):
    assert [fail_with(RuntimeError("flaky"), job) for _ in range(3)][1:] == [("pending", 2), ("failed", 3)]
    assert job.error == "Making the channel's cards failed 3 times: flaky"
    jobs.ask_for(Kind.INFO_CARDS)
    assert Job.objects.get().state == "pending"


@pytest.mark.parametrize(
    ("error", "expected"), [(Outage("Away."), ("pending", 0)), (Impossible("No."), ("failed", 1))]
)
def test_an_error_says_whether_to_try_again(job, error, expected):
    assert fail_with(error, job) == expected


def test_one_of_a_kind_runs_at_a_time(area):
    for clip_id in (1, 2):
        jobs.ask_for(Kind.VIEWING_COPY, clip_id=clip_id)
    jobs.ask_for(Kind.GPU_CHECK)
    assert [job.arguments for job in Job.objects.startable()] == [{"clip_id": 1}, {}]


def test_a_fresh_start_runs_during_its_pause_and_is_never_given_up(job):
    Pause.objects.create(stage=Pause.EVERYTHING)
    jobs.ask_for(Kind.FRESH_START, erases_footage=False)
    fresh_start = Job.objects.startable().get()
    assert [fail_with(Impossible(), fresh_start) for _ in range(5)][-1] == ("pending", 5)


def test_a_dead_workers_job_is_taken_back(job, settings):
    attempts.claim(Job.objects.all())
    recover_for(settings.LEASE_S + 1)
    assert "worker died" in Job.objects.startable().get(sent_at=None).error


def test_a_lost_message_is_sent_again(job):
    Job.objects.update(sent_at=(long_ago := timezone.now() - timedelta(hours=1)))
    recovery.marker_arrived("gpu", Priority.STARTED, timezone.now())
    assert Job.objects.get().sent_at == long_ago
    recovery.marker_arrived("cpu", Priority.STARTED, timezone.now())
    assert Job.objects.get().sent_at > long_ago


def test_the_wait_doubles_up_to_its_limit():
    assert [wait_after(failures, 5, 60) for failures in (1, 2, 3, 5, 10_000)] == [5, 10, 20, 60, 60]
