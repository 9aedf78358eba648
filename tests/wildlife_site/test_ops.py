import gzip
import io
import json
import re
from datetime import timedelta
from socket import AF_INET, AF_INET6
from types import SimpleNamespace

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone
from django_celery_results.models import TaskResult
from prometheus_client.parser import text_string_to_metric_families

from clips.bucket_address import BucketAddress
from clips.models import Event, Feed
from species.models import Sighting
from streaming.models import Channel, Destination, StreamSession
from tests.support.footage import ANIMAL, scene
from tests.support.home import ROOT, Home
from wildlife_site import addresses
from wildlife_site.api import tokens
from wildlife_site.logs import without_secrets
from wildlife_site.ops.disk import pruning
from wildlife_site.ops.management.commands import up


def test_liveness_needs_no_database_or_host_name():
    assert Client().get("/healthz", headers={"Host": "10.1.2.3"}).status_code == 200


def test_metrics_need_their_own_token_and_serve_the_example_rules(driver, area, operator, tmp_path):
    def scrape(scope, *area_ids):
        secret = tokens.issue(made_by=operator.user, scopes=[scope], area_ids=area_ids)[1]
        return Client().get("/metrics", headers={"Authorization": f"Bearer {secret}"})

    driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    (tmp_path / "broken.mp4").write_bytes(b"no video")
    driver.process(tmp_path / "broken.mp4")
    driver.take(scene(tmp_path / "b.mp4", 1))
    Feed.objects.create(camera=area.camera(), address="rtsp://127.0.0.1/secret", dropped_frames=7)
    Channel.change(switched_on=True, reported_at=timezone.now())
    twitch = Destination.objects.create(name="Twitch", state="sending", kbps=6000)
    for _ in range(3):
        StreamSession.objects.create(destination=twitch, started_at=timezone.now(), bytes_sent=10)

    assert [
        reply.status_code for reply in (operator.get("/metrics"), scrape("read"), scrape("metrics", area.pk))
    ] == [401] * 3
    families = text_string_to_metric_families(scrape("metrics").text)
    values = {
        (sample.name.removeprefix("wildlife_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }
    expected = {
        ("queue_depth", "cpu"): 1,
        ("queue_depth", "gpu"): 0,
        ("stage_runs_total", "gate"): 1,
        ("stage_failures_total", "intake"): 1,
        ("detector_calls_total", "files"): driver.report(Sighting.objects.get().clip_id)["detector_calls"],
        ("camera_dropped_frames_total", "Creek: Camera"): 7,
        ("channel_bits_per_second", "Twitch"): 6e6,
        ("channel_reconnects_total", "Twitch"): 2,
        ("up", "gpu"): 0,
    }
    assert {name: values[name] for name in expected} == expected
    assert set(re.findall(r"wildlife_(\w+)", (ROOT / "deploy/alerts.yml").read_text())) <= {
        name for name, _ in values
    }


def test_old_results_and_events_are_pruned_and_a_sighting_keeps_its_revision(driver, tmp_path):
    driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    TaskResult.objects.bulk_create(TaskResult(task_id=str(number)) for number in range(1200))
    TaskResult.objects.update(date_done=timezone.now() - timedelta(days=2))
    TaskResult.objects.create(task_id="today's")
    Event.objects.update(written_at=timezone.now() - timedelta(days=31))
    pruning.prune()
    assert (TaskResult.objects.count(), Event.objects.count(), Sighting.objects.get().revision) == (1, 0, 1)


@pytest.mark.parametrize("read", [addresses.database, BucketAddress.parse, addresses.broker])
@pytest.mark.parametrize(
    "url", ["mysql://user:hunter2@host/name", "https://key:hun/ter2@host/bucket", "hunter2"]
)
def test_a_bad_address_is_refused_without_being_repeated(read, url):
    with pytest.raises(ImproperlyConfigured, match="must look like") as refusal:
        read(url)
    assert "ter2" not in str(refusal.value)


def test_another_librarys_message_loses_its_secrets():
    said = "redis://:hunter2@host/0 rtmps://host/live2/hunter2 wl_hunter2hunter2hunter2hunter2"
    assert without_secrets(said) == "redis://[secret]@host/0 rtmps://host/[secret] [secret]"


def test_the_doctor_names_a_fault_and_its_remedy(area, monkeypatch, settings):
    monkeypatch.setattr("clips.inference.cache.try_out", lambda spec: None)
    call_command("doctor", stdout=(said := io.StringIO()))
    assert ("Names are drawn" in said.getvalue(), "FAULT" in said.getvalue()) == (True, False)
    monkeypatch.setenv("PATH", "")
    (settings.MEDIA_ROOT / ".wildlife-media").unlink()
    with pytest.raises(CommandError, match="Faults"):
        call_command("doctor", stdout=(said := io.StringIO()))
    assert re.search(r"ffmpeg is missing\.\s+→ `sudo apt-get install ffmpeg`", said.getvalue())
    assert re.search(r"Is its drive mounted\?\s+→ Mount the drive", said.getvalue())


def test_a_log_line_has_its_clip_and_sentry_gets_no_secret_or_file(tmp_path, hook):
    home = Home.migrated(tmp_path / "home", WILDLIFE_SENTRY_DSN=f"http://key@127.0.0.1:{hook.server_port}/1")
    (tmp_path / "failing.py").write_text(
        "def fail(password, name):\n    raise OSError(f'rtsp://cam/{password} wrote {name!r}')\n"
    )
    code = f"""
import logging, sys
from clips.pipeline import log_context
sys.path.append("{tmp_path}")
from failing import fail
with log_context.about_clip(12):
    try:
        fail("hunter" + "2", "/home/ann/Ann" + "s garden.mp4")
    except OSError:
        logging.getLogger("clips").exception("%s failed", "Ann" + "s")
"""
    assert "ERROR clips clip=12: Anns failed" in home.run("shell", "-c", code).stderr
    ((_, body),) = hook.requests
    sent = gzip.decompress(body).decode()
    event = json.loads(sent.splitlines()[2])
    assert (event["exception"]["values"][0]["value"], event["tags"]) == (
        "[address] wrote '[file]'",
        {"clip": 12},
    )
    assert not re.search("hunter2|Anns", sent)


@pytest.mark.long
def test_a_backup_is_taken_before_migrating_and_mends_a_damaged_database(tmp_path):
    home = Home(tmp_path / "home")
    home.python("from clips.models import Area; Area.objects.create(name='Creek')")
    (home.path / ".env").write_text("WILDLIFE_CACHE_GB=3\n")
    assert not (home.path / "backups").exists()
    home.run("migrate", "api", "zero")
    assert "Backed up" in home.run("audit").stderr
    (backup,) = (home.path / "backups").iterdir()
    assert backup.stat().st_mode & 0o077 == 0

    (home.path / "wildlife.sqlite3").write_bytes(b"damaged" * 1000)
    (home.path / ".env").unlink()
    (tmp_path / "half.zip").write_bytes(backup.read_bytes()[:500])
    assert "is damaged" in home.run("restore", tmp_path / "half.zip", check=False).stderr
    home.run("restore", backup)
    assert (home.query("SELECT name FROM clips_area"), home.query("SELECT * FROM api_token")) == (
        [("Creek",)],
        [],
    )
    assert (home.path / ".env").read_text() == "WILDLIFE_CACHE_GB=3\n"

    home.query(
        "INSERT INTO django_migrations (app, name, applied) VALUES ('clips', '9999_later', '2030-01-01')"
    )
    assert "A later version" in home.run("audit", check=False).stderr


@pytest.mark.parametrize(("host", "printed"), [("0.0.0.0", ["192.168.1.9"]), ("127.0.0.1", [])])
def test_only_addresses_that_a_phone_can_reach_are_printed(monkeypatch, host, printed):
    own = {"127.0.0.1": AF_INET, "192.168.1.9": AF_INET, "169.254.0.7": AF_INET, "fe80::1%eth0": AF_INET6}
    listed = [SimpleNamespace(address=address, family=family) for address, family in own.items()]
    monkeypatch.setattr("psutil.net_if_addrs", lambda: {"eth0": listed})
    assert up._on_the_network(host) == printed
