"""Fills a home as a user of version 0.2 would. It runs on that version's code, and imports its names."""

import json
import os
from pathlib import Path

from celery import current_app
from django.conf import settings

from clips.corrections import masks
from clips.editing.boxes import Box
from clips.models import Area, Card, Clip
from clips.pipeline import dispatch
from clips.sources import receiving
from streaming.models import Destination
from tests.support import fakes
from tests.support.console import act, signed_in
from tests.support.driver import Driver
from wildlife_site.api import tokens
from wildlife_site.ops.backups import backup_file

settings.ALLOWED_HOSTS.append("testserver")
settings.RETRY_S = 0
dispatch.submit = current_app.send_task = lambda *arguments, **options: None
footage = Path(os.environ["FOOTAGE"])

fakes.install()
area = Area.objects.create(name="Creek", time_zone="America/Chicago", never_aired="Hen Harrier")
driver, operator = Driver(area), signed_in("olive", "Operators")


def process(name):
    return Clip.objects.get(pk=driver.process(footage / name, Path(name).parent.name)["clip"])


masks.redraw(area.camera("wood"), [], [("blur", Box(0.75, 0, 1, 0.25))])
process("wood/1.jpg"), process("wood/2.jpg")
receiving.receive(footage / "card.zip", area.camera, area)
driver.drain()

process("lake/fragment.mkv")
act(operator, "edit_span", process("lake/whole.mkv").pk, do="person", start=8, end=9)

mistaken = process("lane/neighbour.jpg")
for verdict in ("confirm", "person"):
    act(operator, "judge_sightings", do=verdict, sighting=mistaken.sightings.get().pk)
act(operator, "set_clock", mistaken.camera_id, clip=mistaken.pk, true_time="2025-12-01T12:00:00")
act(operator, "act_on_clips", do="lock", clip=mistaken.pk)
driver.drain()

Card.objects.create(name="Oak", capacity=1, camera=mistaken.camera, wipe=True)
Destination.objects.create(name="Tube", url="rtmp://127.0.0.1/live", stream_key="sekrit", enabled=False)
token = tokens.issue(name="Script", scopes=["read"], made_by=operator.user)[1]
print(json.dumps({"token": token, "backup": str(backup_file.take(backup_file.dated_path("wildlife")))}))
