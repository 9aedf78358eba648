"""Does with today's code what its services would do in a home that has just been upgraded, and reports."""

import json
import os

from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from clips.corrections import masks
from clips.dates import retiming
from clips.inference import cache, choice
from clips.inference.catalogue import Kind
from clips.models import Area, Clip
from clips.pipeline import sending
from clips.publishing import reconciler
from clips.upgrade import first_release
from species.naming import describing
from species.sightings import renaming
from streaming.models import Channel
from streaming.standby import own_video
from tests.support import fakes
from tests.support.console import catch_up
from tests.support.driver import Driver

settings.ALLOWED_HOSTS.append("testserver")
settings.RETRY_S, settings.OFTEN_S = 0, 600
settings.GATHER_S = 0
sending.submit = sending.send_next = lambda *ids: None
driver, client = Driver(area := Area.objects.get()), Client()

for kind in (Kind.DETECTOR, Kind.SIGHT, Kind.SOUND, Kind.BIRDSONG):  # as `up` does, by their trials
    cache.accept(choice.chosen(kind))
fakes.use(Kind.WITNESS)
retiming.retime(Clip.objects.all())
catch_up(driver)
first_release.check_some()
own_video.follow_setting()
catch_up(driver)
describing.make_missing()  # as housekeeping asks the workers to
renaming.learn()
catch_up(driver)
own_video.follow_setting()
reconciler.catch_up()

client.force_login(operator := User.objects.get(username="olive"))
pages = [
    reverse("home"),
    reverse("library"),
    *(reverse("clip", args=[clip.pk]) for clip in Clip.objects.all()),
]
api = Client().get("/api/v1/clips", headers={"Authorization": f"Bearer {os.environ['TOKEN']}"})
found = {
    "clips": {clip.name: driver.report(clip.pk) for clip in Clip.objects.all()},
    "blurs": [box for _, box in masks.drawn_on(area.camera("mirrored"))],
    "statuses": sorted({api.status_code, *(client.get(page).status_code for page in pages)}),
    "standby": Channel.load().standby_key,
    "password": operator.check_password("a long password"),
}
print(json.dumps(found))
