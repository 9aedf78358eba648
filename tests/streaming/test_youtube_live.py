"""The broadcast, a check at a time. tests/system has it with a real stream."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from clips.models import Clip, Event
from streaming.models import Airing, Channel, Destination, StreamSession, YouTubeLive
from streaming.programme import controls, dark_time
from streaming.youtube import live_settings, quota, restarts
from tests.support.console import act
from tests.support.google.channel import Refusal
from tests.support.google.server import DROPPED, REPLY_LOST
from tests.support.google.using import check_live, connect, wait_s_of
from tests.support.records import clip_at
from wildlife_site.ops.monitoring import youtube_checks
from wildlife_site.ops.monitoring.conditions import State


@pytest.fixture
def youtube(google):
    google.channel.may_stop_recording = True
    connect(google)
    live_settings.go_live()
    Destination.objects.update(state="sending")
    Channel.change(reported_at=timezone.now())
    return google.channel


@pytest.fixture
def on_air(youtube):
    checks_until_live()
    return youtube


def condition():
    return next(youtube_checks.broadcast(Destination.objects.get(is_connected_youtube=True)))


def checks_until_live(most=30):
    """Returns the seconds that they would have taken."""
    waited_s = 0
    for _ in range(most):
        waited_s += check_live()
        if YouTubeLive.load().is_live:
            return waited_s
    raise AssertionError(f"It is not live: {YouTubeLive.load().error}")


def test_it_goes_live_with_the_users_title_and_keeps_nothing(youtube, operator):
    act(operator, "save_broadcast", title="Foxes <live>", privacy="unlisted", go_live="on")
    assert (Destination.objects.get().is_dark, condition().state) == (True, State.STARTING)
    checks_until_live()

    (broadcast,) = youtube.live
    details, destination = broadcast["contentDetails"], Destination.objects.get()
    assert (broadcast["snippet"]["title"][:5], broadcast["status"]["privacyStatus"]) == ("Foxes", "unlisted")
    assert [details[name] for name in ("recordFromStart", "enableDvr", "enableAutoStop")] == [False] * 3
    assert destination.secret_url == f"{youtube.ingestion_address}/{youtube.stream_key}"
    assert (destination.is_dark, condition().state) == (False, State.WELL)
    for name in ("admin:streaming_channel_changelist", "youtube"):
        text = operator.get(reverse(name), follow=True).text
        assert (">Live</span> 7 watching" in text, f"watch?v={broadcast['id']}" in text) == (True, True)
        assert youtube.stream_key not in text


def test_a_broadcast_that_has_ended_is_replaced_within_two_minutes(on_air):
    on_air.end_broadcast()
    assert checks_until_live() <= 80
    assert (len(on_air.live), len(on_air.broadcasts), len(on_air.streams)) == (1, 2, 1)
    assert "new link" in Event.objects.get(kind="post").description


@pytest.mark.parametrize(
    "fault", [DROPPED, REPLY_LOST, Refusal(500, "backendError")], ids=["dropped", "lost", "500"]
)
@pytest.mark.parametrize(
    "method",
    ["liveStreams.insert", "liveBroadcasts.insert", "liveBroadcasts.bind", "liveBroadcasts.transition"],
)
def test_whichever_request_fails_one_broadcast_goes_live(youtube, google, method, fault):
    # Google's library sends a request again at once if the connection is closed.
    google.faults[method] = [fault, DROPPED]
    checks_until_live()
    assert (len(youtube.live), len(youtube.broadcasts), len(youtube.streams)) == (1, 1, 1)


@pytest.mark.parametrize(
    "fault", [DROPPED, Refusal(503, "backendError"), Refusal(403, "quotaExceeded"), Refusal(401, "authError")]
)
def test_it_goes_on_sending_while_youtube_cannot_be_asked(on_air, google, operator, fault):
    before = Destination.objects.values().get()
    google.faults["liveBroadcasts.list"] = [fault] * 50
    assert check_live(5) == 300
    assert (Destination.objects.values().get(), condition().state) == (before, State.WELL)

    YouTubeLive.objects.update(checked_at=timezone.now() - timedelta(minutes=20))
    assert "We cannot tell whether" in condition().trouble_text
    assert ">Live<" not in operator.get(reverse("youtube")).text
    google.faults.clear()
    check_live()
    assert (condition().state, len(on_air.broadcasts)) == (State.WELL, 1)


def test_a_refusal_is_explained_and_costs_little(youtube, google):
    google.faults["liveBroadcasts.insert"] = [Refusal(403, "liveStreamingNotEnabled")] * 99
    check_live(13)
    checks_a_day = 24 * 3600 / wait_s_of(YouTubeLive.load())
    assert (condition().state, "youtube.com/features" in condition().trouble_text) == (State.TROUBLE, True)
    assert quota.used_today() + 53 * checks_a_day < quota.DAILY_UNITS / 3


def test_a_channel_that_must_be_recorded_goes_live_after_one_press(youtube, operator):
    def is_asked():
        return "Allow the recording and go live" in operator.get(reverse("youtube")).text

    youtube.may_stop_recording = False
    act(operator, "save_broadcast", title="Foxes", privacy="public")
    assert not is_asked()
    check_live(2)
    assert (is_asked(), youtube.broadcasts, condition().state) == (True, {}, State.TROUBLE)
    assert "stays in the recording" in condition().trouble_text
    assert wait_s_of(YouTubeLive.load()) > 3600

    # The page is loaded afresh, or its form would take the consent back at the next Save.
    assert act(operator, "control_youtube", command="allow_recording")["url"] == reverse("youtube")
    assert YouTubeLive.load().is_due
    checks_until_live()
    (broadcast,) = youtube.live
    assert (broadcast["snippet"]["title"], broadcast["contentDetails"]["enableDvr"]) == ("Foxes", False)
    assert not is_asked()

    youtube.may_stop_recording = True
    act(operator, "save_broadcast", privacy="public")
    check_live(4)
    assert [broadcast["contentDetails"]["recordFromStart"] for broadcast in youtube.live] == [False]


def test_another_refusal_is_not_blamed_on_the_recording(youtube, google):
    google.faults["liveBroadcasts.insert"] = [Refusal(403, "forbidden")]
    check_live(2)
    assert YouTubeLive.load().error.startswith("YouTube refused")


def test_made_for_kids_is_declared_when_a_broadcast_is_made(on_air, operator):
    def declared():
        return [broadcast["status"]["selfDeclaredMadeForKids"] for broadcast in on_air.live]

    act(operator, "save_broadcast", title="Badgers", privacy="public", made_for_kids="on")
    check_live()
    assert declared() == [False]
    on_air.end_broadcast()
    checks_until_live()
    assert declared() == [True]


def test_settings_are_changed_in_place_and_studios_changes_stay(on_air, operator):
    (broadcast,) = on_air.live
    act(operator, "save_broadcast", title="Badgers", privacy="public")
    check_live()
    assert (broadcast["snippet"]["title"], YouTubeLive.load().actual_privacy) == ("Badgers", "public")
    broadcast["status"]["privacyStatus"] = "unlisted"
    check_live()
    assert (on_air.live, YouTubeLive.load().actual_privacy) == ([broadcast], "unlisted")


def test_youtubes_warnings_are_shown(on_air, operator):
    on_air.issues = [{"severity": "warning", "description": "The <b>bitrate</b> is low."}]
    check_live()
    assert "YouTube warns: The &lt;b&gt;bitrate" in operator.get(reverse("youtube")).text


def test_a_connection_that_youtube_does_not_see_is_made_afresh(on_air):
    on_air.is_receiving, reconnected = lambda: False, []
    check_live(13, lambda *arguments: reconnected.append(arguments))
    assert (len(reconnected), Destination.objects.get().is_dark, condition().state) == (
        2,
        True,
        State.TROUBLE,
    )
    on_air.is_receiving = lambda: True
    check_live()
    assert (Destination.objects.get().is_dark, len(on_air.broadcasts)) == (False, 1)


def test_a_broadcast_that_never_starts_is_replaced(youtube):
    youtube.starts_broadcasts = False
    check_live(2)
    (stuck,) = youtube.broadcasts
    check_live(17)
    youtube.starts_broadcasts = True
    checks_until_live()
    assert stuck not in youtube.broadcasts


def test_a_stream_that_is_deleted_in_studio_is_made_again(on_air):
    on_air.streams.clear()
    on_air.stream_key = "another"
    check_live(5)
    assert Destination.objects.get().stream_key == "another"
    assert [broadcast["contentDetails"]["boundStreamId"] for broadcast in on_air.live] == list(on_air.streams)


@pytest.mark.parametrize("stop", [live_settings.stop, lambda: controls.switch(on=False)])
def test_stopping_ends_the_broadcast_and_then_asks_nothing(on_air, google, stop):
    stop()
    assert YouTubeLive.load().is_due
    check_live()
    calls = len(google.calls)
    check_live(3)
    assert (on_air.live, len(google.calls), YouTubeLive.load().lost_times) == ([], calls, [])


def test_after_a_restore_the_broadcast_that_is_live_is_taken_up(on_air):
    YouTubeLive.objects.update(broadcast_id="", stream_id="", is_live=False, is_started=False)
    checks_until_live()
    assert (len(on_air.broadcasts), len(on_air.streams)) == (1, 1)


def test_broadcasts_that_keep_ending_are_spread_out(on_air):
    for _ in range(restarts.AT_ONCE):
        on_air.end_broadcast()
        checks_until_live()
    on_air.end_broadcast()
    check_live(20)
    assert (on_air.live, "the next one waits until" in condition().trouble_text) == ([], True)
    live_settings.go_live()
    assert checks_until_live()


@given(st.lists(st.floats(1, 20_000), max_size=60))
def test_no_day_has_more_than_its_share_of_new_broadcasts(lifetimes_s):
    now, lost, started = 0, [], []
    for lifetime_s in lifetimes_s:
        lost.append(now := now + lifetime_s)
        while (allowed_at := restarts.allowed_at(lost, now)) > now:
            now = allowed_at
        started.append(now)
        assert len(restarts.of_the_last_day(started, now)) <= restarts.MOST_A_DAY + 1


def test_clips_that_were_sent_in_the_dark_have_not_aired(on_air, area):
    clips = [clip_at(area.camera(), f"2026-06-20T22:0{minute}").pk for minute in range(4)]
    start, last_week = timezone.now() - timedelta(hours=1), timezone.now() - timedelta(days=7)
    ours, twitch = (
        StreamSession.objects.create(destination=each_destination, started_at=start)
        for each_destination in (Destination.objects.get(), Destination.objects.create(name="Twitch"))
    )

    def air(clip_id, minute, *sessions, earlier=None):
        at = start + timedelta(minutes=minute)
        times = {"started_at": at, "ended_at": at + timedelta(seconds=50), "earlier_aired_at": earlier}
        airing = Airing.objects.create(clip_id=clip_id, outcome="aired", **times)
        airing.sessions.set(sessions)
        Clip.objects.filter(pk=clip_id).update(aired_at=at)
        return airing

    air(clips[0], 0, ours)
    air(clips[1], 1, ours)  # it ends halfway through this one
    air(clips[2], 2, ours, twitch)
    air(clips[3], 3, ours, earlier=last_week)
    air(clips[1], 4, ours, earlier=start + timedelta(minutes=1))
    YouTubeLive.objects.update(seen_live_at=start)
    on_air.end_broadcast((start + timedelta(seconds=80)).isoformat())
    checks_until_live()

    outcomes = Airing.objects.order_by("pk").values_list("outcome", flat=True)
    assert list(outcomes) == ["aired", "unseen", "aired", "unseen", "unseen"]
    aired_at = [Clip.objects.get(pk=pk).aired_at for pk in clips]
    assert aired_at == [start, None, start + timedelta(minutes=2), last_week]

    # One that the director records only now, and one that begins once it is live again.
    late = [air(clips[1], 59.9, ours).pk, air(clips[1], 61, ours).pk]
    dark_time.discount(Airing.objects.filter(pk__in=late))
    assert list(outcomes.all())[-2:] == ["unseen", "aired"]


def test_one_failure_after_a_long_dark_time_is_tried_again_soon(on_air, google):
    on_air.is_receiving = lambda: False
    check_live(20)
    on_air.is_receiving = lambda: True
    google.faults["liveBroadcasts.list"] = [Refusal(503, "backendError")]
    check_live()
    assert checks_until_live() <= 10


def test_clips_play_again_if_youtube_cannot_be_asked_after_a_dark_moment(on_air, google):
    on_air.is_receiving = lambda: False
    check_live()
    google.revoke()
    check_live(4)
    assert not Destination.objects.get().is_dark


def test_a_broadcast_is_never_more_open_than_was_last_wanted(on_air, google, operator):
    def privacies():
        check_live(5)
        return [broadcast["status"]["privacyStatus"] for broadcast in on_air.live]

    act(operator, "save_broadcast", privacy="public")
    assert privacies() == ["public"]
    google.faults["liveBroadcasts.update"] = [Refusal(400, "invalid")]
    act(operator, "save_broadcast", privacy="unlisted")
    assert privacies() == ["unlisted"]

    on_air.live[0]["status"]["privacyStatus"] = "private"  # in YouTube Studio
    check_live()
    on_air.end_broadcast()
    assert privacies() == ["private"]


def test_a_broadcast_that_may_not_start_is_replaced(youtube, google):
    google.faults["liveBroadcasts.transition"] = [Refusal(403, "invalidTransition")] * 4
    checks_until_live()
    assert (google.calls.count("liveBroadcasts.insert"), len(youtube.broadcasts)) == (2, 1)
