"""An import loses nothing, whatever goes wrong in it."""

import errno
import os
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import pytest
from django.db import connection

from clips.models import Arrival, Card, Clip, DiskSettings
from clips.sources import intake, removal
from clips.sources.cards.watcher import CardWatcher
from tests.support.cards import OTHERS, VIDEOS, latest, on, stored
from tests.support.console import act


def test_a_card_pulled_out_midway_says_so_and_resumes(wiping):
    card = wiping.plug_in()
    while not Clip.objects.exists():
        wiping.watcher.look()
    out = wiping.pull_out(card)
    wiping.settle()
    assert (latest()[0], "pulled out" in latest()[1], wiping.ejected) == ("failed", True, [])
    card = wiping.plug_in({}, again=out)
    wiping.settle()
    assert (on(card), len(stored()), latest()[0]) == (OTHERS, 2, "done")


def failing(function, number, name=""):
    def fail(path, *arguments, **options):
        if "/media/NO NAME" in str(path) and str(path).endswith(name):
            raise OSError(number, os.strerror(number), str(path))
        return function(path, *arguments, **options)

    return fail


@pytest.mark.parametrize(
    ("owner", "function", "number", "name", "words", "left"),
    [
        (intake, "_copy", errno.EIO, "1.AVI", "IMAG0001.AVI cannot be copied: Input/output error.", 1),
        (Path, "unlink", errno.EROFS, ".AVI", "read-only", 2),
        (os, "scandir", errno.EIO, "DCIM", "DCIM cannot be read: Input/output error.", 2),
        (os, "scandir", errno.EIO, "NAME", "The card cannot be read", 2),
    ],
)
def test_a_fault_loses_nothing_says_so_and_can_be_tried_again(
    wiping, monkeypatch, operator, owner, function, number, name, words, left
):
    card = wiping.plug_in()
    with monkeypatch.context() as patched:
        patched.setattr(owner, function, failing(getattr(owner, function), number, name))
        wiping.settle()
    state, message = latest()
    assert (state, words in message, "no videos" in message, wiping.ejected) == ("failed", True, False, []), (
        message
    )
    assert len(on(card)) == len(OTHERS) + left
    act(operator, "control_card", Card.objects.get().pk, do="again")
    wiping.settle()
    assert (on(card), len(stored()), len(wiping.ejected)) == (OTHERS, 2, 1)


def test_a_new_read_only_card_is_copied(wiping, monkeypatch):
    card = wiping.plug_in()
    for function in ("write_text", "unlink"):
        monkeypatch.setattr(Path, function, failing(getattr(Path, function), errno.EROFS))
    wiping.settle()
    assert (on(card), len(stored())) == (VIDEOS | OTHERS, 2)
    assert latest()[1].count("read-only") == 1
    assert "count as new next time" in latest()[1]


@pytest.mark.parametrize("cause", ["too little free disk", "Paused"])
def test_an_import_waits_for_room_or_a_pause_to_end(wiping, operator, cause):
    card = wiping.plug_in()
    wiping.watcher.look()
    if cause == "Paused":
        act(operator, "pause", what="cards", paused=1)
    else:
        DiskSettings.objects.create(pk=1, floor_gb=100_000)
    wiping.settle()
    assert (on(card), latest()[0], cause in latest()[1]) == (VIDEOS | OTHERS, "waiting", True)
    act(operator, "pause", what="cards")
    DiskSettings.objects.all().delete()
    wiping.settle()
    assert (on(card), latest()[0]) == (OTHERS, "done")


def killed_at(step, work):
    """Runs it in a child, which gets SIGKILL just before its nth file operation or statement that writes."""
    connection.close()
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL
    steps = count(1)

    def tick(is_step):
        if is_step and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_event(event, arguments):
        is_ours = event in ("open", "os.rename", "os.remove", "os.mkdir") and "pytest-" in str(arguments[0])
        tick(is_ours and "/sys/" not in str(arguments[0]) and not str(arguments[0]).endswith(".lock"))

    try:
        commit = connection.commit
        connection.commit = lambda: tick(True) or commit()
        connection.execute_wrappers.append(
            lambda execute, sql, *rest: (
                tick(not sql.startswith(("SELECT", "SAVE", "RELEASE"))) or execute(sql, *rest)
            )
        )
        sys.addaudithook(on_event)
        work()
    finally:
        os._exit(0)


@pytest.mark.slow
def test_a_kill_at_any_step_leaves_every_video_whole_on_the_card_or_in_the_store(
    transactional_db, wiping, monkeypatch
):
    monkeypatch.setattr("clips.pipeline.sending.submit", lambda clip_id: None)
    for step in count(1):
        videos = {name: b"%b %d" % (content, step) for name, content in VIDEOS.items()}
        card = wiping.plug_in(videos | OTHERS)
        wiping.watcher = CardWatcher()
        was_killed = killed_at(step, wiping.settle)
        assert set(videos.values()) <= {*on(card).values(), *stored()}, step

        wiping.settle()
        assert (on(card), stored(), latest()[0]) == (OTHERS, sorted(videos.values()), "done"), step
        shutil.rmtree(wiping.pull_out(card))
        for model in (Arrival, Clip):
            model.objects.all().delete()
        if not was_killed:
            break
    assert step > 50


def test_a_video_that_is_replaced_at_the_last_moment_is_not_deleted(wiping, monkeypatch):
    def replaced_after(source, arrival, may_remove=removal.may_remove):
        answer = may_remove(source, arrival)
        source.with_name("new").write_bytes(b"a lynx")
        source.with_name("new").replace(source)
        return answer

    monkeypatch.setattr(removal, "may_remove", replaced_after)
    card = wiping.plug_in(VIDEOS)
    wiping.settle()
    assert (on(card), latest()[0]) == (dict.fromkeys(VIDEOS, b"a lynx"), "failed")
