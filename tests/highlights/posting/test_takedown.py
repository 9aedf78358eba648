"""When a posted video is made private."""

from dataclasses import replace

import pytest
from django.urls import reverse

from clips.corrections import areas, decisions, masks
from clips.editing.boxes import Box
from clips.editing.corrections import Action
from clips.editing.edit_list import CLIP, EditList, SoundPiece
from clips.editing.spans import Span
from clips.models import Clip, Mask
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.publishing import pulls, reconciler
from highlights.models import Post, PostedClip
from highlights.posting import changes, jobs, orders, takedown
from streaming.models import YouTubeAccount
from streaming.youtube import quota
from tests.support.console import act, catch_up
from tests.support.driver import run_jobs
from tests.support.footage import ANIMAL, scene
from tests.support.google.channel import Refusal
from tests.support.google.posts import news
from tests.support.google.server import DROPPED, REPLY_LOST
from tests.support.google.using import wait_s_of, work_on_posts
from wildlife_site.ops.backups import preserved_state
from wildlife_site.ops.disk import fresh_start
from wildlife_site.ops.monitoring import youtube_checks
from wildlife_site.ops.monitoring.conditions import State


def blur(clip):
    masks.redraw(clip.camera, [], [(Mask.Kind.BLUR, Box(0, 0, 0.2, 0.2))])


def mark_a_person(clip):
    decisions.decide(clip, Action.PERSON, Span(1, 2), None)


def never_air(clip):
    clip.area.never_aired = "Fox"
    areas.save(clip.area)


def hold_without_telling_anyone(clip):
    clip.as_queryset().update(held_reason="It may be a person.")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda clip: pulls.pull(clip.as_queryset()), "taken down"),
        (mark_a_person, "person"),
        (lambda clip: decisions.decide(clip, Action.MUTE, Span(1, 2), None), "voice"),
        (hold_without_telling_anyone, "held"),
        (blur, "masks"),
        (never_air, "never aired"),
    ],
)
def test_a_posted_video_is_made_private_with_no_worker(posted, highlight, google, operator, change, words):
    google.channel.videos[posted.video_id]["status"]["publishAt"] = "2099-01-01T00:00:00Z"
    change(highlight.clip)
    jobs.change_privacy()
    status = google.channel.videos[posted.video_id]["status"]
    assert (status["privacyStatus"], "publishAt" in status) == ("private", False)
    assert ["is now private on YouTube" in text and words in text for text in news()] == [True]
    assert "1 video on YouTube has been made private" in operator.get(reverse("home")).text
    reconciler.catch_up()
    act(operator, "control_post", posted.pk, command="seen")
    assert "made private" not in operator.get(reverse("home")).text


@pytest.mark.parametrize(
    ("privacy", "change"),
    [("public", blur), ("public", mark_a_person), ("private", mark_a_person)],
)
def test_one_takedown_is_told_once(highlight, google, driver, operator, privacy, change):
    """The change is seen when it is asked for, and again when the clip has been cut afresh."""
    orders.post_highlight(highlight, "wide", privacy)
    work_on_posts()
    change(highlight.clip)
    jobs.change_privacy()
    catch_up(driver)
    pulls.pull(Clip.objects.all())
    takedown.mark_affected()
    assert operator.get(reverse("home")).status_code == 200
    work_on_posts()
    assert (len(news()), Post.objects.get().state) == (1, "hidden")
    assert "1 video on YouTube has been made private" in operator.get(reverse("home")).text


def test_the_news_tells_a_highlights_two_videos_apart(posted, highlight):
    orders.post_highlight(highlight, "short", "public")
    work_on_posts()
    pulls.pull(Clip.objects.all())
    work_on_posts()
    assert len(news()) == len(set(news())) == 2


@pytest.mark.parametrize(("person_at_s", "privacy"), [(4, "private"), (11, "public")])
def test_a_persons_buffer_counts_but_a_cut_elsewhere_does_not(
    posted, highlight, google, driver, person_at_s, privacy
):
    decisions.decide(highlight.clip, Action.PERSON, Span(person_at_s, person_at_s + 1), None)
    jobs.change_privacy()
    catch_up(driver)
    jobs.change_privacy()
    assert google.channel.privacies() == [privacy]


def test_a_re_run_a_reset_and_an_erase_hide_nothing(posted, highlight, google, driver):
    dispatch.retrigger(highlight.clip, Stage.INTAKE)
    jobs.change_privacy()
    driver.drain()
    for erase in (False, True):
        fresh_start.ask_for(erase=erase)
        run_jobs()
        jobs.change_privacy()
        catch_up(driver)
        jobs.change_privacy()
    assert google.channel.privacies() == ["public"]


def test_sound_that_was_borrowed_from_elsewhere_in_the_clip_counts():
    pieces = [SoundPiece(Span(0, 2), CLIP, 0), SoundPiece(Span(2, 4), CLIP, 20)]
    posted = EditList([Span(0, 4)], [], [], [], replaced=[Span(2, 4)], sound=pieces)
    reasons = [
        changes.why_to_hide(posted, span, replace(posted, unwanted_sound=[Span(2, 4), Span(20, 21)]), [])
        for span in (Span(0, 2), Span(0, 4))
    ]
    assert reasons == ["", changes.SOUND]


@pytest.mark.parametrize(
    "fault", [DROPPED, Refusal(403, "quotaExceeded"), Refusal(403, "forbidden"), Refusal(401, "authError")]
)
def test_hiding_is_tried_until_it_works_and_is_trouble_meanwhile(posted, google, fault):
    def is_trouble():
        return any(
            condition.name == "hiding" and condition.state == State.TROUBLE
            for condition in youtube_checks.connection()
        )

    google.faults["videos.update"] = [fault] * 99
    pulls.pull(Clip.objects.all())
    work_on_posts(12)
    assert (is_trouble(), google.channel.privacies(), wait_s_of(Post.objects.get()) <= 300) == (
        True,
        ["public"],
        True,
    )
    google.faults.clear()
    work_on_posts(1)
    assert (is_trouble(), google.channel.privacies()) == (False, ["private"])


def test_quota_is_kept_back_for_hiding(posted, highlight, google):
    quota.spend(9000)
    orders.post_highlight(highlight, "short", "public")
    work_on_posts()
    pulls.pull(Clip.objects.all())
    jobs.change_privacy()
    assert google.channel.privacies() == ["private"]


def test_a_video_that_was_deleted_in_studio_needs_no_hiding(posted, google):
    google.channel.videos.clear()
    pulls.pull(Clip.objects.all())
    jobs.change_privacy()
    assert (Post.objects.get().state, "can no longer be seen" in news()[0]) == ("hidden", True)


def test_with_no_connection_the_operator_is_asked_to_hide_it(posted, operator):
    YouTubeAccount.objects.all().delete()
    pulls.pull(Clip.objects.all())
    jobs.change_privacy()
    assert f"studio.youtube.com/video/{posted.video_id}" in operator.get(reverse("youtube")).text
    act(operator, "control_post", posted.pk, command="hidden")
    assert list(youtube_checks.connection()) == []


def test_posting_again_after_a_pull_is_undone_brings_back_the_same_video(posted, highlight, google, operator):
    pulls.pull(Clip.objects.all())
    jobs.change_privacy()
    pulls.restore(Clip.objects.all())
    work_on_posts()
    assert google.channel.privacies() == ["private"]
    orders.post_highlight(highlight, "wide", "public")
    work_on_posts()
    assert google.channel.privacies() == ["public"]
    for url in (reverse("youtube"), reverse("highlight", args=[highlight.pk])):
        page = operator.get(url).text
        assert (page.count(f"watch?v={posted.video_id}"), "Wide video · Public" in page) == (1, True)
    assert "made private" not in operator.get(reverse("home")).text


def test_a_post_outlasts_the_restore_of_an_older_backup(posted, google):
    preserved = preserved_state.read()
    Post.objects.all().delete()
    preserved_state.apply(preserved)
    jobs.change_privacy()
    assert google.channel.privacies() == ["public"]
    pulls.pull(Clip.objects.all())
    jobs.change_privacy()
    assert google.channel.privacies() == ["private"]


def test_a_video_that_is_made_public_in_studio_is_hidden_at_each_pull(posted, google):
    orders.hide(posted)
    jobs.change_privacy()
    for _ in range(2):
        google.channel.videos[posted.video_id]["status"]["privacyStatus"] = "public"
        google.faults["videos.update"] = [REPLY_LOST, DROPPED]
        pulls.pull(Clip.objects.all())
        work_on_posts(2)
        assert google.channel.privacies() == ["private"]
        pulls.restore(Clip.objects.all())
        jobs.change_privacy()
    assert len(news()) == 2


def test_a_video_that_is_made_public_in_studio_is_hidden_when_a_second_clip_in_it_is_pulled(
    posted, google, driver, tmp_path
):
    part = PostedClip.objects.get()
    pulls.pull(Clip.objects.all())
    work_on_posts(2)
    part.pk, part.clip_id = (
        None,
        driver.process(scene(tmp_path / "b.mp4", 4, (ANIMAL, 0, 4), seed=9), "b")["clip"],
    )
    part.save()
    google.channel.videos[posted.video_id]["status"]["privacyStatus"] = "public"
    pulls.pull(part.clip.as_queryset())
    jobs.change_privacy()
    assert google.channel.videos[posted.video_id]["status"]["privacyStatus"] == "private"


def test_a_pull_just_before_an_erase_is_not_forgotten(posted, google):
    pulls.pull(Clip.objects.all())
    fresh_start.ask_for(erase=True)
    run_jobs()
    jobs.change_privacy()
    assert google.channel.privacies() == ["private"]


def test_a_standing_refusal_to_hide_leaves_quota_for_the_rest(posted, google):
    google.faults["videos.update"] = [Refusal(403, "forbidden")] * 99
    pulls.pull(Clip.objects.all())
    work_on_posts(18)
    assert wait_s_of(Post.objects.get()) == 3600
