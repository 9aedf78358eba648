import base64
import json
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.urls import reverse
from django.utils import timezone
from standardwebhooks import Webhook as Verifier

from clips.media.stills import from_jpeg
from clips.models import Area, Clip, Event, StageRun
from clips.pipeline import events
from clips.publishing import pulls
from species.models import Sighting
from species.sightings import review
from tests.support.console import act, refused
from tests.support.driver import Driver, run_jobs
from tests.support.footage import ANIMAL, BIRD_HZ, noise_with, scene
from tests.support.home import free_port, wait_for
from tests.support.listeners import Mosquitto
from tests.support.subscribers import catch_up, notifier
from wildlife_site.delivery.filters import Filter
from wildlife_site.delivery.models import Broker, Notifier, Webhook
from wildlife_site.delivery.notification_texts import about_trouble
from wildlife_site.delivery.sender import Undelivered

EVERY_RULE = dict.fromkeys(Notifier.Rule.values, 0)


@pytest.fixture
def visit(driver, area, tmp_path):
    """By default, footage of a moment ago."""

    def process(ago=timedelta(), through=driver, **options):
        number = Clip.objects.count()
        at = (timezone.now() - ago - timedelta(seconds=30 * number)).astimezone(through.area.zone)
        report = through.process(
            scene(tmp_path / f"{at:%Y%m%d_%H%M%S}.mp4", 4, (ANIMAL, 0, 4), seed=number, **options)
        )
        return Sighting.objects.get(clip=report["clip"], kind="seen")

    return process


def test_filters(visit, area):
    wood = Area.objects.create(name="Wood")
    fox = visit(sound=noise_with(4, (BIRD_HZ, 0, 3)))
    visit(through=Driver(wood))
    events.trouble_began(Event.Kind.DISK, "low", "Low")
    review.give("rename", fox, None, "coyote")

    def kinds(*arguments):
        return [f"{argument.kind} {argument.revision}" for argument in Filter(*arguments).after(0)[0]]

    assert kinds() == ["heard 1", "seen 1", "seen 1", "disk 1", "seen 2"]
    assert kinds([wood.pk]) == ["seen 1"]
    assert kinds([wood.pk], "", ["seen", "disk"]) == ["seen 1", "disk 1"]
    assert kinds([], "Bird") == ["heard 1"]
    assert kinds([], "coyote") == ["seen 2"]
    assert kinds([area.pk], "fox") == ["seen 1", "seen 2"]  # whoever heard of the fox hears that it was none
    assert kinds([999]) == []


def test_a_webhook_is_signed_and_catches_up_in_order(visit, hook, operator):
    visit()  # before it subscribed
    form = {"name": "Hook", "new_address": f"http://{hook.address}", "enabled": "on"}
    added, row = (
        operator.post(reverse("admin:delivery_webhook_add"), form, follow=True),
        Webhook.objects.get(),
    )
    assert (row.secret in added.text, row.secret in operator.get(reverse("connections")).text) == (
        True,
        False,
    )
    assert (added.request["REQUEST_METHOD"], Webhook.objects.count()) == ("GET", 1)  # so a reload adds none
    review.give("confirm", visit(), None)
    hook.status = 500
    with pytest.raises(Undelivered, match="status 500"):
        catch_up(row)
    hook.status = 200
    catch_up(row)
    catch_up(row)
    first, second = (Verifier(row.secret).verify(body, headers) for headers, body in hook.requests)
    assert [(report["id"], report["revision"]) for report in (first, second)] == [
        (first["id"], 1),
        (first["id"], 2),
    ]
    assert base64.b64decode(first["snapshot"]["base64"])[:2] == b"\xff\xd8"
    for page in (reverse("connections"), reverse("admin:delivery_webhook_change", args=[row.pk])):
        assert ("a-secret-path" in operator.get(page).text, row.secret in operator.get(page).text) == (
            False,
            False,
        )


def test_mqtt_describes_each_area_to_home_assistant(visit, area, tmp_path):
    with Mosquitto(tmp_path) as broker, broker.subscription() as received:
        row = Broker.objects.create(name="Home", address=f"mqtt://127.0.0.1:{broker.port}")
        fox = visit()
        catch_up(row)
        review.give("reject", fox, None)
        catch_up(row)
        wait_for(lambda: received.count(("wildlife/status", b"offline")) == 2, "the last word")
    entities = [json.loads(payload) for topic, payload in received if topic.startswith("homeassistant/")]
    listened_to = {entity.get("state_topic") or entity["image_topic"] for entity in entities}
    ours = [(topic.rpartition("/")[2], payload) for topic, payload in received if topic in listened_to]
    assert [name for name, _ in ours] == ["snapshot", "visit", "latest", "snapshot", "latest"]
    assert [json.loads(payload)["name"] for name, payload in ours if name != "snapshot"] == [
        "Fox",
        "Fox",
        None,
    ]
    assert from_jpeg(ours[3][1]).max() == 0


def test_one_message_with_the_picture_however_many_rules_it_meets(visit, hook, driver):
    driver.tune(highlight_species="Fox")
    row = notifier(hook, **EVERY_RULE)
    visit()
    catch_up(row)
    (message,) = hook.messages
    assert (message["title"], message["message"][:14]) == ("New species: Fox", "Fox at Creek, ")
    assert [attachment["mimetype"] for attachment in message["attachments"]] == ["image/jpeg"]


def test_only_the_first_of_the_day(visit, hook):
    row = notifier(hook, first_of_day=0)
    for _ in range(2):
        visit()
        catch_up(row)
    days = {clip.local_time.date() for clip in Clip.objects.all()}
    assert len(hook.messages) == len(days)


def test_a_notifiers_own_species_are_told_of_each_time_but_not_an_operators_corrections(visit, hook):
    visit()
    row = notifier(hook, new_species=0, allowlisted=0)
    row.note(species="Fox")
    review.give("rename", visit(), None, "red fox")
    run_jobs()
    catch_up(row)
    assert hook.messages == []  # the one that it would have told of has been corrected
    visit()
    catch_up(row)
    assert [message["title"] for message in hook.messages] == ["Red Fox"]


def test_a_cool_down_gathers_what_comes_meanwhile_but_not_what_is_pulled(visit, hook, driver):
    driver.tune(highlight_species="Fox")
    row = notifier(hook, allowlisted=30)
    for _ in range(4):
        last = visit()
        catch_up(row)
    pulls.pull(Clip.objects.filter(pk=last.clip_id))
    assert len(hook.messages) == 1
    row.note(sent_at={"allowlisted": row.sent_at["allowlisted"] - 1801})
    catch_up(row)
    assert [message["title"] for message in hook.messages] == ["New species: Fox", "2 sightings of 1 species"]


def test_a_card_of_old_clips_sends_one_summary_and_holds_up_no_news(visit, hook, driver, tmp_path, settings):
    settings.BLIP_S = 0
    driver.tune(highlight_species="Fox")
    row = notifier(hook, **EVERY_RULE)
    last = driver.take(scene(tmp_path / "20260101_120000.mp4", 4))
    last.stage_runs.update(**StageRun.put_off(3600))
    for day in range(1, 6):
        visit(timedelta(days=day))
        catch_up(row)
    visit()
    catch_up(row)
    assert [message["title"] for message in hook.messages] == ["Fox"]
    last.stage_runs.update(not_before=timezone.now())
    driver.drain()
    catch_up(row)
    assert [message["message"] for message in hook.messages[1:]] == ["Fox (new): 5 at Creek"]


def test_the_digest_comes_once_a_week(visit, hook):
    row = notifier(hook, digest=0)
    visit(timedelta(days=30), sound=noise_with(4, (BIRD_HZ, 0, 3)))
    catch_up(row)
    assert hook.messages == []
    row.note(sent_at={"digest": (timezone.now() - timedelta(days=7)).timestamp()})
    catch_up(row)
    catch_up(row)
    assert [(message["title"], len(message["attachments"])) for message in hook.messages] == [
        ("2 sightings of 2 species this week", 1)
    ]


def test_the_test_button_and_its_refusals_keep_the_address_secret(hook, operator, caplog):
    form = {"name": "Phone", "enabled": "on", "trouble": "on"} | {f"{rule}_min": 5 for rule in EVERY_RULE}
    bad = operator.post(
        reverse("admin:delivery_notifier_add"), form | {"new_address": "nonsense://a-secret-path"}
    )
    assert ("no address that we understand" in bad.text, "a-secret-path" in bad.text) == (True, False)
    operator.post(reverse("admin:delivery_notifier_add"), form | {"new_address": f"json://{hook.address}"})
    row = Notifier.objects.get(rules={"trouble": 5})
    act(operator, "try_subscriber", "notifier", row.pk)
    assert "This is a test" in hook.messages[0]["message"]

    nowhere = f"127.0.0.1:{free_port()}/a-secret-path"
    for model, scheme in ((Notifier, "json"), (Webhook, "http"), (Broker, "mqtt")):
        row = model.objects.create(name="Away", address=f"{scheme}://{nowhere}")
        why = refused(operator, "try_subscriber", model._meta.model_name, row.pk)
        assert ("cannot be reached" in why, "a-secret-path" in why + caplog.text) == (True, False)


@pytest.mark.parametrize(
    ("state", "title"), [("done", "Card done"), ("failed", "A card was not fully imported")]
)
def test_a_message_is_headed_card_done_only_if_it_is(area, state, title):
    events.card_finished(SimpleNamespace(pk=1, name="SD", message="", state=state, camera=area.camera("")))
    assert about_trouble(list(Event.objects.all())).title == title
