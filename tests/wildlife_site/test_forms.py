"""Forms that must not lose what was typed, apply what was not shown, or lock their user out."""

import io

import pytest
from django.contrib.auth.models import User
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from PIL import Image

from clips.models import Feed, SiteTuning
from streaming.models import Channel, Destination
from tests.support.console import hidden_fields
from wildlife_site.delivery.models import Broker
from wildlife_site.ops.supervisor import startup
from wildlife_site.web import access

SECRET = "s3cret"


@pytest.mark.parametrize(
    ("model", "address", "good", "secret", "stored"),
    [
        (Destination, "address", "rtmp://127.0.0.1/live", "key", "stream_key"),
        (Feed, "stream", "rtsp://127.0.0.1/main", "secret", "password"),
        (Broker, "new_address", "mqtt://127.0.0.1", "new_password", "password"),
    ],
)
def test_a_secret_outlasts_mistakes_elsewhere_in_its_form(
    operator, area, model, address, good, secret, stored
):
    url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_add")
    form = {"name": "One", "area": area.pk, "topic": "wildlife"}
    pages = [operator.post(url, form | {address: "ftp://x", secret: SECRET})]
    pages.append(operator.post(url, form | hidden_fields(pages[0]) | {address: good, "name": ""}))
    assert not any(SECRET in page.text or page.status_code != 200 for page in pages)
    assert operator.post(url, form | hidden_fields(pages[1])).status_code == 302
    assert getattr(model.objects.get(), stored) == SECRET


def test_a_secret_that_is_no_longer_kept_is_asked_for_again(operator):
    url = reverse("admin:streaming_destination_add")
    page = operator.post(url, {"name": "One", "address": "ftp://x", "key": SECRET})
    cache.clear()
    page = operator.post(url, hidden_fields(page) | {"name": "One", "address": "rtmp://127.0.0.1/live"})
    assert ("Type it again" in page.text, Destination.objects.exists()) == (True, False)


@pytest.mark.parametrize("is_still_kept", [True, False])
def test_a_logo_outlasts_mistakes_elsewhere_in_its_form(operator, is_still_kept):
    url = reverse("admin:streaming_channel_change", args=[Channel.load().pk])
    form = {"name": "Copse", "colour": "#336699", "rerun_gap_min": 10, "height": 720, "frame_rate": 30}
    Image.new("RGBA", (8, 8), "red").save(png := io.BytesIO(), "PNG")
    page = operator.post(url, form | {"name": "", "new_logo": SimpleUploadedFile("a&b.png", png.getvalue())})
    page = operator.post(url, hidden_fields(page) | form | {"video_kbps": 1})
    assert ("“a&amp;b.png” is kept" in page.text, Channel.load().logo) == (True, b"")

    if is_still_kept:
        operator.post(url, hidden_fields(page) | form)
        assert Image.open(io.BytesIO(Channel.load().logo)).getpixel((0, 0)) == (255, 0, 0, 255)
    else:
        cache.clear()
        assert "Choose it again" in operator.post(url, hidden_fields(page) | form).text


@pytest.mark.parametrize(
    ("stored", "typed", "sent"),
    [
        (("rtmp://h/live/OLD", ""), ("", "NEW"), "rtmp://h/live/NEW"),
        (("rtmp://h/live/OLD/", ""), ("", "NEW"), "rtmp://h/live/NEW"),
        (("rtmp://h/live/OLD?auth=a/b", ""), ("", "NEW"), "rtmp://h/live/NEW"),
        (("rtmp://h/live", ""), ("", "NEW"), "rtmp://h/live/NEW"),
        (("rtmp://h/app/room", "OLD"), ("", "NEW"), "rtmp://h/app/room/NEW"),
        (("rtmp://h/live", "OLD"), ("rtmp://h/live/OLD", "NEW"), "rtmp://h/live/NEW"),
        (("rtmp://h/live", "OLD"), ("rtmp://h/live/NEW", "NEW"), "rtmp://h/live/NEW"),
        (("rtmp://h/live", "OLD"), ("rtmp://other/app", ""), "rtmp://other/app"),
        (("rtmp://h/live", "OLD"), ("", ""), "rtmp://h/live/OLD"),
        (("rtmp://h:1/live", "OLD"), ("rtmps://H:443/live2/", ""), "rtmps://H:443/live2/OLD"),
        (("rtmp://h:1/live/OLD?a=b", ""), ("rtmp://h:2/live", ""), "rtmp://h:2/live/OLD?a=b"),
        (("rtmp://h:1/app/room", "OLD"), ("rtmp://h:2/app/room", ""), "rtmp://h:2/app/room/OLD"),
        (("rtmp://h:1/live/OLD", ""), ("rtmp://h:2/live/OLD", ""), "rtmp://h:2/live/OLD"),
        (("rtmp://h:1/live", "OLD"), ("rtmp://h:2/live/NEW", ""), "rtmp://h:2/live/NEW"),
    ],
)
def test_a_key_stays_until_it_is_replaced_or_the_host_changes(stored, typed, sent):
    destination = Destination(url=stored[0], stream_key=stored[1])
    destination.change_address(*typed)
    assert destination.secret_url == sent


@pytest.mark.parametrize(
    ("model", "address", "scheme", "secret", "stored"),
    [
        (Destination, "address", "rtmp", "key", "stream_key"),
        (Feed, "stream", "rtsp", "secret", "password"),
        (Broker, "new_address", "mqtt", "new_password", "password"),
    ],
)
def test_a_secret_outlasts_a_new_port_and_is_asked_for_with_a_new_host(
    operator, area, model, address, scheme, secret, stored
):
    page = f"admin:{model._meta.app_label}_{model._meta.model_name}"
    form = {"name": "One", "area": area.pk, "topic": "wildlife", "username": "olive"}
    operator.post(reverse(f"{page}_add"), form | {address: f"{scheme}://127.0.0.1:1/live", secret: SECRET})
    url = reverse(f"{page}_change", args=[model.objects.get().pk])

    assert operator.post(url, form | {address: f"{scheme}://127.0.0.1:2/live"}).status_code == 302
    assert getattr(model.objects.get(), stored) == SECRET
    for mistake in (f"{scheme}://localhost:2/live", f"{scheme}://[/live"):
        assert operator.post(url, form | {address: mistake}).status_code == 200
    assert "again, since" in operator.post(url, form | {address: f"{scheme}://localhost:2/live"}).text
    assert "localhost" not in str(model.objects.values().get())


def test_a_destination_has_no_key_only_if_its_server_is_said_to_need_none(operator):
    url = reverse("admin:streaming_destination_add")
    page = operator.post(url, {"name": "One", "address": "rtmp://127.0.0.1/live"})
    assert ("Give the stream key" in page.text, Destination.objects.exists()) == (True, False)
    operator.post(url, hidden_fields(page) | {"name": "One", "needs_no_key": "on"})
    destination = Destination.objects.get()
    assert (destination.secret_url, destination.lacks_a_key) == ("rtmp://127.0.0.1/live", False)

    url = reverse("admin:streaming_destination_change", args=[destination.pk])
    operator.post(url, {"name": "One", "needs_no_key": "on", "key": SECRET})
    assert Destination.objects.values_list("stream_key", "needs_no_key").get() == (SECRET, False)
    operator.post(url, {"name": "One", "needs_no_key": "on", "address": "rtmp://127.0.0.1/open"})
    assert Destination.objects.get().secret_url == "rtmp://127.0.0.1/open"


def test_an_import_applies_only_what_it_showed(operator):
    url, text = reverse("import_settings"), "keep_after_s: 9\nhold_for_approval: no"
    preview = operator.post(url, {"text": text})
    SiteTuning(overrides={"hold_for_approval": True}).save()
    again = operator.post(url, hidden_fields(preview) | {"apply": ""})
    assert [change.name for change in again.context["changes"]] == ["keep_after_s", "hold_for_approval"]
    assert SiteTuning.objects.get().overrides == {"hold_for_approval": True}
    operator.post(url, hidden_fields(again) | {"apply": ""})
    assert SiteTuning.objects.get().overrides == {"keep_after_s": 9}


def test_a_settings_page_that_was_left_open_undoes_nothing(operator, area):
    for row, form in [(SiteTuning.objects.get(), {}), (area, {"name": "Creek", "time_zone": "UTC"})]:
        url = reverse(f"admin:clips_{row._meta.model_name}_change", args=[row.pk])
        form |= hidden_fields(operator.get(url))
        assert operator.post(url, form | {"hold_for_approval": "True"}).status_code == 302
        assert "saved elsewhere" in operator.post(url, form | {"keep_after_s": 9}).text
        row.refresh_from_db()
        assert row.overrides == {"hold_for_approval": True}


def test_the_last_superuser_stays_one(admin_client, admin_user):
    change = reverse("admin:auth_user_change", args=[admin_user.pk])
    deleting = {"action": "delete_selected", "_selected_action": admin_user.pk, "post": "yes"}
    for url, form in [
        (change, {"username": "admin", "is_active": "on"}),
        (change, {"username": "admin", "is_superuser": "on"}),
        (reverse("admin:auth_user_delete", args=[admin_user.pk]), {"post": "yes"}),
        (reverse("admin:auth_user_changelist"), deleting),
    ]:
        assert "no active superuser" in admin_client.post(url, form).text
    assert list(access.active_superusers()) == [admin_user]

    other = User.objects.create_superuser("second")
    admin_client.post(change, {"username": "admin", "is_active": "on"})
    assert list(access.active_superusers()) == [other]


def test_starting_up_lets_someone_who_is_locked_out_back_in(admin_user):
    assert startup.ensure_an_admin() is None
    User.objects.update(is_superuser=False, is_active=False)
    password = startup.ensure_an_admin()
    assert access.active_superusers().get().check_password(password)


def test_two_keys_are_refused():
    with pytest.raises(ValidationError, match="stream key already"):
        Destination().change_address("rtmp://h/live/ONE", "TWO")
