"""Posts, a step at a time. tests/system kills real processes."""

import os
import random
from dataclasses import replace
from datetime import timedelta
from operator import mul

import pytest
from django.urls import reverse
from django.utils import timezone
from googleapiclient.http import HttpRequest

from clips.corrections import decisions, masks
from clips.editing.boxes import Box
from clips.editing.corrections import Action
from clips.editing.edit_list import CLIP, EditList, SoundPiece
from clips.editing.spans import Span
from clips.models import Clip, Event, Mask
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.publishing import pulls
from clips.storage import store
from highlights import by_hand
from highlights.models import Highlight, Post, PostingRules
from highlights.posting import changes, jobs, orders, rules, uploading
from streaming.compilation.orders import Order
from streaming.compilation.service import make_compilation
from streaming.models import Compilation, YouTubeAccount
from streaming.youtube import live_settings, quota, restarts, texts, uploads
from tests.support.console import act, catch_up, refused
from tests.support.database import built_once
from tests.support.footage import ANIMAL, scene, stored_path
from tests.support.google.channel import Refusal
from tests.support.google.server import DROPPED, REPLY_LOST
from tests.support.google.using import check_live, connect, work_on_posts
from wildlife_site.ops.backups import preserved_state
from wildlife_site.ops.disk import fresh_start
from wildlife_site.ops.monitoring import youtube_checks
from wildlife_site.ops.monitoring.conditions import State

PIECE = 2**18


def add_highlight(driver, tmp_path, number):
    path = scene(tmp_path / f"{number}.mp4", 12, (ANIMAL, 0, 12), fps=2, seed=number)
    clip = Clip.objects.get(pk=driver.process(path, str(number))["clip"])
    by_hand.pick(clip, Span(0, 2))
    driver.drain()
    return clip.highlights.get()


@pytest.fixture
def highlight(google, driver, tmp_path, small_outputs, monkeypatch):
    """The first two seconds of its clip. Its wide file takes several pieces."""
    monkeypatch.setattr(uploads, "PIECE_BYTES", PIECE)
    built_once(driver.area, lambda: add_highlight(driver, tmp_path, 0))
    row = Highlight.objects.get()
    with stored_path(row.key_of("horizontal.mp4")).open("ab") as file:
        file.write(os.urandom(4 * PIECE))
    connect(google)
    return row


@pytest.fixture
def posted(highlight, google):
    orders.post_highlight(highlight, "wide", "public")
    work_on_posts()
    assert google.channel.privacies() == ["public"]
    return Post.objects.get()


def wide_file(highlight):
    return store.read(highlight.key_of("horizontal.mp4"))


def news():
    return list(Event.objects.filter(kind="post").values_list("description", flat=True))


def test_one_press_posts_a_highlight_with_its_words_and_thumbnail(highlight, google, operator, viewer):
    url = reverse("highlight", args=[highlight.pk])
    assert '<option value="private" selected>' in operator.get(url).text
    act(operator, "post_highlight", highlight.pk, kind="short", privacy="unlisted")
    assert "already" in refused(operator, "post_highlight", highlight.pk, kind="short", privacy="public")
    uploading.send_next()
    assert google.channel.privacies() == ["private"]  # until we have its id on record
    work_on_posts()

    ((video_id, video),) = google.channel.videos.items()
    assert google.channel.files[video_id] == store.read(highlight.key_of("vertical.mp4"))
    assert google.channel.thumbnails[video_id] == store.read(highlight.key_of("thumb.jpg"))
    assert (video["snippet"]["title"], video["snippet"]["description"]) == (
        highlight.title,
        highlight.description,
    )
    assert (video["status"]["privacyStatus"], video["status"]["embeddable"]) == ("unlisted", True)
    assert Post.objects.values_list("state", "actual_privacy").get() == ("posted", "unlisted")
    assert (video_id in operator.get(url).text, "YouTube" in viewer.get(url).text) == (True, False)
    assert quota.used_today() >= google.units


def test_a_film_carries_its_chapters_and_is_hidden_with_any_clip(
    highlight, google, operator, driver, tmp_path
):
    second = add_highlight(driver, tmp_path, 1).clip
    film = make_compilation(Order(30, best=True, title="Foxes", clip_ids=(highlight.clip_id, second.pk)))
    Compilation.objects.update(chapters="00:00 Fox\n00:10 Badger\n00:20 Fox\n")
    act(operator, "post_film", film.pk, privacy="public")
    work_on_posts()
    (video,) = google.channel.videos.values()
    assert (video["snippet"]["title"], "\n00:10 Badger\n" in video["snippet"]["description"]) == (
        "Foxes",
        True,
    )
    assert (google.channel.privacies(), len(google.channel.thumbnails)) == (["public"], 1)

    act(operator, "delete_compilation", film.pk)
    pulls.pull(second.as_queryset())
    jobs.change_privacy()
    assert google.channel.privacies() == ["private"]


def test_words_are_made_to_fit():
    snippet = texts.snippet("<b>\n" + "ü" * 200, "<i>" + "🦊" * 2000)
    assert (len(snippet["title"]), len(snippet["description"].encode())) == (100, 4999)
    assert not set("".join(snippet.values())) & set("<>\n")


@pytest.mark.parametrize("seed", range(12))
def test_whatever_fails_there_is_exactly_one_video(highlight, google, seed):
    chance = random.Random(seed)
    faults = [
        DROPPED,
        REPLY_LOST,
        REPLY_LOST,
        Refusal(503, "backendError"),
        Refusal(401, "authError"),
        None,
        None,
        None,
    ]
    for method in ("videos.insert", "upload", "videos.list", "videos.update", "thumbnails.set"):
        google.faults[method] = chance.choices(faults, k=20 if method == "upload" else 3)
    orders.post_highlight(highlight, "wide", "public")
    for _ in range(40):
        if chance.random() < 0.1:
            google.sessions.clear()
        work_on_posts(1)
        if Post.objects.get().state == "posted":
            break
    assert (list(google.channel.files.values()), google.channel.privacies()) == (
        [wide_file(highlight)],
        ["public"],
    )


@pytest.mark.parametrize("forgets_the_session", [False, True])
def test_a_lost_last_reply_makes_no_second_video(highlight, google, forgets_the_session):
    google.faults["upload"] = [None] * (len(wide_file(highlight)) // PIECE) + [REPLY_LOST] * 2
    orders.post_highlight(highlight, "wide", "public")
    uploading.send_next()
    assert (len(google.channel.videos), Post.objects.get().video_id) == (1, "")
    if forgets_the_session:
        google.sessions.clear()
    work_on_posts()
    assert (google.channel.privacies(), google.calls.count("videos.insert")) == (["public"], 1)


def test_an_upload_goes_on_from_where_it_was(highlight, google, operator):
    google.faults["upload"] = [None, None, Refusal(503, "backendError")]
    orders.post_highlight(highlight, "wide", "private")
    uploading.send_next()
    page = operator.get(reverse("youtube")).text
    assert ("Being sent: 4" in page, [one for one in google.secrets if one in page]) == (True, [])
    assert not uploading.send_next()  # it waits
    work_on_posts()
    pieces = len(wide_file(highlight)) // PIECE + 1
    assert google.calls.count("upload") == pieces + 2  # the one that failed, and a question


def test_a_highlight_that_is_edited_midway_is_sent_afresh(highlight, google, driver):
    google.faults["upload"] = [None, Refusal(503, "backendError")]
    orders.post_highlight(highlight, "wide", "public")
    uploading.send_next()
    by_hand.edit(highlight, Span(0, 3), "A new title", "")
    driver.drain()
    work_on_posts()
    assert list(google.channel.files.values()) == [wide_file(highlight)]
    assert [one["snippet"]["title"] for one in google.channel.videos.values()] == ["A new title"]


@pytest.mark.parametrize("after_pieces", [0, 2, 5])
def test_a_clip_that_is_pulled_on_its_way_is_never_seen(highlight, google, monkeypatch, after_pieces):
    def pull_in_time(*arguments):
        reply = next_chunk(*arguments)
        if google.calls.count("upload") == after_pieces:
            pulls.pull(Clip.objects.all())
        return reply

    next_chunk = HttpRequest.next_chunk
    monkeypatch.setattr(HttpRequest, "next_chunk", pull_in_time)
    orders.post_highlight(highlight, "wide", "public")
    if not after_pieces:
        pulls.pull(Clip.objects.all())
    work_on_posts()
    assert google.channel.privacies() == ["private"] * (after_pieces == 5)
    assert not google.channel.was_ever_open
    assert sum(len(one["content"]) for one in google.sessions.values()) <= after_pieces * PIECE
    assert Post.objects.get().state == ("hidden" if after_pieces == 5 else "failed")


@pytest.mark.parametrize(
    ("fault", "state", "words"),
    [
        (Refusal(403, "quotaExceeded"), "sending", "allowance"),
        (Refusal(400, "uploadLimitExceeded"), "sending", "no more videos"),
        (Refusal(401, "authError"), "sending", "Connect it again"),
        (Refusal(500, "backendError"), "sending", "We keep trying"),
        (Refusal(403, "forbidden"), "failed", "YouTube refused"),
    ],
)
def test_a_post_waits_unless_it_is_refused(highlight, google, operator, fault, state, words):
    google.faults["videos.insert"] = [fault] * 3
    post = orders.post_highlight(highlight, "wide", "public")
    uploading.send_next()
    assert (Post.objects.get().state, words in operator.get(reverse("youtube")).text) == (state, True)
    assert len(news()) == (state == "failed")
    google.faults.clear()
    if state == "failed":
        act(operator, "control_post", post.pk, command="retry")
    work_on_posts()
    assert google.channel.privacies() == ["public"]


@pytest.mark.parametrize(
    ("limit", "state", "words"),
    [
        ({"may_set_thumbnails": False}, "posted", "did not take its thumbnail"),
        ({"may_publish": False}, "posted", "has left it private, and not public"),
        (
            {"processed_as": {"uploadStatus": "rejected", "rejectionReason": "length"}},
            "failed",
            "longer than",
        ),
    ],
)
def test_what_the_account_does_not_allow_is_read_back(highlight, google, limit, state, words):
    vars(google.channel).update(limit)
    orders.post_highlight(highlight, "wide", "public")
    work_on_posts()
    assert (Post.objects.get().state, words in Post.objects.get().detail) == (state, True)


def blur(clip):
    masks.redraw(clip.camera, [], [(Mask.Kind.BLUR, Box(0, 0, 0.2, 0.2))])


def never_air(clip):
    clip.area.never_aired = "Fox"
    clip.area.save()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda clip: pulls.pull(clip.as_queryset()), "pulled"),
        (lambda clip: decisions.decide(clip, Action.PERSON, Span(1, 2), None), "person"),
        (lambda clip: decisions.decide(clip, Action.MUTE, Span(1, 2), None), "voice"),
        (lambda clip: clip.as_queryset().update(held_reason="It may be a person."), "held"),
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
    assert ["is now private on YouTube" in one and words in one for one in news()] == [True]
    assert "1 video on YouTube has been made private" in operator.get(reverse("home")).text
    act(operator, "control_post", posted.pk, command="seen")
    assert "made private" not in operator.get(reverse("home")).text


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
        fresh_start.carry_out()
        jobs.change_privacy()
        catch_up(driver)
        jobs.change_privacy()
    assert google.channel.privacies() == ["public"]


def test_sound_that_was_borrowed_from_elsewhere_in_the_clip_counts():
    pieces = [SoundPiece(Span(0, 2), CLIP, 0), SoundPiece(Span(2, 4), CLIP, 20)]
    posted = EditList([Span(0, 4)], [], [], [], replaced=[Span(2, 4)], sound=pieces)
    reasons = [
        changes.why_to_hide(posted, span, replace(posted, replaced=[Span(2, 4), Span(20, 21)]), [])
        for span in (Span(0, 2), Span(0, 4))
    ]
    assert reasons == ["", changes.SOUND]


@pytest.mark.parametrize(
    "fault", [DROPPED, Refusal(403, "quotaExceeded"), Refusal(403, "forbidden"), Refusal(401, "authError")]
)
def test_hiding_is_tried_until_it_works_and_is_trouble_meanwhile(posted, google, fault):
    def is_trouble():
        return any(one.name == "hiding" and one.state == State.TROUBLE for one in youtube_checks.connection())

    google.faults["videos.update"] = [fault] * 99
    pulls.pull(Clip.objects.all())
    work_on_posts(12)
    assert (is_trouble(), google.channel.privacies(), Post.objects.get().wait_s <= 300) == (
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


def test_posting_again_after_a_pull_is_undone_brings_back_the_same_video(posted, highlight, google):
    pulls.pull(Clip.objects.all())
    jobs.change_privacy()
    pulls.restore(Clip.objects.all())
    work_on_posts()
    assert google.channel.privacies() == ["private"]
    orders.post_highlight(highlight, "wide", "public")
    work_on_posts()
    assert google.channel.privacies() == ["public"]


def test_a_post_outlasts_the_restore_of_an_older_backup(posted, google):
    preserved = preserved_state.read()
    Post.objects.all().delete()
    preserved_state.apply(preserved)
    jobs.change_privacy()
    assert google.channel.privacies() == ["public"]
    pulls.pull(Clip.objects.all())
    jobs.change_privacy()
    assert google.channel.privacies() == ["private"]


def test_rules_are_off_then_wait_for_approval_and_keep_to_their_cap(
    highlight, google, operator, driver, tmp_path
):
    def states():
        rules.apply()
        work_on_posts()
        return list(Post.objects.order_by("pk").values_list("state", flat=True))

    assert states() == []
    defaults = operator.get(reverse("youtube")).context["rules_form"].initial
    assert (defaults["privacy"], defaults["needs_approval"]) == ("private", True)
    act(
        operator,
        "save_posting_rules",
        privacy="public",
        highlights_as="short",
        daily_cap=1,
        needs_approval="on",
    )
    assert states() == []  # the archive is left alone

    for number in (1, 2):
        add_highlight(driver, tmp_path, number)
    assert (states(), google.channel.videos, "approval" in news()[0]) == (["proposed"], {}, True)
    act(operator, "control_post", Post.objects.get().pk, command="cancel")
    assert states() == ["cancelled"]

    act(operator, "save_posting_rules", privacy="public", highlights_as="short", daily_cap=1)
    for _ in range(2):
        Post.objects.update(made_at=timezone.now() - timedelta(hours=25))
        assert states() == ["cancelled", "posted"]
    assert google.channel.privacies() == ["public"]


def test_the_weeks_film_is_proposed_once(highlight, operator):
    act(operator, "save_posting_rules", privacy="private", weekly_film="on", daily_cap=5, needs_approval="on")
    Clip.objects.update(time_doubtful=False)
    day = highlight.clip.local_time.date()
    make_compilation(Order(8, since=day, until=day, best=True, is_weekly=True))
    rules.apply()
    rules.apply()
    act(operator, "control_post", Post.objects.get().pk, command="approve")
    work_on_posts()
    assert Post.objects.values_list("state", "title").get() == (
        "posted",
        f"Wildlife Camera: {day.day} {day:%B %Y}",
    )


def test_the_busiest_day_takes_less_than_half_of_the_quota(highlight, google):
    def units_for(do):
        before = google.units
        do()
        return google.units - before

    def replace_the_broadcast():
        google.channel.end_broadcast()
        check_live(3)
        assert google.channel.live

    def post():
        orders.post_highlight(highlight, "wide", "public")
        work_on_posts()

    live_settings.go_live()
    check_live(3)
    costs = [units_for(one) for one in (check_live, replace_the_broadcast, post)]
    pulls.pull(Clip.objects.all())
    counts = [24 * 60, restarts.MOST_A_DAY + 1, PostingRules.MOST_A_DAY]
    day = (
        sum(map(mul, costs, counts)) + units_for(jobs.change_privacy) + 24
    )  # the hourly check of the sign-in
    print(f"Units for a check, a new broadcast and a post: {costs}. For the day: {day}.")
    assert day < quota.DAILY_UNITS / 2


def test_a_highlight_that_is_renamed_is_not_posted_twice(posted, highlight, operator, driver):
    act(operator, "judge_sightings", do="rename", name="Badger", sighting=highlight.clip.sightings.get().pk)
    catch_up(driver)
    renamed = Highlight.objects.exclude(pk=highlight.pk).get()
    assert "already" in refused(operator, "post_highlight", renamed.pk, kind="wide", privacy="public")
    assert posted.video_id in operator.get(reverse("highlight", args=[renamed.pk])).text


def test_a_video_that_is_made_public_in_studio_is_hidden_at_each_pull(posted, google):
    orders.hide(posted)
    jobs.change_privacy()
    for _ in range(2):
        google.channel.videos[posted.video_id]["status"]["privacyStatus"] = "public"
        pulls.pull(Clip.objects.all())
        work_on_posts(2)
        assert google.channel.privacies() == ["private"]
        pulls.restore(Clip.objects.all())
        jobs.change_privacy()
    assert len(news()) == 2


def test_a_cancelled_upload_whose_reply_was_lost_is_taken_up_again(highlight, google):
    google.faults["upload"] = [None] * (len(wide_file(highlight)) // PIECE) + [REPLY_LOST] * 2
    post = orders.post_highlight(highlight, "wide", "private")
    uploading.send_next()
    orders.cancel(post)
    orders.post_highlight(highlight, "wide", "public")
    work_on_posts()
    assert google.channel.privacies() == ["public"]


def test_a_pull_just_before_an_erase_is_not_forgotten(posted, google):
    pulls.pull(Clip.objects.all())
    fresh_start.ask_for(erase=True)
    fresh_start.carry_out()
    jobs.change_privacy()
    assert google.channel.privacies() == ["private"]


def test_a_standing_refusal_to_hide_leaves_quota_for_the_rest(posted, google):
    google.faults["videos.update"] = [Refusal(403, "forbidden")] * 99
    pulls.pull(Clip.objects.all())
    work_on_posts(18)
    assert Post.objects.get().wait_s == 3600
