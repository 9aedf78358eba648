"""Does with today's code what its services would do in a home from version 0.2, and reports."""

import json
import os
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from clips.corrections import superseding
from clips.dates import retiming
from clips.models import Area, Clip
from clips.pipeline import dispatch, sending
from clips.publishing import policy, safeguards
from clips.sources.camera_folders import camera_for
from species.models import CutSighting
from tests.support.console import catch_up
from tests.support.driver import Driver

settings.ALLOWED_HOSTS.append("testserver")
settings.RETRY_S = settings.GATHER_S = 0
sending.submit = sending.send_next = lambda *ids: None
driver, client = Driver(area := Area.objects.get()), Client()

superseding.note_earlier_beginnings()
safeguards.save(within_s=60)
later = Path(os.environ["FOOTAGE"], "later.jpg")
driver.take(later, camera_for(Path("wood/cam02/later.jpg"), area, later).name)
dispatch.start(Clip.objects.get(name="neighbour.jpg"), ["captions"])
retiming.retime(Clip.objects.all())
catch_up(driver)

client.force_login(User.objects.get(username="olive"))
pages = [
    *map(reverse, ("home", "library", "report", "cameras")),
    *(reverse("clip", args=[clip.pk]) for clip in Clip.objects.all()),
    *(reverse("camera", args=[camera.pk]) for camera in area.cameras.all()),
]
api = Client().get("/api/v1/clips", headers={"Authorization": f"Bearer {os.environ['TOKEN']}"})
found = {
    "published": {
        clip.name: [clip.camera.name, len(clip.edit_list.blurred)] for clip in policy.publishable()
    },
    "zip": area.find_camera("Forêt").name,
    "corrected": driver.report(Clip.objects.get(name="neighbour.jpg").pk)["recorded_at"],
    "visits_by_the_neighbour": CutSighting.objects.count(),
    "locked": sum(saved.is_locked for saved in safeguards.in_storage()),
    "statuses": sorted({api.status_code, *(client.get(page).status_code for page in pages)}),
}
print(json.dumps(found))
