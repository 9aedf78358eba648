"""`wildlife up` with a stand-in for Google, and a real RTMP server as YouTube's."""

import os
import random

import pytest

from tests.support.footage import ANIMAL, noise_with, scene
from tests.support.google.channel import Refusal
from tests.support.google.server import CLIENT_ID, CLIENT_SECRET, Google
from tests.support.home import Home, wait_for
from tests.support.receiver import KEY, Receiver, clip_hz, clips_heard

pytestmark = pytest.mark.long


class Site:
    def __init__(self, home, running, browser, google, receiver):
        self.home, self.running, self.google, self.receiver = home, running, google, receiver
        self._browser, self._address = browser

    def do(self, path, **form):
        token = {"csrfmiddlewaretoken": self._browser.cookies["csrftoken"]}
        response = self._browser.post(
            f"{self._address}/admin/do/{path}", form | token, headers={"Accept": "application/json"}
        )
        assert response.ok, response.text

    def wait_until_page_says(self, words):
        wait_for(
            lambda: words in self._browser.get(f"{self._address}/admin/youtube/").text, words, every_s=0.5
        )

    def outcomes(self):
        return [row for (row,) in self.home.query("SELECT outcome FROM streaming_airing ORDER BY id")]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its tests run in order."""
    folder = tmp_path_factory.mktemp("youtube")
    with Receiver(folder / "receiver") as receiver, Google() as google:
        channel = google.channel
        channel.ingestion_address, channel.stream_key = receiver.url.removesuffix(f"/{KEY}"), KEY
        channel.is_receiving = receiver.is_receiving
        home = Home.with_fakes(folder / "home", WILDLIFE_GOOGLE_URL=google.url)
        with home.up() as running, running.browser() as browser:
            site = Site(home, running, browser, google, receiver)
            site.do("connect-youtube", client_id=CLIENT_ID, client_secret=CLIENT_SECRET)
            google.type_code(home.query("SELECT user_code FROM streaming_youtubesignin")[0][0])
            site.wait_until_page_says("Connected to Creek Cam")
            yield site
    logs = running.output + "".join(path.read_text() for path in (home.path / "logs").iterdir())
    assert [secret for secret in (KEY, *google.secrets) if secret in logs] == []
    assert "Traceback" not in logs


def test_a_broadcast_that_ends_while_bytes_flow_is_replaced_and_its_clip_plays_again(site):
    channel = site.google.channel
    site.do("save-broadcast", title="Foxes", privacy="public", go_live="on")
    site.wait_until_page_says("Allow the recording and go live")
    site.do("control-youtube", command="allow_recording")
    site.wait_until_page_says("7 watching")
    scene(site.home.path / "inbox/home/0.mp4", 6, (ANIMAL, 0, 6), sound=noise_with(6, (clip_hz(0), 0, 6)))
    wait_for(site.outcomes, "the clip to play")
    channel.end_broadcast()

    wait_for(lambda: site.outcomes() == ["unseen", "aired"], "the clip to air again")
    (broadcast,), (recording,) = channel.live, site.receiver.recordings()
    site.wait_until_page_says(f"watch?v={broadcast['id']}")
    assert [number for number, _ in clips_heard(recording)] == [0, 0]
    site.do("control-channel", command="stop")
    wait_for(lambda: not channel.live, "the broadcast to be ended")


def test_an_upload_that_is_killed_ends_as_one_video_which_a_pull_makes_private(site):
    google, chance = site.google, random.Random(19)
    # The stand-in does not play it, so any bytes will do for a long film.
    film = site.home.path / "compilations/long.mp4"
    film.parent.mkdir(exist_ok=True)
    film.write_bytes(os.urandom(size := 15_000_000))
    site.home.python(
        "from clips.models import Clip; from streaming.models import Compilation; clip = Clip.objects.get();"
        f"film = Compilation.objects.create(output={str(film)!r}, size={size}, duration_s=60);"
        "film.clips.add(clip, through_defaults={'revision': clip.revision})"
    )
    kill_at = [
        *sorted(chance.sample(range(size), 2)),
        size,
    ]  # the last loses the reply that has the video's id

    def kill_before_replying(session):
        if kill_at and len(session["content"]) >= kill_at[0]:
            kill_at.pop(0)
            site.running.service("deliver").kill()

    google.after_piece = kill_before_replying
    site.do("post-film/1", privacy="public")
    wait_for(lambda: google.channel.privacies() == ["public"], "the video")
    assert (kill_at, len(google.sessions), list(google.channel.files.values())) == (
        [],
        1,
        [film.read_bytes()],
    )

    site.do("clips", do="pull", clip=1)
    wait_for(lambda: google.channel.privacies() == ["private"], "it to be made private")
    site.wait_until_page_says("1 video on YouTube has been made private")


def test_a_video_is_made_private_through_every_kind_of_refusal(site):
    google = site.google
    site.do("clips", do="restore", clip=1)
    site.do("post-film/1", privacy="public")
    wait_for(lambda: google.channel.privacies() == ["public"], "the video")

    replies = [(500, "backendError"), (403, "quotaExceeded"), (403, "forbidden"), *[(401, "authError")] * 3]
    google.faults["videos.update"] = [Refusal(*reply) for reply in replies]
    site.do("clips", do="pull", clip=1)
    wait_for(lambda: google.channel.privacies() == ["private"], "it to be made private")
    assert google.faults["videos.update"] == []
