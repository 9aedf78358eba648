import os
import re
import subprocess
import sys
from html import escape

import pytest
from django.contrib.auth.models import Group, User
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone

from clips.corrections import masks
from clips.editing.boxes import Box
from clips.editing.trails import Point
from clips.models import Card, CardImport, Clip, Discard, Feed, Job, Mask
from clips.publishing import pulls
from clips.sources.live import cameras
from clips.storage import store
from highlights import files
from highlights.models import HandPicked, Highlight, Post
from species.models import Sighting
from species.sightings import review
from species.taxonomy.tree import Taxon
from streaming.compilation import film
from streaming.compilation.orders import Order
from streaming.compilation.service import make_compilation
from streaming.models import (
    Airing,
    Channel,
    Destination,
    StreamSession,
    YouTubeAccount,
    YouTubeLive,
)
from tests.support.console import act, body, catch_up, signed_in
from tests.support.footage import ANIMAL, PERSON, scene
from tests.support.home import free_port
from tests.support.records import clip_at
from wildlife_site.api import tokens
from wildlife_site.console import urls as console_urls
from wildlife_site.delivery.models import SUBSCRIBERS
from wildlife_site.ops.models import BackupPlan
from wildlife_site.web import action_log
from wildlife_site.website.models import Copy

HOSTILE = """=1+1"><img src=x onerror='alert(1)'>"""
OPEN_TO_ALL = {
    "",
    "admin/login/",
    "readyz",
    "metrics",
    "family/<key>",
    "family/<key>/",
    "family/<key>/<path:name>",
}
FOR_VIEWERS = {
    *("home", "library", "clip", "compilation", "species_list", "species"),
    *("clip_media", "sighting_picture", "highlight_media", "compilation_media", "preview_file"),
    *("highlight", "compilation_side_file", "visitors"),
    *("index", "logout", "password_change", "password_change_done", "jsi18n", "search"),
}
WORDS = {
    "species": "2",
    "kind": "clip.mp4",
    "name": "thumb.jpg",
    "path": "",
    "suffix": "thumb.jpg",
    "app_label": "clips",
    "url": "nothing",
}


@pytest.fixture
def one_of_everything(driver, area, tmp_path, settings, monkeypatch, operator):
    """With id 1, and a hostile name."""
    monkeypatch.setattr(film, "SIZE", (320, 180))
    monkeypatch.setattr(files, "WIDE", (320, 180))
    area.name = HOSTILE
    driver.tune(vertical_highlights=False)
    driver.process(scene(tmp_path / f"{HOSTILE}.mp4", 9, (ANIMAL, 0, 9), (PERSON, 8, 9)), camera=HOSTILE)
    Clip.objects.update(note=HOSTILE)
    clip = Clip.objects.get()
    masks.mark_fixed_object(clip, Point(0, Box(0.5, 0.5, 0.6, 0.6)))
    review.name(Sighting.objects.get(), Taxon(HOSTILE, HOSTILE, ""), operator.user)
    HandPicked.objects.create(clip=clip, source_start_s=0, source_end_s=2)
    catch_up(driver)
    make_compilation(Order(8, best=True, title=HOSTILE, output=settings.COMPILATIONS_DIR / f"{HOSTILE}.mp4"))
    Job.objects.create(
        kind="compilation", name=HOSTILE, arguments={"output": HOSTILE}, state="failed", error=HOSTILE
    )
    destination = Destination.objects.create(
        name=HOSTILE, url="rtmp://127.0.0.1/x", state="down", detail=HOSTILE
    )
    StreamSession.objects.create(destination=destination, started_at=timezone.now(), end_reason=HOSTILE)
    Airing.objects.create(clip=clip, started_at=timezone.now())
    Channel.change(name=HOSTILE, line=HOSTILE, switched_on=True, now_playing=clip, reported_at=timezone.now())
    Feed.objects.create(camera=clip.camera, axis_address=f"http://127.0.0.1:{free_port()}", detail=HOSTILE)
    times = {"recorded_at": timezone.now(), "lead_in_s": 0, "length_s": 1, "lead_out_s": 0}
    Discard.objects.create(camera=clip.camera, key=clip.original_key, size=1, **times)
    BackupPlan.change(folder=HOSTILE, error=HOSTILE)
    Copy.objects.create(place=f"/{HOSTILE}", error=HOSTILE)
    cameras.keep_picture(1, b"a picture")
    Card.objects.create(name=HOSTILE, capacity=1, mount=HOSTILE, contents=HOSTILE)
    CardImport.objects.create(name=HOSTILE, camera=clip.camera, message=HOSTILE, finished_at=timezone.now())
    for model in SUBSCRIBERS:
        model.objects.create(name=HOSTILE, address="http://127.0.0.1", error=HOSTILE)
    YouTubeAccount.objects.create(pk=1, title=HOSTILE, is_signed_out=True)
    YouTubeLive.objects.create(pk=1, title=HOSTILE, error=HOSTILE)
    sources = {"highlight": Highlight.objects.first(), "compilation_id": 1}
    Post.objects.create(title=HOSTILE, state="hiding", error=HOSTILE, video_id=HOSTILE, **sources)
    tokens.issue(name=HOSTILE, scopes=[], area_ids=[area.pk], made_by=operator.user)
    action_log.record(operator.user.pk, clip, HOSTILE)
    return clip


def every_url(patterns=None, prefix=""):
    """Each route's name, its pattern, and an address that it matches."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern).removeprefix("^").removesuffix("$")
        if isinstance(pattern, URLResolver):
            yield from every_url(pattern.url_patterns, route)
            continue
        url = re.sub(
            r"\(\?P(<\w+>).*\)",
            r"\1",
            route.replace("visitors/(?P<name>", "visitors/(?P<path>").replace(
                "preview/(?P<name>", "preview/live.m3u8(?P<path>"
            ),
        )
        yield (
            pattern.name,
            route,
            "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda match: WORDS.get(match[1], "1"), url),
        )


def tables():
    models = (Clip, Sighting, Mask, Highlight, HandPicked, Destination, Job, Channel, Group, Post)
    return [list(model.objects.values()) for model in models]


@pytest.mark.slow
@pytest.mark.django_db(transaction=True, reset_sequences=True)
def test_every_url_as_a_stranger_a_viewer_and_an_operator(one_of_everything, viewer, operator, admin_client):
    urls, before, shown_as_text = list(every_url()), tables(), 0
    assert len(urls) > 100
    ours = {name for name, _, _ in every_url(console_urls.urlpatterns)}
    stranger, nobody = Client(), signed_in("in no group")
    for name, route, url in urls:
        if name == "logout" or route in OPEN_TO_ALL or route.startswith("api/"):  # see test_api
            continue
        for method in ("get", "post", "put"):
            assert getattr(stranger, method)(url).url.startswith("/admin/login/"), (method, url)
            for client in (nobody, viewer):
                response = getattr(client, method)(url, follow=True)
                if name not in FOR_VIEWERS or (client is nobody and name in ours):
                    is_sent_home = response.redirect_chain == [(reverse("home"), 302)]  # no such row
                    assert response.status_code in (403, 404, 405) or is_sent_home, (method, url)

        for client in (viewer, operator, admin_client):
            response = client.get(url, follow=True)
            assert response.status_code < 500 or name == "flower", url
            if response.get("Content-Type", "").startswith("text/html"):
                assert "<img src=x" not in response.text, url
                shown_as_text += escape(HOSTILE) in response.text
            # This clip has no photo or Short, nothing is about to air, and this is not the demo.
            is_lacking = name in ("original_photo", "short_picture", "coming_picture", "demo")
            is_page = name in ours and "/do/" not in url and not is_lacking
            if is_page and name not in ("flower", "upload_file", "preview_file", "axis_snapshot", "help"):
                allowed = (
                    name in FOR_VIEWERS
                    or (client is operator and name != "fresh_start")
                    or client is admin_client
                )
                assert response.status_code == (200 if allowed else 403), url
    assert shown_as_text > 30
    assert tables() == before
    assert operator.get(reverse("admin:auth_user_changelist")).status_code == 403
    for state in ("highlights", "compilations"):
        page = viewer.get(reverse("library"), {"state": state})
        assert (len(page.context["rows"]), "<img src=x" in page.text) == (1, False)

    # Once it is pulled, a viewer can reach nothing that came from it.
    pulls.pull(Clip.objects.all())
    for name, _, url in urls:
        if name in ("clip", "compilation") or (name in FOR_VIEWERS and "/media/" in url):
            assert viewer.get(url).status_code == 404, url
    for query in ({}, {"state": "pulled"}, {"state": "highlights"}, {"state": "compilations"}):
        assert not viewer.get(reverse("library"), query).context["rows"]
    assert "onerror" not in viewer.get(reverse("home")).text


def test_a_viewer_is_not_shown_what_was_cut(driver, viewer, operator, tmp_path):
    clip_id = driver.process(scene(tmp_path / "a.mp4", 12, (ANIMAL, 0, 12), (PERSON, 0, 1)))["clip"]
    seen, all_of_it = (client.get(reverse("clip", args=[clip_id])) for client in (viewer, operator))
    assert {name: [bar.span for bar in bars] for name, bars in seen.context["timeline"].lanes.items()} == {
        "Fox": [(0, 7)]
    }
    assert ("/originals/" in seen.text, "/originals/" in all_of_it.text) == (False, True)
    assert [(span, reason.name) for span, reason in all_of_it.context["reasons"]] == [
        ((0, 1), "PERSON"),
        ((1, 5), "NEAR_PERSON"),
        ((5, 12), "KEPT"),
    ]


def test_video_can_be_sought_and_is_asked_for_again_each_time(clip, viewer, operator):
    content = store.read(clip.outputs.get(kind="clip.mp4").key)
    url = reverse("clip_media", args=[clip.pk, "clip.mp4"])
    for asked, expected in [("10-19", content[10:20]), ("10-", content[10:]), ("-5", content[-5:])]:
        response = viewer.get(url, headers={"Range": f"bytes={asked}"})
        assert (response.status_code, body(response)) == (206, expected)
    assert viewer.get(url, headers={"Range": f"bytes={len(content)}-"}).status_code == 416
    assert body(viewer.get(url, headers={"Range": "bytes=10-", "If-Range": '"older"'})) == content

    known = {"If-None-Match": response["ETag"]}
    assert viewer.get(url, headers=known).status_code == 304
    act(operator, "act_on_clips", do="pull", clip=clip.pk)
    assert viewer.get(url, headers=known).status_code == 404


def test_an_action_needs_the_pages_token(area, operator):
    clip = clip_at(area.camera(), "2026-06-01 10:00")
    client = Client(enforce_csrf_checks=True)
    client.force_login(operator.user)
    assert client.post(reverse("act_on_clips"), {"do": "pull", "clip": clip.pk}).status_code == 403


def test_operators_may_change_settings_but_not_users_or_records(operator):
    managed = {
        "clips": "feed",
        "streaming": "destination",
        "delivery": "webhook broker notifier email watchdog",
    }
    assert operator.user.get_all_permissions() == {
        *("clips.view_clip", "clips.operate", "clips.add_area", "clips.change_area"),
        *("clips.change_sitetuning", "streaming.change_channel"),
        *(
            f"{app}.{verb}_{model}"
            for app, models in managed.items()
            for model in models.split()
            for verb in ("add", "change", "delete")
        ),
    }


def test_signing_in_is_rate_limited(viewer):
    def sign_in(password, address="127.0.0.1"):
        form = {"username": "vera", "password": password, "next": "/admin/"}
        return Client(REMOTE_ADDR=address).post(reverse("admin:login"), form).status_code

    assert [sign_in("a guess") for _ in range(5)] == [200, 200, 200, 200, 429]
    assert (sign_in("a long password"), sign_in("a long password", "127.0.0.2")) == (429, 302)


def test_a_new_user_can_sign_in_with_their_role(area, admin_client):
    form = {"username": "new", "password1": "a long password", "password2": "a long password"}
    admin_client.post(reverse("admin:auth_user_add"), form | {"role": Group.objects.get(name="Viewers").pk})
    client = Client()
    client.force_login(User.objects.get(username="new"))
    assert [client.get(reverse(name)).status_code for name in ("home", "status")] == [200, 403]


def test_the_https_set_up_passes_djangos_deployment_check(tmp_path):
    variables = {"WILDLIFE_HOME": str(tmp_path), "WILDLIFE_PUBLIC_URL": "https://wildlife.example.org/"}
    command = [sys.executable, "-m", "wildlife_site.cli", "check", "--deploy", "--fail-level", "WARNING"]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, "System check identified no issues (0 silenced)."), (
        done.stderr
    )
