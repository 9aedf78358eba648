from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from unfold.admin import ModelAdmin, TabularInline
from unfold.decorators import display

from clips import pipeline
from clips.errors import BadFootage
from clips.models import Clip, Output, StageRun
from clips.stages import Stage
from clips.storage import door
from highlights import stage as highlights
from species.models import Sighting
from streaming import controls
from streaming.models import Airing
from wildlife_site.console.admin.base import ReadOnly

BADGES = {
    "ready": "success",
    "processing": "info",
    "failed": "danger",
    "held": "warning",
    "pulled": "warning",
}


class StageInline(ReadOnly, TabularInline):
    model = StageRun
    fields = ["run", "stage", "state", "attempts", "took", "model_name", "error"]
    readonly_fields = ["took"]
    ordering = ["-run", "pk"]
    hide_title = True

    def took(self, row: StageRun) -> str:
        return f"{row.progress:.0%}" if row.state == StageRun.State.RUNNING else f"{row.seconds:.1f} s"


class SightingInline(ReadOnly, TabularInline):
    model = Sighting
    fields = ["species", "kind", "source_start_s", "source_end_s", "confidence", "model_name"]
    hide_title = True

    def get_queryset(self, request: HttpRequest) -> QuerySet[Sighting]:
        return super().get_queryset(request).current().select_related("species")


def rerun_action(stage: Stage) -> Callable[..., None]:
    @admin.action(description=f"Re-run from: {stage.label}", permissions=["operate"])
    def rerun(page: ModelAdmin, request: HttpRequest, clips: QuerySet[Clip]) -> None:
        for clip in clips:
            try:
                pipeline.retrigger(clip, stage)
            except BadFootage as error:
                page.message_user(request, f"{clip}: {error}", messages.ERROR)
            else:
                page.log_change(request, clip, f"Re-ran from {stage.label}.")
        page.message_user(request, f"Re-running from {stage.label}.")

    rerun.__name__ = f"rerun_from_{stage.value}"
    return rerun


def mark_action(name: str, description: str, field: str, *, to_now: bool) -> Callable[..., None]:
    @admin.action(description=description, permissions=["operate"])
    def mark(page: ModelAdmin, request: HttpRequest, clips: QuerySet[Clip]) -> None:
        # Approving a clip that is not held would let through a doubt that comes up later.
        clips = clips.exclude(held_reason="") if field == "approved_at" else clips
        for clip in clips:
            page.log_change(request, clip, f"{description}.")
        count = clips.update(**{field: timezone.now() if to_now else None})
        controls.steer()
        highlights.tidy()
        page.message_user(request, f"{description}: done for {count} clip(s).")

    mark.__name__ = name
    return mark


@admin.action(description="Play next on the channel", permissions=["operate"])
def play_next(page: ModelAdmin, request: HttpRequest, rows: QuerySet[Clip] | QuerySet[Airing]) -> None:
    for row in rows.order_by("pk"):
        clip = row.clip if isinstance(row, Airing) else row
        if controls.play_next(clip):
            page.message_user(request, f"{clip} will play next.")
        else:
            page.message_user(
                request, f"{clip} is not published, or has a species that is never aired.", messages.ERROR
            )


ACTIONS = [
    play_next,
    *map(rerun_action, Stage),
    mark_action("pull", "Pull from publication", "pulled_at", to_now=True),
    mark_action("restore", "Undo pull", "pulled_at", to_now=False),
    mark_action("release", "Release from hold", "approved_at", to_now=True),
    mark_action("mark_unused", "Free for another compilation", "used_at", to_now=False),
]


@admin.register(Clip)
class ClipAdmin(ReadOnly, ModelAdmin):
    actions = ACTIONS
    inlines = [SightingInline, StageInline]
    list_display = ["picture", "name", "state", "species", "why", "area", "camera", "recorded"]
    list_display_links = ["picture", "name"]
    list_filter = ["status", "area", "camera"]
    search_fields = ["name", "sightings__species__name"]
    change_form_outer_before_template = "console/clip_top.html"
    fieldsets = [
        (
            None,
            {
                "fields": [
                    ("state", "why"),
                    ("area", "camera"),
                    ("recorded", "time_source"),
                    ("length", "used_at"),
                ]
            },
        ),
        (
            "In the original's time",
            {"fields": [("kept", "cut_for_people"), ("cut_for_shake", "sound_replaced")]},
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Clip]:
        sightings = Prefetch("sightings", Sighting.objects.current().select_related("species"))
        clips = super().get_queryset(request).select_related("area", "camera").prefetch_related(sightings)
        clips = clips.annotate(is_published=Exists(door.publishable().filter(pk=OuterRef("pk"))))
        return clips if self.has_operate_permission(request) else clips.filter(is_published=True)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], **kwargs: Any
    ) -> HttpResponse:
        context["clip_actions"] = [(name, action[2]) for name, action in self.get_actions(request).items()]
        context["can_play"] = kwargs["obj"].outputs.filter(kind=Output.Kind.VIDEO).exists()
        context["can_pick"] = self.has_operate_permission(request) and context["can_play"]
        return super().render_change_form(request, context, **kwargs)

    def response_action(self, request: HttpRequest, queryset: QuerySet[Clip]) -> HttpResponse | None:
        response = super().response_action(request, queryset)
        from_clip = request.POST.get("from_clip", "")
        return redirect("admin:clips_clip_change", from_clip) if from_clip.isdecimal() else response

    def picture(self, clip: Any) -> str:
        url = reverse("clip_media", args=[clip.pk, Output.Kind.THUMBNAIL])
        image = '<img src="{}" alt="" loading="lazy" style="height:54px;max-width:96px;object-fit:cover">'
        return format_html(image, url) if clip.is_published else "-"

    @display(description="Status", label=BADGES, ordering="status")
    def state(self, clip: Clip) -> str:
        if clip.pulled_at:
            return "pulled"
        return "held" if clip.status == Clip.Status.READY and clip.is_held else clip.status

    def species(self, clip: Clip) -> str:
        names = (
            ("♪ " if one.kind == Sighting.Kind.HEARD else "") + one.species.name
            for one in clip.sightings.all()
        )
        return ", ".join(dict.fromkeys(names))

    @admin.display(description="Reason")
    def why(self, clip: Clip) -> str:
        notes = [clip.reason, clip.held_reason * clip.is_held, clip.media.damage if clip.media_json else ""]
        return " ".join(filter(None, notes)) or "-"

    @admin.display(ordering="recorded_at")
    def recorded(self, clip: Clip) -> str:
        return f"{clip.local_time:%Y-%m-%d %H:%M}" + " (doubtful)" * clip.time_doubtful

    def length(self, clip: Clip) -> str:
        return f"{clip.duration_s:.1f} s" if clip.duration_s else "-"

    def kept(self, clip: Clip) -> str:
        return _listed(clip, "kept")

    def cut_for_people(self, clip: Clip) -> str:
        return _listed(clip, "people")

    def cut_for_shake(self, clip: Clip) -> str:
        return _listed(clip, "shaky")

    def sound_replaced(self, clip: Clip) -> str:
        return _listed(clip, "replaced")


def _listed(clip: Clip, which: str) -> str:
    spans = getattr(clip.edit_list, which, [])
    return ", ".join(f"{start:.1f} to {end:.1f} s" for start, end in spans) or "-"
