"""Reads a scope's visits from the database."""

from collections.abc import Iterator
from datetime import UTC, datetime

from django.db.models import Exists, OuterRef, Q, Subquery, Value

from clips.media.recording_time import moment_in
from clips.models import Clip
from clips.models.footage import ClipQuerySet, filmed_at
from clips.publishing import policy
from species.models import CutSighting, Sighting
from species.reports.scope import Scope
from species.reports.visits import SEEN, Record, Visit, independent


def has_an_animal() -> Q:
    """A filter for clips."""
    own = {"clip": OuterRef("pk")}
    return Exists(Sighting.objects.current().filter(**own)) | Exists(CutSighting.objects.filter(**own))


def visits_in(scope: Scope) -> list[Visit]:
    """Those that begin within its dates. Clips whose time is doubtful are left out."""
    longest = Clip.objects.filter(camera=OuterRef("pk"), filmed_s__isnull=False).order_by("-filmed_s")
    cameras = list(scope.cameras().annotate(longest_s=Subquery(longest.values("filmed_s")[:1])))
    if not (windows := {camera.pk: scope.window(camera.area) for camera in cameras}):
        return []
    # Far enough back to find a visit that was already going on.
    start_s = min(windows[one.pk].start - (one.longest_s or 0) for one in cameras)
    end_s = max(window.end for window in windows.values())
    times = datetime.fromtimestamp(start_s, UTC) - scope.gap, datetime.fromtimestamp(end_s, UTC)
    clips = scope.clips_of_any_date().filter(recorded_at__range=times).exclude(time_doubtful=True)
    return [
        visit
        for visit in independent(
            records_in(clips & policy.reportable()), scope.gap, confirmed=scope.confirmed
        )
        if (window := windows.get(visit.first.camera_id))
        and window.start <= visit.first.start.timestamp() <= window.end
    ]


def records_in(clips: ClipQuerySet) -> Iterator[Record]:
    ids = clips.order_by().values("pk")
    shown = Sighting.objects.current().filter(clip__in=ids).order_by()
    cut = CutSighting.objects.filter(clip__in=ids)
    common = ["clip__recorded_at", "clip__photos_json", "source_start_s", "source_end_s", "clip__camera"]
    common += ["species", "count", "clip", "clip__sha256", "decision__made_at", "confidence", "model_name"]
    common += ["clip__time_source"]
    for rows in (
        shown.values_list("kind", *common, "pk", "merit", "is_repeat"),
        cut.values_list(Value(SEEN), *common),
    ):
        for kind, recorded_at, photos, start_s, end_s, camera_id, species_id, *rest in rows:
            # A burst's last moment would otherwise fall on the next photo.
            start, end = (
                moment_in(recorded_at, filmed_at(photos, at_s))
                for at_s in (start_s, max(start_s, end_s - 0.01) if photos else end_s)
            )
            yield Record(camera_id, species_id, kind, start, end, recorded_at, *rest)
