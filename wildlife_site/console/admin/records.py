"""Lists of what the pipeline has recorded."""

from typing import Any

from django.contrib import admin
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from unfold.admin import ModelAdmin

from clips.models import Arrival
from clips.storage import door
from highlights import stage as highlights
from species.models import Sighting, Species
from species.sightings import confirm
from streaming.models import Compilation
from wildlife_site.console.admin.base import ReadOnly


@admin.display(description="Clip")
def clip_link(row: Any) -> str:
    return (
        format_html('<a href="{}">{}</a>', reverse("admin:clips_clip_change", args=[row.clip_id]), row.clip)
        if row.clip
        else "-"
    )


@admin.register(Arrival)
class ArrivalAdmin(ReadOnly, ModelAdmin):
    list_display = ["source", "outcome", "reason", clip_link, "area", "arrived_at"]
    list_filter = ["outcome", "area"]
    list_select_related = ["clip", "area"]
    search_fields = ["source"]


@admin.register(Sighting)
class SightingAdmin(ReadOnly, ModelAdmin):
    actions = ["confirm"]
    list_display = ["species", "kind", clip_link, "source_start_s", "source_end_s", "confidence", "confirmed"]
    list_filter = ["kind", "clip__area", "species"]
    list_select_related = ["clip", "species"]
    search_fields = ["species__name", "species__scientific_name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Sighting]:
        sightings = super().get_queryset(request).current()
        return (
            sightings
            if request.user.has_perm("clips.operate")
            else sightings.filter(clip__in=door.publishable())
        )

    @admin.display(boolean=True)
    def confirmed(self, sighting: Sighting) -> bool:
        return sighting.is_confirmed

    @admin.action(description="Confirm the species", permissions=["operate"])
    def confirm(self, request: HttpRequest, sightings: QuerySet[Sighting]) -> None:
        for clip in confirm(sightings):
            highlights.rejudge(clip)
        self.message_user(request, "Confirmed.")


@admin.register(Species)
class SpeciesAdmin(ReadOnly, ModelAdmin):
    list_display = ["name", "scientific_name", "seen", "heard"]
    search_fields = ["name", "scientific_name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Species]:
        counts = {
            f"times_{kind}": Count("sightings", filter=Q(sightings__kind=kind, sightings__withdrawn_at=None))
            for kind in Sighting.Kind.values
        }
        return super().get_queryset(request).annotate(**counts).order_by("name")

    @admin.display(ordering="times_seen")
    def seen(self, species: Any) -> int:
        return species.times_seen

    @admin.display(ordering="times_heard")
    def heard(self, species: Any) -> int:
        return species.times_heard


@admin.register(Compilation)
class CompilationAdmin(ReadOnly, ModelAdmin):
    list_display = ["output", "duration_s", "made_at", "warning"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Compilation]:
        flagged = Compilation.objects.flagged().filter(pk=OuterRef("pk"))
        return super().get_queryset(request).annotate(flagged=Exists(flagged))

    def warning(self, compilation: Any) -> str:
        return "Do not share: a clip in it has since been pulled or cut again." if compilation.flagged else ""
