import pytest
from django.db import transaction

from clips.corrections import decisions
from clips.editing.corrections import Action
from clips.editing.spans import Span
from clips.media.stills import from_jpeg
from clips.models import Clip, Event
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.publishing import pulls
from clips.storage import store
from species.models import Sighting
from species.sightings import events, pictures, review
from tests.support.console import catch_up
from tests.support.database import built_once
from tests.support.footage import ANIMAL, APE, BIRD_HZ, PERSON, noise_with, scene, shows
from wildlife_site.delivery import messages
from wildlife_site.ops.disk import audit


@pytest.fixture
def fox(driver, tmp_path):
    video = scene(tmp_path / "20260601_234100.mp4", 6, (ANIMAL, 0, 6))
    built_once(driver.area, lambda: driver.process(video))
    return Sighting.objects.get()


def history():
    return list(Event.objects.values_list("revision", "change"))


def test_a_visit_has_one_snapshot_and_a_story_and_a_call_has_text_alone(driver, tmp_path):
    visitors, sound = [(PERSON, 0, 2), (ANIMAL, 0, 30), (PERSON, 16, 17)], noise_with(30, (BIRD_HZ, 24, 27))
    driver.process(scene(tmp_path / "20260601_234100.mp4", 30, *visitors, sound=sound))
    (seen, jpeg), (heard, no_jpeg) = map(messages.with_jpeg, Event.objects.order_by("-kind"))
    assert (seen.description, seen.revision) == ("Fox at Creek, 23:41, 24 s", 1)
    assert (heard.description, no_jpeg, heard.story) == (
        "European Robin heard at Creek, 23:41, 3 s",
        None,
        [],
    )
    frames = [from_jpeg(store.read(key)) for key in pictures.keys_for(seen.sighting.id)]
    assert (len(seen.story), len(frames), from_jpeg(jpeg).shape) == (3, 4, (96, 160, 3))
    assert (shows(frames, ANIMAL).all(), shows(frames, PERSON).any()) == (True, False)


def test_each_change_is_one_revision_of_the_same_event(driver, fox):
    review.give("rename", fox, None, "coyote")
    assert history() == [(1, "new"), (2, "corrected")]  # at once, and before any stage has run
    catch_up(driver)
    pulls.pull(Clip.objects.all())
    assert [messages.with_jpeg(event)[1] for event in Event.objects.all()] == [None] * 3
    pulls.restore(Clip.objects.all())
    rejection = review.give("reject", Sighting.objects.get(), None)
    catch_up(driver)
    review.undo(rejection)
    catch_up(driver)
    assert [change for _, change in history()] == [
        "new",
        "corrected",
        "pulled",
        "restored",
        "withdrawn",
        "restored",
    ]
    assert {event.subject for event in Event.objects.all()} == {f"sighting-{fox.pk}"}
    assert messages.about(Event.objects.last()).sighting.earlier_names == ["Fox"]


def test_running_again_adds_no_event(driver, fox):
    dispatch.retrigger(fox.clip, Stage.INTAKE)
    driver.drain()
    audit.remove_leftovers()
    assert (history(), list(audit.findings(hashes=True))) == ([(1, "new")], [])


def test_a_change_that_is_rolled_back_takes_its_event_with_it(fox):
    with transaction.atomic():
        review.give("confirm", fox, None)
        assert history()[-1] == (2, "confirmed")
        transaction.set_rollback(True)
    assert history() == [(1, "new")]


def test_a_crash_before_the_commit_shows_nothing_and_its_files_are_reaped(driver, tmp_path, monkeypatch):
    clip = driver.take(scene(tmp_path / "a.mp4", 6, (ANIMAL, 0, 6)))
    driver.drain(skip=[Stage.EVENTS])
    write = events._write
    monkeypatch.setattr(events, "_write", lambda *news: write(*news) or 1 / 0)
    driver.drain()

    def staged():
        return [clip for clip in store.listing("clips") if "sighting" in clip.key]

    assert ([event.kind for event in Event.objects.all()], len(staged())) == (["failure"], 1)
    audit.remove_leftovers()
    assert staged() == []
    monkeypatch.undo()
    dispatch.retrigger(clip, Stage.EVENTS)
    driver.drain()
    assert ([event.kind for event in Event.objects.all()], len(staged())) == (["failure", "seen"], 1)


def test_a_held_clip_is_announced_only_when_it_is_approved(driver, tmp_path):
    driver.process(scene(tmp_path / "a.mp4", 6, (APE, 0, 6), sound=noise_with(6, (BIRD_HZ, 0, 3))))
    assert history() == []
    pulls.approve(Clip.objects.all())
    assert sorted(bool(messages.with_jpeg(event)[1]) for event in Event.objects.all()) == [False, True]


def test_a_picture_is_refused_from_the_moment_of_a_cut(driver, fox):
    before = pictures.keys_for(fox.pk)
    decisions.decide(fox.clip, Action.CUT, Span(0, 2), None)
    assert pictures.keys_for(fox.pk) == []
    driver.drain(skip=[Stage.EVENTS])
    assert pictures.keys_for(fox.pk) == []
    driver.drain()
    assert (store.exists(before[0]), len(pictures.keys_for(fox.pk)), history()[-1]) == (
        False,
        1,
        (2, "corrected"),
    )


def test_a_fox_that_was_a_person_is_withdrawn_at_once(fox):
    review.give("rename", fox, None, "a man")
    assert (history()[-1], pictures.keys_for(fox.pk)) == ((2, "withdrawn"), [])
