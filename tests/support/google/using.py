"""Drives our side of YouTube a step at a time, as the services would."""

from highlights.models import Post
from highlights.posting import jobs, uploading
from streaming.models import YouTubeLive, YouTubeSignIn
from streaming.youtube import live, sign_in
from tests.support.google.server import CLIENT_ID, CLIENT_SECRET


def connect(google):
    sign_in.begin(CLIENT_ID, CLIENT_SECRET)
    google.type_code(YouTubeSignIn.objects.get().user_code)
    jobs.keep_connected()


def check_live(times=1, reconnect=lambda *arguments: None):
    """Returns the seconds that it wanted to wait in all, before the last check."""
    waited_s = 0
    for _ in range(times):
        waited_s += wait_s_of(YouTubeLive.load())
        YouTubeLive.objects.update(tried_at=None)
        live.check_if_due(reconnect)
    return waited_s


def work_on_posts(rounds=4):
    for _ in range(rounds):
        Post.objects.update(tried_at=None)
        uploading.send_next()
        jobs.change_privacy()


def wait_s_of(row):
    return (row.not_before - row.tried_at).total_seconds() if row.tried_at else 0
