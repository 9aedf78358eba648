"""What each user may see, fetched with all that its card shows in a fixed number of queries."""

from typing import Any

from django.db.models import Exists, OuterRef, Prefetch, QuerySet, Subquery

from clips.models import Area, Camera, Clip, Output, Rerun, StageRun
from clips.models.footage import ClipQuerySet
from clips.publishing import policy
from species.models import Sighting
from streaming.compilation.queries import is_withheld
from streaming.models import Compilation, CompiledClip
from wildlife_site.web.access import is_operator


def clips_for(user: Any) -> ClipQuerySet:
    return Clip.objects.all() if is_operator(user) else policy.publishable()


def sightings_for(user: Any) -> QuerySet[Sighting]:
    sightings = Sighting.objects.current()
    return sightings if is_operator(user) else sightings.filter(policy.is_published("clip"))


def compilations_for(user: Any) -> QuerySet[Compilation]:
    compilations = Compilation.objects.annotate(is_withheld=is_withheld())
    return compilations if is_operator(user) else compilations.filter(is_withheld=False)


def camera_choices() -> dict[str, Any]:
    """For a form that asks for an area, and for the name of an old or new camera."""
    names = Camera.objects.values_list("name", flat=True).distinct()
    return {"areas": Area.objects.all(), "camera_names": names}


def with_clips(rows: QuerySet[Any]) -> QuerySet[Any]:
    """Fetches each row's clip too, without its large columns."""
    return rows.select_related("clip__area").defer("clip__edit_list_json", "clip__media_json")


def of_clips(clips: QuerySet[Clip], most: int) -> list[Clip]:
    names = Sighting.objects.current().select_related("species").only("clip", "kind", "species", "local_name")
    to_do = StageRun.objects.unfinished().only("clip", "stage", "state", "progress", "error").order_by("pk")
    clips = clips.select_related("area", "camera").defer("edit_list_json", "media_json")
    clips = clips.annotate(
        has_video=Exists(policy.outputs_for_operators().filter(clip=OuterRef("pk"), kind=Output.Kind.VIDEO)),
        is_due=Exists(Rerun.objects.filter(clip=OuterRef("pk"), withholds=True)),
    )
    related = Prefetch("sightings", names, "current"), Prefetch("stage_runs", to_do, "to_do")
    return list(clips.prefetch_related(*related)[:most])


def of_sightings(sightings: QuerySet[Sighting], most: int) -> list[Sighting]:
    return list(with_clips(sightings).select_related("species", "clip__camera").defer("trails")[:most])


def of_compilations(compilations: QuerySet[Compilation], most: int) -> list[Compilation]:
    parts = CompiledClip.objects.filter(policy.is_published("clip"), compilation=OuterRef("pk"), is_bed=False)
    return list(compilations.annotate(poster_clip=Subquery(parts.order_by("pk").values("clip")[:1]))[:most])


def of_cameras(cameras: QuerySet[Camera]) -> QuerySet[Any]:
    """A camera's `picture` is the id of its latest clip from which one can be taken."""
    latest = Clip.objects.filter(camera=OuterRef("pk"), duration_s__isnull=False, original_deleted_at=None)
    return cameras.select_related("area").annotate(picture=Subquery(latest.values("pk")[:1]))
