"""Fills the database with a large archive's rows. There are no files behind them."""

import random
from datetime import UTC, datetime, timedelta
from fractions import Fraction

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse

from clips.editing.edit_list import EditList
from clips.editing.spans import Span
from clips.json_values import to_json
from clips.media.probe import MediaInfo
from clips.models import Area, Arrival, Clip, Output, StageRun
from clips.models.stages import Stage
from clips.pipeline.stage_list import STEP_OF
from highlights.models import Highlight
from species.models import Sighting, Species
from streaming.models import Airing, BroadcastCopy, Channel, Compilation, CompiledClip, StreamSession
from wildlife_site.console.pages.library import STATES

START = datetime(2025, 1, 1, tzinfo=UTC)
BATCH, IN_FLIGHT, SPECIES = 200, 20, 60
MEDIA = to_json(MediaInfo(0, 1, (1920, 1080), (1920, 1080), 0, False, Fraction(30), 0, False, 30))
EDIT_LIST = to_json(EditList([Span(2, 20)], [Span(0, 30)], [], [], animals=[Span(4, 16)]))


@transaction.atomic
def grow_to(clips, time_of=lambda number: START + timedelta(minutes=10 * number)):
    """With five sightings to a clip. The rarest states, species and camera are only among the oldest."""
    areas = [
        Area.objects.get_or_create(name=f"Area {number}", time_zone="Europe/London")[0] for number in range(3)
    ]
    cameras = [area.camera(f"Camera {number}") for area in areas for number in range(4)]
    species = [
        Species.objects.for_names(f"Species {number}", f"Genus s{number}") for number in range(SPECIES)
    ]
    user = User.objects.get_or_create(username="archivist")[0]
    Channel.change(switched_on=True, headers="00")
    for first in range(Clip.objects.count(), clips, BATCH):
        chance = random.Random(first)
        rows = Clip.objects.bulk_create(
            _clip(n, time_of(n), chance, cameras, clips) for n in range(first, first + BATCH)
        )
        _add_to(rows, chance, species if first == 0 else species[:-1], user)


def _clip(number, at, chance, cameras, total):
    is_old = number < BATCH
    camera = chance.choice(cameras if is_old else cameras[:-1])
    status = chance.choices(["ready", "discarded", "failed"], [6, 4, is_old])[0] if number > 1 else "ready"
    status = "processing" if number >= total - IN_FLIGHT else status
    is_ready = status == "ready"
    return Clip(
        area=camera.area,
        camera=camera,
        name=f"IMAG{number}.MP4",
        sha256=f"{number:064x}",
        size=1,
        original_key=f"originals/{number}",
        camera_time=at.isoformat(),
        time_source="name",
        recorded_at=at,
        media_json=MEDIA,
        duration_s=30,
        filmed_s=30,
        uncorrected_at=at,
        edit_list_json=EDIT_LIST,
        status=status,
        run=1,
        revision=1,
        kept_s=18 * is_ready,
        animal_s=12 * is_ready,
        held_reason="It may be a person." * (is_ready and is_old and number % 10 == 5),
        pulled_at=at if is_ready and is_old and number % 10 == 6 else None,
        used_at=at if is_ready and number % 4 == 0 else None,
        aired_at=at if is_ready and number % 100 else None,
    )


def _add_to(clips, chance, species, user):
    ready, channel = [clip for clip in clips if clip.status == "ready"], Channel.load()
    states = {"processing": "pending", "failed": "failed"}
    StageRun.objects.bulk_create(
        StageRun(
            clip=clip,
            run=1,
            stage=stage,
            step=STEP_OF[stage],
            state=states.get(clip.status, "done"),
            seconds=1,
        )
        for clip in clips
        for stage in Stage
    )
    Sighting.objects.bulk_create(
        Sighting(
            clip=clip,
            species=chance.choices(species, [1 / rank for rank in range(1, len(species) + 1)])[0],
            kind="seen" if clip.status == "ready" and number < 2 else "heard",
            source_start_s=4 + number,
            source_end_s=16,
            confidence=chance.random(),
        )
        for clip in clips
        for number in range(5)
    )
    Arrival.objects.bulk_create(
        Arrival(area=clip.area, clip=clip, source=clip.name, outcome="taken") for clip in clips
    )
    Output.objects.bulk_create(
        Output(clip=clip, kind=kind, key=f"clips/{clip.pk}/1/{kind}", revision=1)
        for clip in ready
        for kind in Output.Kind
    )
    BroadcastCopy.objects.bulk_create(
        BroadcastCopy(clip=clip, recipe=channel.recipe, headers="00", revision=1, frames=540)
        for clip in ready
    )
    Airing.objects.bulk_create(
        Airing(clip=clip, started_at=clip.aired_at, outcome="aired") for clip in ready if clip.aired_at
    )
    Highlight.objects.bulk_create(
        Highlight(
            clip=clip,
            name="Species 0",
            reasons=[],
            source_start_s=2,
            source_end_s=9,
            folder=f"highlights/{clip.pk}",
            revision=1,
        )
        for clip in ready[::3]
    )
    LogEntry.objects.bulk_create(LogEntry(user=user, object_repr=clip.name, action_flag=2) for clip in ready)
    StreamSession.objects.create(started_at=clips[0].recorded_at)
    compilation = Compilation.objects.create(output=f"{clips[0].pk}.mp4", duration_s=600)
    CompiledClip.objects.bulk_create(
        CompiledClip(compilation=compilation, clip=clip, revision=1)
        for clip in ready
        if clip.used_at and not clip.pulled_at
    )


def pages():
    clip, species = Clip.objects.last(), list(Species.objects.order_by("pk"))
    rare_camera = Area.objects.get(name="Area 2").camera("Camera 3")
    filters = {
        **{state or "all": f"state={state}" for state in STATES},
        "common species": f"species={species[0].pk}",
        "rare species": f"species={species[-1].pk}",
        "area": f"area={clip.area_id}",
        "rare camera": f"camera={rare_camera.pk}",
        "one day": "since=2025-01-01&until=2025-01-01",
        "all days": "since=2024-01-01&until=2030-01-01",
        "area, species and state": f"area={clip.area_id}&species={species[0].pk}&state=aired",
        "the last page": f"before={clip.pk + 60}",
    }
    ours = (
        "home",
        "status",
        "review",
        "review_discarded",
        "upload",
        "cameras",
        "compilations",
        "system",
        "history",
        "help",
        "youtube",
        "species_list",
        "sd_cards",
        "disk",
        "export",
        "website",
    )
    lists = ("clips_area", "clips_sitetuning", "streaming_channel", "streaming_destination")
    return {
        **{name: reverse(name) for name in ours},
        **{f"library: {name}": f"{reverse('library')}?{query}" for name, query in filters.items()},
        "report": f"{reverse('report')}?since=2025-01-01&until=2025-01-05",
        "visits": f"{reverse('visits')}?since=2025-01-01&until=2025-01-05",
        "history: a search": f"{reverse('history')}?q=nowhere",
        "clip": reverse("clip", args=[clip.pk]),
        "camera": reverse("camera", args=[clip.camera_id]),
        "compilation": reverse("compilation", args=[Compilation.objects.last().pk]),
        "area": reverse("admin:clips_area_change", args=[clip.area_id]),
        **{name.partition("_")[2]: reverse(f"admin:{name}_changelist") for name in lists},
    }
