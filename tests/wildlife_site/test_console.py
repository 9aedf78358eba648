import pytest
from asgiref.sync import async_to_sync
from django.contrib import admin
from django.contrib.auth.models import Permission, User
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from clips.models import Clip, SiteTuning, StageRun
from clips.storage import store
from streaming.models import Channel, Destination
from tests.support.footage import ANIMAL, scene

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def clip(driver, tmp_path):
    driver.process(scene(tmp_path / f"{HOSTILE}.mp4", 4, (ANIMAL, 0, 4)), camera=HOSTILE)
    return Clip.objects.get()


@pytest.fixture
def viewer(area):
    user = User.objects.create_user("viewer", is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename="view_clip"))
    client = Client()
    client.force_login(user)
    return client


def body(response):
    async def read():
        return b"".join([chunk async for chunk in response.streaming_content])

    return async_to_sync(read)()


def post_area(client, area, **fields):
    base = {"name": area.name, "time_zone": area.time_zone, "inbox": area.inbox}
    cameras = {"cameras-TOTAL_FORMS": 0, "cameras-INITIAL_FORMS": 0}
    response = client.post(reverse("admin:clips_area_change", args=[area.pk]), base | cameras | fields)
    area.refresh_from_db()
    return response


def test_every_page_opens_needs_a_sign_in_and_shows_names_as_text(clip, admin_client):
    urls = [reverse("admin:index"), reverse("admin:clips_area_add")]
    for model in admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        urls += [
            reverse(f"{name}_changelist"),
            *(reverse(f"{name}_change", args=[row.pk]) for row in model.objects.all()),
        ]
    for url in urls:
        response = admin_client.get(url, follow=True)
        assert response.status_code == 200, url
        assert HOSTILE not in response.text, url
        assert "/admin/login/" in Client().get(url).url


def test_a_clip_is_rerun_from_its_page(clip, admin_client):
    form = {"action": "rerun_from_sound", "_selected_action": clip.pk, "from_clip": clip.pk}
    assert admin_client.post(reverse("admin:clips_clip_changelist"), form).url.endswith(f"/{clip.pk}/change/")
    assert [(row.stage, row.priority) for row in StageRun.objects.unfinished()] == [
        (stage, 0) for stage in ("sound", "plan", "captions", "render", "broadcast", "highlights")
    ]


def test_a_viewer_sees_only_what_is_published_and_cannot_act(clip, viewer, admin_client):
    video = reverse("clip_media", args=[clip.pk, "clip.mp4"])
    assert viewer.get(video).status_code == 200
    assert [one.get(reverse("original", args=[clip.pk])).status_code for one in (viewer, admin_client)] == [
        403,
        200,
    ]
    assert Client().get(video).status_code == 302
    viewer.post(
        reverse("admin:clips_clip_changelist"), {"action": "rerun_from_gate", "_selected_action": clip.pk}
    )
    assert not StageRun.objects.unfinished()
    assert viewer.post(reverse("fetch_models")).status_code == 403

    admin_client.post(reverse("admin:clips_clip_changelist"), {"action": "pull", "_selected_action": clip.pk})
    assert viewer.get(video).status_code == 404
    assert viewer.get(reverse("admin:clips_clip_change", args=[clip.pk])).status_code == 302
    assert admin_client.get(video).status_code == 200


def test_video_can_be_sought(clip, admin_client):
    content = store.read(clip.outputs.get(kind="clip.mp4").key)
    url = reverse("clip_media", args=[clip.pk, "clip.mp4"])
    for asked, expected in [("10-19", content[10:20]), ("10-", content[10:]), ("-5", content[-5:])]:
        response = admin_client.get(url, headers={"Range": f"bytes={asked}"})
        assert (response.status_code, body(response)) == (206, expected)
    assert admin_client.get(url, headers={"Range": f"bytes={len(content)}-"}).status_code == 416


def test_an_area_overrides_only_what_is_filled_in(area, admin_client):
    SiteTuning().save()
    admin_client.post(
        reverse("admin:clips_sitetuning_change", args=[1]), {"keep_after_s": 9, "cut_shake": "False"}
    )
    post_area(admin_client, area, keep_before_s=0, unwanted_sounds="Dogs; power tools")
    assert area.overrides == {"keep_before_s": 0, "unwanted_sounds": ["dog", "power_tool"]}
    tuning = area.tuning()
    assert (tuning.keep_before_s, tuning.keep_after_s, tuning.cut_shake, tuning.min_kept_s) == (
        0,
        9,
        False,
        3,
    )


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"person_confidence": 0.99}, "less than or equal to 0.8"),
        ({"person_buffer_s": "nan"}, "Enter a number"),
        ({"unwanted_sounds": "cats"}, "aircraft"),
        ({"inbox": "~nobodyy/cam"}, "folder on this machine"),
        ({"inbox": "smb://nas/cam"}, "folder on this machine"),
        ({"latitude": 50}, "both latitude and longitude"),
        ({"species_list": "Red Focks"}, "Line 1"),
        ({"never_aired": "Owl\nLinx"}, "Line 2"),
        ({"highlight_species": "Linx"}, "Line 1"),
        ({"time_zone": "Mars/Olympus"}, "Europe/London or"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(area, admin_client, fields, words):
    assert words in post_area(admin_client, area, **fields).text
    assert area.overrides == {}


def test_bad_settings_cannot_be_saved_around_the_form(area):
    area.overrides = {"person_bufer_s": 4}
    with pytest.raises(ValidationError, match="person_bufer_s"):
        area.save()


def test_migrations_are_complete(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_a_stream_key_goes_in_and_never_comes_out(area, admin_client):
    add = reverse("admin:streaming_destination_add")
    assert admin_client.get(add).context["adminform"].form["reruns"].value() is True
    form = {"name": "YouTube", "enabled": "on", "reruns": "on", "key": "sekrit"}
    refused = admin_client.post(add, form | {"address": "https://127.0.0.1/live2"})
    assert "must look like rtmp://" in refused.text
    saved = admin_client.post(add, form | {"address": " rtmps://127.0.0.1/live2/ "}, follow=True)

    change = reverse("admin:streaming_destination_change", args=[Destination.objects.get().pk])
    admin_client.post(change, form | {"key": "sekrit2"})
    admin_client.post(change, {"name": "Tube", "enabled": "on", "reruns": "on"})
    assert (Destination.objects.get().secret_url, Channel.load().reruns) == (
        "rtmps://127.0.0.1/live2/sekrit2",
        True,
    )
    pages = [
        refused,
        saved,
        admin_client.get(change),
        admin_client.get(change.replace("/change/", "/history/")),
    ]
    assert not any("sekrit" in page.text for page in pages)
