"""What the console says of a destination."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from streaming.models import Channel, Destination, YouTubeAccount, YouTubeLive
from streaming.programme import destination_status
from wildlife_site.ops.monitoring import checks

LIST, CHANNEL = "admin:streaming_destination_changelist", "admin:streaming_channel_changelist"


@pytest.fixture
def running(area):
    Channel.change(switched_on=True, reported_at=timezone.now())


@pytest.mark.parametrize(
    ("model", "change", "label"),
    [
        (Destination, {}, "Live"),
        (Destination, {"state": "down"}, "Down"),
        (Destination, {"state": "connecting"}, "Connecting"),
        (YouTubeLive, {"is_live": False}, "Not live yet"),
        (YouTubeLive, {"error": "Google no longer lets us use your YouTube channel."}, "Sending"),
        (Channel, {"switched_on": False}, "Not sending"),
        (Channel, {"reported_at": timezone.now() - timedelta(hours=1)}, "Not sending"),
    ],
)
def test_every_page_says_live_only_while_it_is_sent_and_shown(running, operator, model, change, label):
    YouTubeAccount.objects.create(pk=1)
    YouTubeLive.objects.create(pk=1, is_live=True, checked_at=timezone.now())
    Destination.objects.create(name="Tube", is_connected_youtube=True, state="sending")
    model.objects.update(**change)
    assert f">{label}</span>" in operator.get(reverse(LIST)).text
    for name in (CHANNEL, "youtube"):
        assert f">{label}</span>" in operator.get(reverse(name), follow=True).text


@pytest.mark.parametrize(
    ("fields", "label"),
    [
        ({}, "Sending with no key"),
        ({"needs_no_key": True}, "Sending"),
        ({"stream_key": "key"}, "Sending"),
        ({"url": "rtmp://127.0.0.1/live/key"}, "Sending"),
        ({"from_environment": True}, "Sending"),
        ({"enabled": False}, "Not sending"),
    ],
)
def test_a_destination_that_has_lost_its_key_is_pointed_out(running, fields, label):
    destination = Destination(**{"url": "rtmp://127.0.0.1/live", "state": "sending"} | fields)
    assert destination_status.of(destination, Channel.load()).label == label


@pytest.mark.parametrize(
    ("height", "video_kbps", "advice", "leads_to_settings"),
    [
        (1080, None, "Choose 720p", True),
        (720, None, "Choose 480p", True),
        (360, 3000, "bitrate below 3000 kbps", True),
        (360, None, "faster internet connection", False),
        (1080, 1000, "faster internet connection", False),
    ],
)
def test_a_slow_uplink_is_only_advised_to_send_less(running, height, video_kbps, advice, leads_to_settings):
    Channel.change(height=height, video_kbps=video_kbps)
    Destination.objects.create(name="Twitch", state="slow", detail="The uplink carries only 500 kbps.")
    _, condition = checks.channel()
    assert advice in condition.trouble_text
    assert (condition.url == reverse(CHANNEL)) == leads_to_settings
