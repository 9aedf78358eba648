import pytest
from django.contrib.admin.models import LogEntry
from django.core.cache import cache
from django.urls import reverse

from clips.corrections import masks
from clips.editing.boxes import Box
from clips.media import stills
from clips.models import Area, Clip, Feed, Mask
from tests.support.cameras import PASSWORD, USER, AxisMock, serving
from tests.support.console import act, refused
from tests.support.footage import ANIMAL, scene, shows
from tests.support.home import free_port
from tests.support.tls import self_signed

SENSOR = "ImageSource.I0.Sensor."


@pytest.fixture
def camera(area):
    with AxisMock() as camera:
        camera.pk = Feed.objects.create(
            camera=area.camera(), axis_address=camera.address, username=USER, password=PASSWORD
        ).pk
        yield camera


def test_a_password_is_never_shown_again_or_sent_to_a_new_host(operator, area):
    form = {"area": area.pk, "name": "Pond", "enabled": "on"}
    pasted = "RTSP://warden:s3cret%40x@127.0.0.1:8554/main?token=s3cret"
    assert operator.post(reverse("admin:clips_feed_add"), form | {"stream": pasted}).status_code == 302
    feed = Feed.objects.get()
    assert (feed.password, feed.secret_url) == ("s3cret@x", pasted.replace("RTSP", "rtsp"))

    change, form = reverse("admin:clips_feed_change", args=[feed.pk]), form | {"username": USER}
    pages = [operator.get(url) for url in (change, reverse("cameras"), reverse("export_settings"))]
    for fields, words in [
        ({"stream": "rtsp://127.0.0.2/s3cret"}, "Give the password again"),
        ({"axis_address": "127.0.0.2"}, "Give the password again"),
        ({"axis_address": "http://me:s3cret@127.0.0.1"}, "in their own fields"),
        ({"stream": "file:///etc/s3cret"}, "must look like"),
    ]:
        pages.append(operator.post(change, form | fields))
        assert words in pages[-1].text
    assert operator.post(change, form | {"axis_address": "127.0.0.1/#settings"}).status_code == 302
    assert not any(
        "s3cret" in text for text in [*(page.text for page in pages), str(LogEntry.objects.values())]
    )
    assert Feed.objects.values_list("password", "axis_address").get() == ("s3cret@x", "http://127.0.0.1")


def test_only_known_controls_that_the_camera_has_are_shown(camera, operator):
    page = operator.get(reverse("axis", args=[camera.pk]))
    assert {group: [item.label for item in own] for group, own in page.context["groups"].items()} == {
        "Exposure": ["Mode", "Level", "Wide dynamic range"],
        "White balance": ["Light"],
        "Image": ["Brightness", "Contrast"],
        "Day and night": ["IR-cut filter"],
    }
    assert ("Autofocus" in page.text, "s3cret" in page.text, camera.address in page.text) == (
        True,
        False,
        False,
    )
    assert operator.get(reverse("axis_snapshot", args=[camera.pk])).content.startswith(b"\xff\xd8")
    camera.focus = None
    assert "Autofocus" not in operator.get(reverse("axis", args=[camera.pk])).text
    assert "cannot be focused" in refused(operator, "focus_axis", camera.pk)


def test_only_known_parameters_and_their_own_values_pass(camera, operator):
    for name, value in [
        ("Network.IPAddress", "1"),
        (f"{SENSOR}CaptureMode", "2"),
        (f"{SENSOR}Sharpness", "1"),
        (f"{SENSOR}Brightness", "101"),
        (f"{SENSOR}Brightness", "1&Network.Enabled=no"),
        (f"{SENSOR}WhiteBalance", "purple"),
    ]:
        refused(operator, "set_axis_control", camera.pk, name=name, value=value)
    assert camera.updates == []

    wanted = {"Sensor.Brightness": "70", "Sensor.WDR": "off", "DayNight.IrCutFilter": "no"}
    for name, value in wanted.items():
        act(operator, "set_axis_control", camera.pk, name=f"ImageSource.I0.{name}", value=value)
    assert wanted.items() <= camera.values.items()
    act(operator, "focus_axis", camera.pk, position=0)
    assert (camera.focus, act(operator, "focus_axis", camera.pk)["position"]) == (0, 0.25)


def test_errors_are_passed_on_even_when_they_come_as_200(camera, operator):
    camera.refuses = True
    assert "Error setting" in refused(
        operator, "set_axis_control", camera.pk, name=f"{SENSOR}WDR", value="off"
    )
    assert "Could not find focus" in refused(operator, "focus_axis", camera.pk)
    for change, words in [
        ({"password": "wrong"}, "refuses the user name"),
        ({"axis_address": f"http://127.0.0.1:{free_port()}"}, "does not answer"),
    ]:
        Feed.objects.update(**change)
        for name in ("axis", "axis_snapshot"):
            assert words in operator.get(reverse(name, args=[camera.pk])).text


def test_basic_is_used_over_https_and_no_password_goes_to_a_new_certificate(operator, area, tmp_path):
    with AxisMock(self_signed(tmp_path)[0]) as camera:
        stream = f"{camera.address}/axis-cgi/mjpg/video.cgi"
        login = {"username": USER, "password": PASSWORD}
        feed = Feed.objects.create(camera=area.camera(), axis_address=camera.address, address=stream, **login)
        page = reverse("axis", args=[feed.pk])
        assert "Brightness" in operator.get(page).text

        camera.tls, camera.logins = self_signed(tmp_path, "another")[0], []
        assert "Trust the new certificate" in operator.get(page).text
        assert "certificate has changed" in operator.get(reverse("axis_snapshot", args=[feed.pk])).text
        for action in ("focus_axis", "fetch_live_picture"):
            assert "certificate has changed" in refused(operator, action, feed.pk)
        assert camera.logins == []

        act(operator, "trust_certificate", feed.pk)
        assert "Brightness" in operator.get(page).text


def test_the_password_itself_never_goes_by_http(camera, operator):
    camera.asks_for_basic = True
    assert "refuses the user name" in refused(operator, "focus_axis", camera.pk)
    assert camera.logins == []


BLUR = (Mask.Kind.BLUR, Box(0, 0, 0.5, 0.5))


@pytest.mark.parametrize("change", ["a new name", "another camera's name", "another area"])
def test_masks_follow_a_live_camera(operator, area, change):
    feed = Feed.objects.create(camera=area.camera("Pond"), address="rtsp://127.0.0.1/main")
    masks.redraw(feed.camera, [], [BLUR])
    area.camera("Gate")
    form = {"area": area.pk, "name": "Lake" if change == "a new name" else "Gate"}
    form |= {"area": Area.objects.create(name="Moor").pk} if change == "another area" else {}
    assert operator.post(reverse("admin:clips_feed_change", args=[feed.pk]), form).status_code == 302
    camera = Feed.objects.get().camera
    assert (camera.area_id, camera.name, masks.drawn_on(camera)) == (form["area"], form["name"], [BLUR])
    assert (camera == feed.camera) == (change == "a new name")


def test_masks_are_drawn_on_the_live_picture_before_anything_is_recorded(operator, area, tmp_path):
    cache.clear()
    scene(tmp_path / "live.mkv", 1, (ANIMAL, 0, 1))
    with serving(tmp_path) as server:
        address = f"{server}/live.mkv"
        feed = Feed.objects.create(camera=area.camera("Pond"), address=address, enabled=False)
        page = reverse("camera", args=[feed.camera_id])
        assert "Fetch a picture" in operator.get(page).text
        act(operator, "fetch_live_picture", feed.pk)
    picture = reverse("live_picture", args=[feed.pk])
    assert f'id="drawing" class="boxed"><img src="{picture}"' in operator.get(page).text
    assert shows([stills.from_jpeg(operator.get(picture).content)], ANIMAL).all()
    assert ("gave no picture" in refused(operator, "fetch_live_picture", feed.pk), Clip.objects.count()) == (
        True,
        0,
    )
