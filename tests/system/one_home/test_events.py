"""The API, the websocket and delivery, with real workers and a real Mosquitto. The models are fakes."""

import base64
import json
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from clips.media.stills import from_jpeg
from tests.support.footage import ANIMAL, PERSON, scene, shows
from tests.support.home import wait_for
from tests.support.listeners import Hook, Mosquitto

CREEK, WOOD = 1, 2


class Api(requests.Session):
    def __init__(self, home, running, *area_ids):
        super().__init__()
        secret = home.python(f"""
from django.contrib.auth.models import User
from wildlife_site.api import tokens
from wildlife_site.api.models import Token
rights = dict(scopes=Token.Scope.values, area_ids={list(area_ids)})
print(tokens.issue(made_by=User.objects.get(username="admin"), **rights)[1])
""")
        self.headers["Authorization"], self.site = f"Bearer {secret.strip()}", f"127.0.0.1:{running.port}"

    def request(self, method, url, **options):
        return super().request(method, f"http://{self.site}/api/v1/{url.removeprefix('/api/v1/')}", **options)

    def upload(self, path, key="", **query):
        return self.post(
            "uploads",
            params={"name": path.name, **query},
            data=path.read_bytes(),
            headers={"Idempotency-Key": key},
        )

    def events(self, query=""):
        headers = {"Authorization": self.headers["Authorization"]}
        return connect(f"ws://{self.site}/api/v1/events?{query}", additional_headers=headers, proxy=None)


@pytest.fixture(scope="module")
def api(home, running):
    return Api(home, running)


def receive(socket):
    return json.loads(socket.recv(60))


@pytest.mark.slow
def test_from_an_upload_to_every_subscriber(home, running, api, hook, tmp_path):
    outsider, broker = Api(home, running, WOOD), Mosquitto(tmp_path)
    with (
        Hook() as stalled,
        broker,
        broker.subscription("+/+/+") as mqtt,
        api.events(f"area={CREEK}&species=fox") as socket,
        api.events("species=Owl") as owls,
        outsider.events() as elsewhere,
    ):
        stalled.answers.clear()
        home.python(f"""
from wildlife_site.delivery.models import Broker, Webhook
Webhook.objects.create(address="http://{stalled.address}", kinds=["seen"])
Webhook.objects.create(address="http://{hook.address}", kinds=["seen"])
plain = dict(address="mqtt://127.0.0.1:{broker.port}", discovery=False)
Broker.objects.create(**plain, area_ids=[{CREEK}], topic="creek")
Broker.objects.create(**plain, area_ids=[{WOOD}], topic="wood")
""")
        video = scene(tmp_path / "20260601_234100.mp4", 16, (ANIMAL, 0, 16), (PERSON, 0, 2))
        taken, again = (api.upload(video, "first", area=CREEK).json() for _ in range(2))
        assert (taken["outcome"], again) == ("taken", taken)
        assert outsider.upload(video).json() == {
            "outcome": "duplicate",
            "clip_id": None,
            "url": None,
            "clip_ids": [],
            "not_taken": [],
        }

        event = receive(socket)
        jpeg = base64.b64decode(event["snapshot"]["base64"])
        assert (event["description"], event["revision"], event["clip_id"]) == (
            "Fox at Creek, 23:41, 10 s",
            1,
            taken["clip_id"],
        )
        frames = [from_jpeg(jpeg), *(from_jpeg(api.get(url).content) for url in event["story"])]
        assert (len(frames), shows(frames, ANIMAL).all(), shows(frames, PERSON).any()) == (3, True, False)
        wait_for(lambda: len(mqtt) == 2 and hook.requests, "MQTT and the webhook")
        assert (mqtt[0], json.loads(mqtt[1][1])["id"]) == ((f"creek/{CREEK}/snapshot", jpeg), event["id"])
        assert (hook.messages, stalled.requests) == ([event], [])
        wait_for(lambda: api.get(taken["url"]).json()["status"] == "ready", "the clip")

        broker.__exit__()
        corrections = f"sightings/{event['sighting']['id']}/corrections"
        for name in ("coyote", "bobcat"):
            assert api.post(corrections, json={"name": name}).ok
        assert [(message["id"], message["revision"]) for message in (receive(socket), receive(socket))] == [
            (event["id"], 2),
            (event["id"], 3),
        ]
        wait_for(
            lambda: home.query("SELECT 1 FROM delivery_broker WHERE topic = 'creek' AND error != ''"),
            "the outage",
        )
        broker.__enter__()
        wait_for(lambda: len(mqtt) == 6, "what the broker missed")
        assert [json.loads(payload)["sighting"]["name"] for _, payload in mqtt[1::2]] == [
            "Fox",
            "Coyote",
            "Bobcat",
        ]
        assert all(topic.startswith("creek/") for topic, _ in mqtt)

        stalled.answers.set()
        wait_for(lambda: stalled.messages and stalled.messages[-1]["revision"] == 3, "the stalled webhook")
        assert list(dict.fromkeys(message["revision"] for message in stalled.messages)) == [1, 2, 3]
        with api.events(f"after={event['cursor']}") as returning:
            assert receive(returning)["revision"] == 2
        for silent in (socket, owls, elsewhere):
            with pytest.raises(TimeoutError):
                silent.recv(0.1)
        home.query("UPDATE api_token SET revoked_at = made_at WHERE area_ids != '[]'")
        with pytest.raises(ConnectionClosed, match="4401"):
            elsewhere.recv(10)
        with pytest.raises(InvalidStatus):
            outsider.events()
    home.python(
        "from wildlife_site.delivery.models import *; [m.objects.all().delete() for m in SUBSCRIBERS]"
    )
    assert "a-secret-path" not in "".join(path.read_text() for path in (home.path / "logs").iterdir())


def test_refusals_say_why(api, tmp_path):
    first, second = (scene(tmp_path / f"{seed}.mp4", 1, seed=seed) for seed in (1, 2))
    (notes := tmp_path / "notes.txt").write_text("A fox came.")
    assert api.upload(first, "once", area=CREEK).status_code == 202
    for answer, status, cause in [
        (api.upload(second, "once", area=CREEK, name=first.name), 409, "a different request"),
        (api.upload(first), 400, "which area"),
        (api.upload(notes, area=CREEK), 400, "not a video"),
        (api.post("uploads?name=a.mp4", files={"file": b"x"}), 415, "not a form"),
    ]:
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True)
    for query, cause in [("species=Foxx", "Foxx"), ("specie=Fox", "no parameter 'specie'")]:
        with api.events(query) as socket, pytest.raises(ConnectionClosed, match=cause):
            socket.recv(10)


@pytest.mark.long
def test_schemathesis_finds_nothing(home, running, api, tmp_path):
    api.upload(scene(tmp_path / "fox.mp4", 5, (ANIMAL, 0, 5)), area=CREEK)
    wait_for(lambda: api.get("sightings").json()["items"], "a sighting")
    home.python("from clips.models import Pause; Pause.objects.create(stage='intake')")
    (tmp_path / "schemathesis.toml").write_text(
        # A species that is not known, or a name that is no video's, fits the schema and is still refused.
        "[checks.positive_data_acceptance]\nexpected-statuses = ['2xx', '400', '404', '409']\n"
    )
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"http://{api.site}/api/v1/openapi.json",
    ]
    command += [
        "--checks=all",
        "--phases=coverage,fuzzing",
        "--seed=1",
        "--max-examples=25",
        "--generation-database=none",
    ]
    done = subprocess.run(
        [*command, "--header", f"Authorization: {api.headers['Authorization']}"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    home.python("from clips.pipeline import dispatch; dispatch.resume('intake')")
    assert done.returncode == 0, done.stdout
