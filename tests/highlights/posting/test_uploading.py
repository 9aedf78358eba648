"""Uploads, a step at a time. tests/system kills real processes."""

import random

import pytest
from django.urls import reverse
from googleapiclient.http import HttpRequest

from clips.editing.spans import Span
from clips.models import Clip
from clips.publishing import pulls
from clips.storage import store
from highlights import by_hand
from highlights.models import Highlight, Post
from highlights.posting import jobs, orders, uploading
from streaming.compilation.orders import Order
from streaming.compilation.service import make_compilation
from streaming.models import Compilation, YouTubeLive
from streaming.youtube import quota, texts
from tests.support.console import act, catch_up, refused
from tests.support.google.channel import Refusal
from tests.support.google.posts import PIECE, add_highlight, news, wide_file
from tests.support.google.server import DROPPED, REPLY_LOST
from tests.support.google.using import wait_s_of, work_on_posts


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
    assert ("Being sent: 4" in page, [secret for secret in google.secrets if secret in page]) == (True, [])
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
    assert [video["snippet"]["title"] for video in google.channel.videos.values()] == ["A new title"]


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
    assert sum(len(session["content"]) for session in google.sessions.values()) <= after_pieces * PIECE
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


@pytest.mark.parametrize("made_for_kids", [False, True])
def test_a_video_says_whether_it_is_made_for_kids(highlight, google, made_for_kids):
    YouTubeLive.load().note(made_for_kids=made_for_kids)
    orders.post_highlight(highlight, "wide", "public")
    work_on_posts()
    (video,) = google.channel.videos.values()
    assert video["status"]["selfDeclaredMadeForKids"] is made_for_kids


@pytest.mark.parametrize("is_pulled_meanwhile", [False, True])
def test_thumbnails_wait_for_youtubes_limit_and_their_videos_do_not(
    highlight, google, operator, is_pulled_meanwhile
):
    google.channel.thumbnails_left = 0
    for kind in ("wide", "short"):
        orders.post_highlight(highlight, kind, "public")
        work_on_posts(2)
    while jobs.change_privacy():
        pass
    assert google.channel.privacies() == ["public", "public"]
    assert "only a few thumbnails" in operator.get(reverse("youtube")).text
    # Each try costs quota, so the second thumbnail waits behind the first.
    assert (google.calls.count("thumbnails.set"), wait_s_of(Post.objects.last())) == (1, 3 * 3600)

    google.channel.thumbnails_left = 3
    if is_pulled_meanwhile:
        pulls.pull(Clip.objects.all())
    work_on_posts()
    assert len(google.channel.thumbnails) == (0 if is_pulled_meanwhile else 2)
    assert "only a few thumbnails" not in operator.get(reverse("youtube")).text


def test_a_highlight_that_is_renamed_is_not_posted_twice(posted, highlight, operator, driver):
    act(operator, "judge_sightings", do="rename", name="Badger", sighting=highlight.clip.sightings.get().pk)
    catch_up(driver)
    renamed = Highlight.objects.exclude(pk=highlight.pk).get()
    assert "already" in refused(operator, "post_highlight", renamed.pk, kind="wide", privacy="public")
    assert posted.video_id in operator.get(reverse("highlight", args=[renamed.pk])).text


def test_a_cancelled_upload_whose_reply_was_lost_is_taken_up_again(highlight, google):
    google.faults["upload"] = [None] * (len(wide_file(highlight)) // PIECE) + [REPLY_LOST] * 2
    post = orders.post_highlight(highlight, "wide", "private")
    uploading.send_next()
    orders.cancel(post)
    orders.post_highlight(highlight, "wide", "public")
    work_on_posts()
    assert google.channel.privacies() == ["public"]
