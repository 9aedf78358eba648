"""Whether all is well, and who is told."""

import io
from contextlib import suppress
from datetime import timedelta

import pytest
from django.core.cache import cache
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from clips.inference.catalogue import Kind
from clips.models import DiskSettings, Event, Feed, SpaceReading, StageTotal
from clips.pipeline import dispatch
from clips.storage import root, space
from streaming.models import Channel, Destination
from streaming.programme import controls
from tests.support.clocks import FastClock
from tests.support.footage import scene
from tests.support.subscribers import catch_up, notifier
from wildlife_site.delivery import watchdog
from wildlife_site.delivery.models import Notifier, Watchdog
from wildlife_site.ops.management.commands import doctor
from wildlife_site.ops.models import BackupPlan
from wildlife_site.ops.monitoring import health, readiness
from wildlife_site.ops.monitoring.reporting import TroubleReporter, write_daily_report_if_due
from wildlife_site.ops.supervisor import model_setup, workers
from wildlife_site.ops.supervisor.model_setup import Progress
from wildlife_site.ops.supervisor.programs import Role

ALL = [*workers.QUEUES, workers.HOUSEKEEPING]


class Site:
    """One that is well, with a camera, a channel, and a phone that hears of trouble."""

    def __init__(self, area, hook):
        self.area, self._hook, self._phone = area, hook, notifier(hook, trouble=0, daily=0)
        self.restart_the_reporter()
        workers.note_alive(ALL)
        DiskSettings.objects.create(pk=1, floor_gb=0.001)
        later = timezone.now() + timedelta(minutes=1)
        Feed.objects.create(
            camera=area.camera("Pond"), address="rtsp://127.0.0.1/", state="watching", lease_until=later
        )
        Channel.change(switched_on=True, reported_at=timezone.now())
        Destination.objects.create(name="Twitch", state="sending")

    def restart_the_reporter(self):
        self._reporter = TroubleReporter(clock := FastClock())
        self._clock = clock

    def messages_within(self, seconds):
        for _ in range(5):
            self._reporter.report(health.assess())
            self._clock.skip(seconds / 4)
        catch_up(self._phone)
        messages, self._hook.requests = self._hook.messages, []
        return [(message["title"], message["message"]) for message in messages]


@pytest.fixture
def site(area, hook):
    return Site(area, hook)


def fill_the_disk_quickly():
    SpaceReading.objects.create(
        read_at=timezone.now() - timedelta(days=2), free_bytes=2 * space.measure().free
    )


# Each with its title, some of its words, what begins it, and what ends it.
TROUBLES = [
    (
        "Camera down",
        "The camera Pond at Creek is not recording. Connection refused.",
        lambda: Feed.objects.update(state="down", detail="Connection refused."),
        lambda: Feed.objects.update(state="watching"),
    ),
    (
        "Channel down",
        "The channel is not reaching Twitch.",
        lambda: Destination.objects.update(state="down"),
        lambda: Destination.objects.update(state="sending"),
    ),
    (
        "Channel down",
        "because its worker is not running",
        lambda: Channel.change(reported_at=timezone.now() + timedelta(hours=1)),
        lambda: Channel.change(reported_at=timezone.now()),
    ),
    (
        "Work has stopped",
        "Housekeeping is not running",
        lambda: workers.forget_heartbeats([workers.HOUSEKEEPING]),
        lambda: workers.note_alive(ALL),
    ),
    (
        "Backup failed",
        "The last backup failed. No space left.",
        lambda: BackupPlan.change(error="No space left."),
        lambda: BackupPlan.change(error="", made_at=timezone.now()),
    ),
    (
        "Disk low or missing",
        "will be full in about 2 days",
        fill_the_disk_quickly,
        lambda: SpaceReading.objects.all().delete(),
    ),
    (
        "Disk low or missing",
        "Is its drive mounted?",
        lambda: (root.mounted() / root.MARKER).unlink(),
        root.create,
    ),
]


@pytest.mark.parametrize(
    ("title", "words", "begin", "end"), TROUBLES, ids=[condition[1][:30] for condition in TROUBLES]
)
def test_home_the_doctor_and_the_messages_agree(
    site, operator, settings, monkeypatch, title, words, begin, end
):
    def home_and_doctor():
        with suppress(CommandError):
            call_command("doctor", stdout=(said := io.StringIO()))
        faults = [line for line in said.getvalue().splitlines() if line.startswith("FAULT")]
        return operator.get(reverse("home")).text.partition('id="health"')[2].partition("<section")[0], faults

    monkeypatch.setattr(doctor, "CHECKS", {"Health": doctor.services.running})
    monkeypatch.setattr(doctor.services.Services, "claim", lambda self: False)
    monkeypatch.setattr("signal.signal", lambda *arguments: None)
    first_line, faults = home_and_doctor()
    assert ("All is well." in first_line, faults, site.messages_within(600)) == (True, [], [])

    begin()
    first_line, (fault,) = home_and_doctor()
    ((told, text),) = site.messages_within(70)
    assert (told, words in first_line, words in fault, words in text) == (title, True, True, True)
    assert site.messages_within(3600) == []

    end()
    assert "All is well." in home_and_doctor()[0]
    assert [told for told, _ in site.messages_within(60)] == [f"{title}: over now"]


def test_a_blip_is_not_told_but_flickering_is_told_once(site):
    def for_seconds(state, seconds):
        Destination.objects.update(state=state)
        return [title for title, _ in site.messages_within(seconds)]

    assert for_seconds("down", 40) + for_seconds("sending", 60) == []
    told = [title for _ in range(6) for title in for_seconds("down", 10) + for_seconds("sending", 10)]
    assert told == ["Channel down"]


@pytest.mark.parametrize(
    "stop", [lambda: controls.switch(on=False), lambda: Destination.objects.update(enabled=False)]
)
def test_stopping_a_channel_that_is_down_is_not_over_now(site, stop):
    Destination.objects.update(state="down")
    site.messages_within(70)
    stop()
    assert [title for title, _ in site.messages_within(70)] == ["Channel down: switched off"]
    assert [event.change for event in Event.objects.all()] == ["new", "ended"]


def test_the_end_of_trouble_does_not_wait_for_the_cool_down(site):
    def titles(state):
        Feed.objects.update(state=state)
        return [title for title, _ in site.messages_within(70)]

    Notifier.objects.update(rules={"trouble": 30})
    told = [titles(state) for state in ("down", "watching", "down", "watching")]
    assert told == [["Camera down"], ["Camera down: over now"], [], []]


def test_the_watcher_of_inboxes_is_missed_where_it_was_started(site, settings):
    settings.STARTING_S = 0
    workers.note_start([workers.SOURCES])
    assert [condition.name for condition in health.assess().troubles] == [workers.SOURCES]


def test_a_plan_that_waits_for_a_long_gate_has_not_stalled(site, driver, tmp_path):
    driver.take(scene(tmp_path / "a.mp4", 1), "one")
    driver.drain(skip=["plan"])
    driver.take(scene(tmp_path / "b.mp4", 1, seed=1), "another")
    driver.drain(skip=["plan", "gate"])
    for _ in range(3):
        StageTotal.add("gate", seconds=60)
        assert site.messages_within(1000) == []


def test_a_restart_does_not_end_trouble_or_tell_of_it_again(site):
    Feed.objects.update(state="down")
    site.messages_within(70)
    site.restart_the_reporter()
    workers.note_start()
    Feed.objects.update(state="connecting")
    assert (site.messages_within(600), len(health.assess().troubles)) == ([], 1)


def test_starting_up_is_no_alarm_unless_it_never_ends(site, operator):
    cache.clear()
    Channel.change(reported_at=None)
    Feed.objects.update(state="off", lease_until=None)
    workers.note_start()
    page = operator.get(reverse("home")).text
    assert ("Starting up." in page, 'class="alert urgent">' in page) == (True, False)
    assert site.messages_within(100) == []
    assert {title for title, _ in site.messages_within(100)} == {
        "Camera down",
        "Channel down",
        "Work has stopped",
    }


def test_work_has_stalled_only_if_none_is_done_for_half_an_hour(site, driver, tmp_path):
    for seed in (1, 2):
        driver.take(scene(tmp_path / f"{seed}.mp4", 1, seed=seed), str(seed))
    assert site.messages_within(1400) == []
    driver.drain(skip=["gate"])
    assert (site.messages_within(1400), health.assess().headline) == ([], "All is well.")
    ((title, text),) = site.messages_within(400)
    assert (title, text.startswith("Examining footage has stalled")) == ("Work has stopped", True)
    site.restart_the_reporter()
    assert (site.messages_within(100), len(health.assess().troubles)) == ([], 1)
    driver.drain()
    assert [title for title, _ in site.messages_within(60)] == ["Work has stopped: over now"]

    driver.take(scene(tmp_path / "3.mp4", 1, seed=3))
    dispatch.pause("intake")
    assert site.messages_within(4000) == []


def test_the_daily_report_comes_once_and_says_what_is_wrong(site, driver, tmp_path):
    def report():
        write_daily_report_if_due(health.assess())
        return site.messages_within(0)

    driver.process(scene(tmp_path / "a.mp4", 1))
    ((title, text),) = report()
    assert (title, "1 video came in" in text, "of disk is free" in text) == (
        "Wildlife Pipeline: All is well.",
        True,
        True,
    )
    assert report() == []
    Event.objects.update(subject="yesterday's")
    Feed.objects.update(state="down")
    dispatch.pause("gate")
    ((title, text),) = report()
    assert "You have paused: Looking for animals." in text
    assert ("needs your attention" in title, "Pond at Creek is not recording" in text) == (True, True)


def test_a_watchdog_is_pinged_unless_there_is_trouble_that_nobody_hears_of(site, hook, operator):
    def is_pinged():
        catch_up(Watchdog.objects.get())
        requests, hook.requests = hook.requests, []
        return bool(requests)

    form = {"name": "Healthchecks", "new_address": f"http://{hook.address}", "enabled": "on"}
    assert operator.post(reverse("admin:delivery_watchdog_add"), form).status_code == 302
    assert "a-secret-path" not in operator.get(reverse("connections")).text
    assert not is_pinged()  # the health checks have not run
    watchdog.note_checked()
    assert is_pinged()
    Feed.objects.update(state="down")
    site.messages_within(70)
    assert is_pinged()
    Notifier.objects.update(error="It cannot be reached.")
    assert not is_pinged()


def test_readiness_needs_housekeeping_but_no_camera(site):
    for queue in workers.QUEUES:
        readiness.note_round_trip(queue)
    Feed.objects.update(state="down")
    assert Client().get("/readyz").status_code == 200
    workers.forget_heartbeats([workers.HOUSEKEEPING])
    answer = Client().get("/readyz")
    assert (answer.status_code, [name for name, is_ready in answer.json().items() if not is_ready]) == (
        503,
        ["housekeeping"],
    )
    assert Client().get("/readyz?queues=gpu,stream").status_code == 200


def test_workers_that_wait_for_their_models_are_no_trouble_until_the_set_up_fails(site):
    def report(**facts):
        cache.set_many({f"set-up:{queue}": Progress(6, **facts) for queue in ("gpu", "cpu")})

    workers.forget_heartbeats(["gpu", "cpu"])
    report(done=2)
    assert site.messages_within(7200) == []
    report(failure="The disk is full.")
    assert [text for _, text in site.messages_within(70)] == ["The disk is full."]
    report(is_finished=True)
    assert [text for _, text in site.messages_within(70)] == ["The models are set up."]


def test_a_set_up_that_cannot_be_started_says_why(site, monkeypatch):
    monkeypatch.setattr(model_setup, "kinds_to_set_up", lambda roles: [Kind.FINDER])
    monkeypatch.setattr(model_setup, "ending_with_parent", lambda command: ["/no/such/program"])
    said = []
    model_setup.ModelSetUp([Role.GPU], said.append).step()
    assert "nothing new is published. No such file or directory. It is tried again" in said[0]
