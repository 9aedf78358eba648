"""The playout, a step at a time, with nothing to send to."""

import itertools
import threading
import time
import uuid
from contextlib import suppress
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.core.cache import cache
from django.db import DatabaseError, OperationalError, connection
from django.utils import timezone

from clips.coordination.leases import CHANNEL_LEASE_S
from clips.models import Clip, NamedLease
from clips.publishing import pulls
from clips.storage import store
from clips.storage.folder import Folder
from streaming.models import Channel
from streaming.playout import heartbeat, outlets
from streaming.playout.sender import Session
from streaming.playout.worker import Playout
from tests.support.clocks import FastClock
from tests.support.footage import ANIMAL, scene
from tests.support.home import wait_for

pytestmark = pytest.mark.django_db(transaction=True)


class Outlet:
    """Only notes when it was last given frames."""

    is_sending, session, put_at = False, None, 0

    def is_alive(self):
        return True

    def put(self, tags):
        Outlet.put_at = time.monotonic()

    def stop(self, reason):
        pass


@pytest.fixture
def quiet_outlets(ready_standby, monkeypatch):
    monkeypatch.setattr(outlets.preview, "start", lambda opening_tags: Outlet())


def step_until_sending(playout, clock):
    def is_sending():
        with suppress(Exception):
            playout.step()
        clock.skip(1)
        return Outlet.put_at > began

    began = time.monotonic()
    wait_for(is_sending, "frames", 30, every_s=0.005)


def test_the_playout_starts_whichever_query_fails(quiet_outlets):
    def fail_once(execute, *query):
        if next(numbers) == failing:
            raise DatabaseError
        return execute(*query)

    for failing in itertools.count():
        numbers, playout = itertools.count(), Playout(threading.Event(), clock := FastClock())
        with connection.execute_wrapper(fail_once):
            step_until_sending(playout, clock)
        is_past_the_last_query = next(numbers) <= failing
        playout.stop()
        if is_past_the_last_query:
            break
    assert failing > 10


def test_a_playout_that_hangs_starts_over(quiet_outlets, monkeypatch):
    monkeypatch.setattr("streaming.playout.feeder.STOP_WITHIN_S", 0)
    playout = Playout(threading.Event(), clock := FastClock())
    step_until_sending(playout, clock)
    hung, is_hanging, released = playout._director._feeder, threading.Event(), threading.Event()
    hung.send_next_frames = lambda: is_hanging.set() or released.wait()
    is_hanging.wait()
    step_until_sending(playout, clock)
    released.set()
    assert playout._director._feeder is not hung
    playout.stop()


@pytest.mark.slow
def test_a_skip_skips_one_clip_and_a_pull_then_drops_what_is_unsent(
    quiet_outlets, driver, tmp_path, monkeypatch
):
    monkeypatch.setattr(outlets.Outlets, "drop_unsent", drop_unsent := Mock())
    first, second = (
        driver.process(scene(tmp_path / f"{n}.mp4", 20, (ANIMAL, 0, 20), fps=2, seed=n), str(n))["clip"]
        for n in (0, 1)
    )
    playout = Playout(threading.Event())

    def step_until(clip_id):
        wait_for(lambda: playout.step() or Channel.load().now_playing_id == clip_id, "a clip", 15)

    try:
        step_until(first)
        # As if the clock was set back afterwards.
        Channel.change(skip_requested_at=timezone.now() + timedelta(hours=1), skip_clip_id=first)
        step_until(second)
        for _ in range(5):
            playout.step()
            assert Channel.load().now_playing_id == second
        pulls.pull(Clip.objects.filter(pk=first))
        for _ in range(2):
            playout.step()
        assert (drop_unsent.call_count, Channel.load().now_playing_id) == (1, second)
    finally:
        playout.stop()


def test_a_single_machine_sends_whoever_seems_to_hold_the_lease(quiet_outlets):
    until = timezone.now() + timedelta(hours=1)
    NamedLease.objects.create(name="stream", holder="its old name", lease=uuid.uuid4(), lease_until=until)
    step_until_sending(playout := Playout(threading.Event(), clock := FastClock()), clock)
    (rival := Playout(threading.Event(), clock)).step()
    assert rival._director is None
    playout.stop()


def test_no_worker_starts_while_the_one_whose_lease_ran_out_can_be_heard(
    quiet_outlets, settings, monkeypatch
):
    monkeypatch.setattr(store, "backend", Folder)
    settings.STORAGE, clock = "a bucket", FastClock()
    step_until_sending(holder := Playout(threading.Event(), clock), clock)
    first, second = (settings.HOME, settings.MACHINE), (settings.HOME / "second", "another machine")
    settings.HOME, settings.MACHINE = second
    waiting = Playout(threading.Event(), clock)

    def a_second_passes(*, is_heard):
        """The holder cannot reach the database, so it takes no step."""
        clock.skip(1)
        settings.HOME, settings.MACHINE = first
        if is_heard:
            holder.tell_other_machines()
        settings.HOME, settings.MACHINE = second
        waiting.step()
        time.sleep(0.01)

    try:
        for second_number in range(40):
            if second_number == 20:
                cache.clear()  # Redis has restarted
            a_second_passes(is_heard=second_number not in (20, 21))
            wait_for(lambda: holder._director.is_sending, "the feeder")
        assert waiting._director is None
        for _ in range(CHANNEL_LEASE_S):
            a_second_passes(is_heard=False)
        assert NamedLease.objects.get(name="stream").holder == "another machine"
    finally:
        holder.stop()
        waiting.stop()


@pytest.mark.parametrize("gap_s", [1, 3600], ids=["the clock jumps", "the database was away"])
def test_no_worker_starts_while_another_renews_a_lease_that_keeps_running_out(
    quiet_outlets, settings, monkeypatch, gap_s
):
    monkeypatch.setattr(store, "backend", Folder)
    settings.STORAGE, long_ago = "a bucket", timezone.now() - timedelta(days=1)
    NamedLease.objects.create(
        name="stream", holder="another machine", lease=uuid.uuid4(), lease_until=long_ago
    )
    waiting = Playout(threading.Event(), clock := FastClock())
    try:
        for second in range(30):
            if second % 4 == 0:
                NamedLease.objects.update(lease_until=long_ago + timedelta(seconds=second))
            clock.skip(gap_s if second == 15 else 1)
            waiting.step()
        assert NamedLease.objects.get().holder == "another machine"
    finally:
        waiting.stop()


def test_a_worker_that_is_cut_off_stops_once_it_hears_that_another_has_taken_over(
    quiet_outlets, settings, monkeypatch
):
    def step_while_cut_off():
        with connection.execute_wrapper(Mock(side_effect=OperationalError)), pytest.raises(OperationalError):
            first.step()

    monkeypatch.setattr(store, "backend", Folder)
    settings.STORAGE, own_name = "a bucket", settings.MACHINE
    step_until_sending(first := Playout(threading.Event(), clock := FastClock()), clock)
    second = heartbeat.Heartbeat(clock)
    for _ in range(2):
        step_while_cut_off()
        assert first._director.is_sending
        settings.MACHINE = "another"
        second.beat()
        settings.MACHINE = own_name
        first.tell_other_machines()
    step_while_cut_off()
    assert (first._director, second.has_a_successor) == (None, False)
    first.stop()


def test_old_beats_of_a_machine_whose_clock_is_ahead_do_not_stop_the_leases_holder(
    quiet_outlets, settings, monkeypatch
):
    monkeypatch.setattr(store, "backend", Folder)
    settings.STORAGE = "a bucket"
    step_until_sending(holder := Playout(threading.Event(), clock := FastClock()), clock)
    try:
        for token in "ab":
            cache.set(heartbeat.KEY, heartbeat.Beat("another", time.time() + 3600, token))
            holder.tell_other_machines()
        clock.skip(CHANNEL_LEASE_S / 2)
        holder.step()  # which renews the lease
        with connection.execute_wrapper(Mock(side_effect=OperationalError)), pytest.raises(OperationalError):
            holder.step()
        assert holder._director.is_sending
    finally:
        holder.stop()


@pytest.mark.parametrize(("end_s", "reconnections"), [(None, 1), (112, 1), (108, 0)])
def test_a_lagging_sender_is_dropped_only_if_it_has_yet_to_send_the_pulled_clip(end_s, reconnections):
    sender = Mock(behind_s=5, session=Session(100, Mock(delivered_s=10)))
    (lagging := outlets.Outlets(Mock())).senders[1] = sender
    lagging.drop_unsent(end_s)
    assert sender.reconnect.call_count == reconnections
