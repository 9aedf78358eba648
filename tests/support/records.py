"""Writes sightings straight into the database, for reports. There are no files behind them."""

import csv
import io
import secrets
from datetime import datetime

from django.core.management import call_command

from clips.models import Clip
from species.models import Sighting, Species
from tests.support.archive import EDIT_LIST, MEDIA

FOX = "Red Fox", "Vulpes vulpes"


def clip_at(camera, when, seconds=10, **facts):
    """`when` is ISO 8601, in the area's zone unless it has an offset."""
    at = camera.area.moment(datetime.fromisoformat(when), None)
    return Clip.objects.create(
        area=camera.area,
        camera=camera,
        name=when,
        sha256=secrets.token_hex(32),
        size=1,
        camera_time=when,
        time_source="name",
        recorded_at=at,
        uncorrected_at=at,
        duration_s=seconds,
        filmed_s=seconds,
        media_json=MEDIA,
        edit_list_json=EDIT_LIST,
        status="ready",
        **facts,
    )


def sighted(camera, when, names=FOX, seconds=10, clip=None, **facts):
    return Sighting.objects.create(
        clip=clip or clip_at(camera, when, seconds),
        species=Species.objects.for_names(*names),
        **{"kind": "seen", "source_start_s": 0, "source_end_s": seconds, "confidence": 0.8} | facts,
    )


def written(command, path, *options):
    """Its rows."""
    call_command(command, "--output", str(path), "--overwrite", *options, stdout=io.StringIO())
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
