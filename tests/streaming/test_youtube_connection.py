"""Connecting a channel from the console, and losing it."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from jsonschema import ValidationError

from highlights.posting.jobs import keep_connected
from streaming.models import Destination, YouTubeAccount, YouTubeSignIn
from streaming.youtube import errors, live_settings
from streaming.youtube.client import YouTube
from streaming.youtube.quota import Purpose
from tests.support.console import act, refused
from tests.support.google import discovery
from tests.support.google.channel import Refusal
from tests.support.google.server import CLIENT_ID, CLIENT_SECRET, DROPPED
from tests.support.google.using import check_live, connect, wait_s_of
from wildlife_site.console import settings_file
from wildlife_site.logs import without_secrets
from wildlife_site.ops.monitoring import youtube_checks
from wildlife_site.ops.monitoring.conditions import State


def begin(operator, google, answer="allowed", **typed):
    act(operator, "connect_youtube", **{"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET} | typed)
    google.type_code(YouTubeSignIn.objects.get().user_code, answer)


def poll():
    YouTubeSignIn.objects.update(tried_at=None)
    keep_connected()


def page(operator):
    return operator.get(reverse("youtube")).text


def troubles():
    return [condition.name for condition in youtube_checks.connection() if condition.state == State.TROUBLE]


def test_a_channel_is_connected_by_typing_a_code(google, operator):
    begin(operator, google, "authorization_pending", client_id=f' "https://{CLIENT_ID}"\n')
    poll()
    code = YouTubeSignIn.objects.get().user_code
    pages = [page(operator)]
    assert code in pages[0]

    google.type_code(code, "slow_down")
    poll()
    keep_connected()
    assert (wait_s_of(YouTubeSignIn.objects.get()), google.calls.count("token")) == (5, 2)

    google.type_code(code)
    poll()
    pages += [
        page(operator),
        operator.get(reverse("history")).text,
        settings_file.export(),
    ]
    assert "Connected to Creek Cam" in pages[1]
    assert not YouTubeSignIn.objects.exists()
    assert not [secret for secret in google.secrets for text in pages if secret in text]
    assert {without_secrets(secret) for secret in google.secrets if not secret.startswith("AH-")} == {
        "[secret]"
    }


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ({"client_id": "my project"}, "apps.googleusercontent.com"),
        ({"client_id": "1-other.apps.googleusercontent.com"}, "TVs and Limited Input devices"),
        ({"client_secret": ""}, "Copy it from Google"),
    ],
)
def test_a_wrong_client_is_explained(google, operator, typed, words):
    fields = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET} | typed
    assert words in refused(operator, "connect_youtube", **fields)


@pytest.mark.parametrize(
    ("answer", "spoil", "words"),
    [
        ("access_denied", lambda google: None, "If you did not refuse it yourself"),
        ("allowed", lambda google: YouTubeSignIn.objects.update(client_secret="x"), "Copy them again"),
        ("allowed", lambda google: google.token_extras.update(scope="openid"), "Tick that box"),
        ("allowed", lambda google: setattr(google.channel, "title", ""), "has no YouTube channel"),
        (
            "authorization_pending",
            lambda google: YouTubeSignIn.objects.update(expires_at=timezone.now() - timedelta(seconds=1)),
            "not typed in time",
        ),
    ],
)
def test_a_sign_in_that_fails_says_why_and_keeps_no_secret(google, operator, answer, spoil, words):
    begin(operator, google, answer)
    spoil(google)
    poll()
    assert words in YouTubeSignIn.objects.get(has_failed=True).error
    assert not google.secrets & set(YouTubeSignIn.objects.values_list().get())
    assert not YouTubeAccount.objects.exists()


def test_an_api_that_is_not_enabled_needs_no_second_code(google, operator):
    google.faults["channels.list"] = [Refusal(403, "accessNotConfigured"), DROPPED, DROPPED]
    begin(operator, google)
    poll()
    assert "is not enabled in your Google project" in page(operator)
    poll()
    poll()
    assert YouTubeAccount.objects.get().title == "Creek Cam"


def test_a_project_that_is_not_published_needs_a_test_user_who_is_reminded_each_week(google, operator):
    google.is_published = False
    connect(google)
    assert "add yourself as a test user" in YouTubeSignIn.objects.get(has_failed=True).error

    google.is_test_user = True
    connect(google)
    assert ("Google will end this connection on" in page(operator), troubles()) == (True, [])
    YouTubeAccount.objects.update(token_expires_at=timezone.now() + timedelta(hours=47))
    assert troubles() == ["expiry"]
    YouTubeAccount.objects.update(is_signed_out=True)
    assert troubles() == ["sign_in"]

    begin(operator, google, client_secret="")
    poll()
    assert troubles() == []


def test_a_revoked_token_is_trouble_until_it_is_connected_again(google, operator):
    connect(google)
    google.access_tokens.clear()  # as after an hour
    YouTubeAccount.objects.update(tried_at=None)
    keep_connected()
    assert troubles() == []

    google.revoke()
    YouTubeAccount.objects.update(tried_at=None)
    keep_connected()
    assert troubles() == ["sign_in"]
    assert (
        "Google no longer lets us use your YouTube channel, Creek Cam" in operator.get(reverse("home")).text
    )

    begin(operator, google, client_secret="")
    poll()
    assert troubles() == []


@pytest.mark.parametrize(
    ("method", "fault", "error"),
    [
        ("channels.list", Refusal(401, "authError"), errors.SignedOut),
        ("channels.list", Refusal(403, "insufficientPermissions"), errors.SignedOut),
        ("channels.list", Refusal(403, "quotaExceeded"), errors.OverLimit),
        ("channels.list", Refusal(403, "rateLimitExceeded"), errors.ServerFault),
        ("channels.list", Refusal(403, "forbidden"), errors.Refused),
        ("channels.list", Refusal(429, "anything"), errors.ServerFault),
        ("channels.list", Refusal(503, "backendError"), errors.ServerFault),
        ("channels.list", DROPPED, errors.Unreachable),
        ("token", Refusal(502, "badGateway"), errors.Unreachable),
        ("token", DROPPED, errors.Unreachable),
    ],
)
def test_each_reply_is_sorted_by_what_would_help(google, method, fault, error):
    connect(google)
    google.access_tokens.clear()
    google.faults[method] = [fault] * 9
    with YouTube(YouTubeAccount.objects.get(), Purpose.LIVE) as youtube, pytest.raises(error):
        youtube.items("channels", part="id", mine=True)
    assert YouTubeAccount.objects.get().is_signed_out == (error is errors.SignedOut)


def test_disconnecting_ends_the_broadcast_and_revokes_the_token(google, operator):
    connect(google)
    live_settings.allow_recording()
    live_settings.go_live()
    check_live(4)
    assert google.channel.live
    act(operator, "control_youtube", command="disconnect")
    assert (google.channel.live, google.refresh_tokens, Destination.objects.count()) == ([], set(), 0)


def test_birdnets_licence_is_mentioned_once_there_is_somewhere_to_publish(google, operator, driver):
    def is_mentioned():
        return "licence is non-commercial" in page(operator)

    assert not is_mentioned()
    connect(google)
    assert is_mentioned()
    driver.tune(name_by_sound=False)
    assert not is_mentioned()
    driver.tune(name_by_sound=True)
    act(operator, "note_birdnet_licence")
    assert not is_mentioned()


def test_the_form_for_a_stream_key_says_how_to_turn_auto_stop_off(operator):
    assert "turn off “Enable Auto-stop”" in operator.get(reverse("admin:streaming_destination_add")).text


@pytest.mark.parametrize(
    ("query", "body"),
    [
        ({"part": "status", "colour": "red"}, {"id": "x"}),
        ({"part": "state"}, {"id": "x"}),
        ({"part": "id"}, {"id": "x", "status": {}}),
        ({"part": "status"}, {"id": "x", "status": {"privacyStatus": "secret"}}),
        ({"part": "status"}, {"id": "x", "status": {"uploadStatus": "processed"}}),
    ],
)
def test_the_stand_in_refuses_what_the_discovery_document_does(query, body):
    method = discovery.method_for("PUT", "/youtube/v3/videos")
    discovery.check_request(method, {"part": "status"}, {"id": "x", "status": {"privacyStatus": "private"}})
    with pytest.raises((AssertionError, ValidationError)):
        discovery.check_request(method, query, body)
