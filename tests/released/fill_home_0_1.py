"""Fills a home as a user of version 0.1 would. It runs on that version's code, and imports its names."""

import json
import os
from pathlib import Path

from celery import current_app
from django.conf import settings
from wildlife_site.ops.records import backups

from clips import masks, pipeline
from clips.editing.boxes import Box
from clips.models import Area, Card, Clip, Mask, SiteTuning
from clips.stages import Stage
from highlights import files
from streaming.compilation import film
from streaming.compilation.service import Order, make_compilation
from streaming.models import Channel, Destination
from streaming.standby import own
from tests.support import fakes
from tests.support.console import act, signed_in
from tests.support.driver import Driver
from wildlife_site.api.models import Token
from wildlife_site.delivery.models import Webhook
from wildlife_site.ops.models import RetentionRule

settings.ALLOWED_HOSTS.append("testserver")
settings.RETRY_S = 0
pipeline.submit = current_app.send_task = lambda *arguments, **options: None
files.WIDE, files.TALL, film.SIZE = (320, 180), (108, 192), (320, 180)
footage = Path(os.environ["FOOTAGE"])

fakes.install()
SiteTuning(overrides={"keep_after_s": 5, "highlights": False}).save()
area = Area.objects.create(name="Creek", time_zone="America/Chicago", latitude=30, longitude=-97)
driver, operator = Driver(area), signed_in("olive", "Operators")
signed_in("vera", "Viewers")
for camera in ("taught", "mirrored"):
    masks.redraw(area.camera(camera), [], [(Mask.Kind.BLUR, Box(0.75, 0, 1, 0.25))])


def process(name):
    return Clip.objects.get(pk=driver.process(footage / name, Path(name).parent.name)["clip"])


driver.tune(highlights=True)
Channel.change(switched_on=True)
taught = process("taught/taught.mp4")
act(operator, "judge_sightings", do="rename", name="Coyote", sighting=taught.sightings.get().pk)
driver.drain()
make_compilation(Order(2, settings.COMPILATIONS_DIR / "kept.mp4"))
driver.tune(highlights=False)
Channel.change(switched_on=False)

pulled = process("pulled/pulled.mp4")
make_compilation(Order(2, settings.COMPILATIONS_DIR / "withheld.mp4"))
act(operator, "act_on_clips", do="pull", clip=pulled.pk)

# What that version got wrong.
for name in ("mirrored/mirrored.mp4", "card/IMAG0001.mp4", "card/IMAG0002.mp4"):
    process(name)
renamed = process("renamed/renamed.mp4")
act(operator, "edit_span", renamed.pk, do="name", name="Coyote", start=0, end=5)
act(operator, "edit_span", renamed.pk, do="cut", start=1, end=2)
driver.drain()
act(operator, "judge_sightings", do="rename", name="Bobcat", sighting=renamed.sightings.get().pk)
driver.drain()

camera = area.camera("card")
act(
    operator,
    "set_clock",
    camera.pk,
    clip=camera.clips.get(name="IMAG0001.mp4").pk,
    true_time="2025-12-01T12:00:00",
)
Card.objects.create(name="Oak", capacity=1, camera=camera, wipe=True)

Channel.change(standby_video=str(footage / "standby.mp4"))
own.hand_over()
own.check()
assert Channel.load().standby_key

driver.take(footage / "in flight/in flight.mp4", "in flight")
driver.drain(skip=[Stage.RENDER])

Destination.objects.create(name="Tube", url="rtmp://127.0.0.1/live", stream_key="sekrit", enabled=False)
Webhook.objects.create(name="Hook", address="http://127.0.0.1/hook", enabled=False)
RetentionRule.objects.create(kind="discarded", days=30)
_, token = Token.objects.issue(name="Script", scopes=["read"], made_by=operator.user)
print(json.dumps({"token": token, "backup": str(backups.take(backups.dated_path("wildlife")))}))
