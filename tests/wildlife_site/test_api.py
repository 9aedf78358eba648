import re

import pytest
from django.contrib.admin.models import LogEntry
from django.test import Client
from django.urls import reverse
from ninja.errors import HttpError

from clips.models import Area, Clip, Decision, Feed
from clips.pipeline import reruns
from clips.publishing import pulls
from highlights.models import HandPicked, Highlight
from species.models import Sighting
from streaming.compilation.orders import Order
from streaming.compilation.service import make_compilation
from tests.support.console import act, body, catch_up
from tests.support.database import built_once
from tests.support.driver import Driver, run_jobs
from tests.support.footage import ANIMAL, BIRD_HZ, noise_with, scene
from tests.support.records import sighted
from wildlife_site.api import auth, tokens
from wildlife_site.api.models import Token
from wildlife_site.api.socket import EventConsumer
from wildlife_site.api.v1 import api

LISTS = ["areas", "clips", "sightings", "highlights", "compilations", "events"]


class Caller:
    def __init__(self, user, scopes=Token.Scope.values, areas=()):
        self.token, secret = tokens.issue(
            name="Script", made_by=user, scopes=scopes, area_ids=[area.pk for area in areas]
        )
        self.client = Client(headers={"Authorization": f"Bearer {secret}"})

    def get(self, path, **query):
        return self.client.get(path if path.startswith("/") else f"/api/v1/{path}", query)

    def post(self, path, key="", **fields):
        return self.client.post(
            f"/api/v1/{path}", fields, "application/json", headers={"Idempotency-Key": key}
        )

    def items(self, path, **query):
        return self.get(path, **query).json()["items"]


@pytest.fixture
def caller(operator):
    return Caller(operator.user)


@pytest.fixture
def fox(driver, tmp_path, small_outputs):
    driver.tune(vertical_highlights=False)
    video = scene(tmp_path / "20260601_234100.mp4", 4, (ANIMAL, 0, 4))
    built_once(driver.area, lambda: driver.process(video))
    return Sighting.objects.get()


@pytest.fixture
def one_of_everything(fox, driver, caller):
    HandPicked.objects.create(clip=fox.clip, source_start_s=0, source_end_s=2)
    reruns.ask_for(Clip.objects.all(), ["highlights"])
    catch_up(driver)
    job = caller.post("compilations", duration_s=2).json()
    run_jobs()
    made = caller.get(job["url"]).json()["compilation"]
    return {
        "clip_id": fox.clip_id,
        "sighting_id": fox.pk,
        "highlight_id": Highlight.objects.get().pk,
        "compilation_id": made["id"],
        "job_id": job["id"],
        "feed_id": Feed.objects.create(camera=fox.clip.camera).pk,
        "number": 0,
        "name": "thumb.jpg",
    }


def operations(ids):
    for path, methods in api.get_openapi_schema()["paths"].items():
        yield from ((method, path.format(**ids), "{" in path) for method in methods)


def test_a_token_for_one_area_reads_and_changes_nothing_of_another(one_of_everything, caller, operator, area):
    wood = Area.objects.create(name="Wood")
    outsider = Caller(operator.user, areas=[wood])
    for method, path, is_one_thing in operations(one_of_everything):
        assert operator.generic(method, path).status_code == 401  # a session is no token
        if is_one_thing:
            assert method != "get" or caller.get(path).status_code == 200, path
            assert outsider.client.generic(method, path, "{}", "application/json").status_code == 404, path
    assert all(caller.items(name) for name in LISTS)
    assert [name for name in LISTS if outsider.items(name) or outsider.items(name, area=area.pk)] == ["areas"]
    assert [area["name"] for area in outsider.items("areas")] == ["Wood"]
    assert outsider.post("compilations", area=area.pk).status_code == 404
    assert outsider.post("compilations", include_used=True).status_code == 409  # its own has no footage
    wood.delete()
    assert not any(outsider.items(name) for name in LISTS)


def test_a_compilation_of_two_areas_is_for_neither_alone(fox, operator, area, tmp_path):
    Driver(Area.objects.create(name="Wood")).process(scene(tmp_path / "b.mp4", 4, (ANIMAL, 0, 4), seed=1))
    make_compilation(Order(60))
    assert [len(Caller(operator.user, areas=areas).items("compilations")) for areas in ([], [area])] == [1, 0]


def test_nothing_of_a_pulled_clip_is_given_out(one_of_everything, caller):
    pulls.pull(Clip.objects.all())
    statuses = {
        path: caller.get(path).status_code
        for method, path, is_one in operations(one_of_everything)
        if is_one and method == "get"
    }
    assert [path for path, status in statuses.items() if status != 404] == [
        f"/api/v1/clips/{one_of_everything['clip_id']}",
        f"/api/v1/live-cameras/{one_of_everything['feed_id']}",
    ]
    assert [event["snapshot"] for event in caller.items("events")] == [None, None]
    assert (caller.items("clips")[0]["files"], caller.items("sightings")) == ({}, [])


@pytest.mark.parametrize(
    ("scope", "allowed"), [("read", "clips"), ("upload", "uploads"), ("operate", "retrigger")]
)
def test_scopes(area, operator, scope, allowed):
    fox = sighted(area.camera(), "2026-06-01 23:41")
    caller = Caller(operator.user, [scope])
    answers = {
        "clips": caller.get("clips"),
        "uploads": caller.post("uploads"),
        "retrigger": caller.post(f"clips/{fox.clip_id}/retrigger"),
    }
    assert [name for name, answer in answers.items() if answer.status_code != 403] == [allowed]
    assert caller.get(f"clips/{fox.clip_id}").status_code == 200


def test_a_token_is_shown_once_stored_hashed_and_revocable(operator):
    secret = re.search(
        r"wl_[\w-]+", operator.post(reverse("connections"), {"name": "Script", "scopes": "read"}).text
    )[0]
    client, token = Client(headers={"Authorization": f"Bearer {secret}"}), Token.objects.get()
    assert (
        secret[3:]
        not in str([*Token.objects.values(), *LogEntry.objects.values()])
        + operator.get(reverse("connections")).text
    )
    assert client.get("/api/v1/areas").status_code == 200
    groups = list(operator.user.groups.all())
    operator.user.groups.clear()
    assert client.get("/api/v1/areas").status_code == 401
    operator.user.groups.set(groups)
    act(operator, "revoke_token", token.pk)
    assert client.get("/api/v1/areas").status_code == 401


def test_paging_and_filters(fox, caller, driver, tmp_path):
    def add(day):
        sound = noise_with(4, (BIRD_HZ, 0, 3))
        driver.process(scene(tmp_path / f"2026060{day}_120000.mp4", 4, (ANIMAL, 0, 4), seed=day, sound=sound))

    add(2)
    first = caller.get("sightings", limit=2).json()
    add(3)  # it shifts nothing
    last = caller.get("sightings", limit=2, cursor=first["next"]).json()
    assert ([item["id"] for item in last["items"]], last["next"]) == ([fox.pk], None)
    assert len(caller.items("sightings", species="erithacus RUBECULA")) == 2
    assert len(caller.items("sightings", kind="seen", since="2026-06-01", until="2026-06-02")) == 2
    assert [clip["name"][:8] for clip in caller.items("clips", species="european robin")] == [
        "20260603",
        "20260602",
    ]
    assert body(caller.get(last["items"][0]["snapshot"]))[:2] == b"\xff\xd8"
    assert caller.get("clips", limit=201).json() == {
        "detail": "limit: Input should be less than or equal to 200."
    }


def test_a_command_with_a_key_is_done_once(fox, caller):
    path = f"sightings/{fox.pk}/corrections"
    assert "not a species that we know" in caller.post(path, "k", name="coyotee").json()["detail"]
    first, again = (caller.post(path, "k", name="coyote").json() for _ in range(2))
    assert (first == again, first["name"], first["revision"], Decision.objects.count()) == (
        True,
        "Coyote",
        2,
        1,
    )
    assert caller.post(path, "k", name="bobcat").status_code == 409
    for _ in range(2):
        assert caller.post(f"clips/{fox.clip_id}/retrigger", "r", stage="plan").status_code == 202
    assert Clip.objects.get().run == 3


def test_the_rate_limit(caller, monkeypatch):
    monkeypatch.setattr(auth, "REQUESTS_A_MINUTE", 3)
    monkeypatch.setattr(auth, "time", type("Clock", (), {"time": lambda: 6020.0}))
    answers = [caller.get("areas") for _ in range(4)]
    assert ([reply.status_code for reply in answers], answers[-1]["Retry-After"]) == (
        [200, 200, 200, 429],
        "40",
    )


def test_an_unknown_species_is_refused_in_the_same_words_by_the_lists_and_the_websocket(caller):
    socket = EventConsumer()
    socket.scope = {"query_string": b"species=Linx"}
    with pytest.raises(HttpError, match=r"^species: ") as refusal:
        socket._subscribe(caller.token)
    for path in ("clips", "events"):
        answer = caller.get(path, species="Linx")
        assert (answer.status_code, answer.json()) == (400, {"detail": str(refusal.value)})
