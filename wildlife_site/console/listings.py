"""What each user may see, fetched with all that its card shows in a fixed number of queries."""

from typing import Any

from django.db.models import Exists, OuterRef, Prefetch, QuerySet, Subquery

from clips.models import Clip, Output, Rerun, StageRun
from clips.models.footage import ClipQuerySet
from clips.publishing import policy
from highlights.models import Highlight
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


def of_clips(clips: QuerySet[Clip], most: int = 2) -> list[Clip]:
    sightings = (
        Sighting.objects.current().select_related("species").only("clip", "kind", "species", "local_name")
    )
    in_hand = StageRun.objects.unfinished().only("clip", "stage", "state", "progress", "error").order_by("pk")
    clips = clips.select_related("area", "camera").defer("edit_list_json", "media_json")
    clips = clips.annotate(
        has_video=Exists(policy.outputs_for_operators().filter(clip=OuterRef("pk"), kind=Output.Kind.VIDEO)),
        is_due=Exists(Rerun.objects.filter(clip=OuterRef("pk"), withholds=True)),
    )
    return list(
        clips.prefetch_related(
            Prefetch("sightings", sightings, "current"), Prefetch("stage_runs", in_hand, "to_do")
        )[:most]
    )


def of_sightings(sightings: QuerySet[Sighting], most: int) -> list[Sighting]:
    rows = sightings.select_related("species", "clip__area", "clip__camera")
    return list(rows.defer("trails", "clip__edit_list_json", "clip__media_json")[:most])


def of_highlights(highlights: QuerySet[Highlight], most: int) -> list[Highlight]:
    return list(
        highlights.select_related("clip__area").defer("clip__edit_list_json", "clip__media_json")[:most]
    )


def of_compilations(compilations: QuerySet[Compilation], most: int) -> list[Compilation]:
    parts = CompiledClip.objects.filter(
        policy.is_published("clip"), compilation=OuterRef("pk"), is_bed=False
    ).order_by("pk")
    return list(compilations.annotate(poster_clip=Subquery(parts.values("clip")[:1]))[:most])
