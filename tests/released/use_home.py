"""Does with today's code what its services would do in a home that has just been upgraded, and reports."""

import json
import os

from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from clips import masks, pipeline, upgrade
from clips.models import Area, Clip
from clips.storage import withdrawal
from tests.support.console import catch_up
from tests.support.driver import Driver

settings.ALLOWED_HOSTS.append("testserver")
settings.RETRY_S, settings.SWEEP_S = 0, 600
pipeline.submit = lambda clip_id: None
driver, client = Driver(area := Area.objects.get()), Client()

catch_up(driver)
upgrade.check_some()
catch_up(driver)
withdrawal.catch_up()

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
    "password": operator.check_password("a long password"),
}
print(json.dumps(found))
