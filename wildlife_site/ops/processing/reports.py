"""What became of a file: as `process --json` gives it, and as one line for people."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.db.models import Max

from clips.editing import reasons, spans
from clips.editing.findings import Scan
from clips.editing.spans import Span
from clips.models import Arrival, Clip, Output, Photo, StageRun
from clips.models.outputs import IS_PHOTO
from clips.models.stages import Stage
from clips.pipeline import evidence
from clips.publishing import policy
from clips.publishing.holds import UNKNOWN_CAMERA
from clips.storage import store
from highlights.queries import published_highlights
from wildlife_site.ops.supervisor.startup import command_line

MODEL_ROLES = {Stage.GATE: "detector", Stage.SIGHT: "sight", Stage.SOUND: "sound", Stage.BIRDSONG: "birdsong"}
FILES = {
    "video": Output.Kind.VIDEO,
    "srt": Output.Kind.SRT,
    "vtt": Output.Kind.VTT,
    "thumbnail": Output.Kind.THUMBNAIL,
}
SPANS = ("kept", "people", "shaky", "audio_replaced", "steady_noise")


def bare_report(source: str, status: str, reason: str | None, clip_id: int | None = None) -> dict[str, Any]:
    return {
        "source": source,
        "status": status,
        "reason": reason,
        "clip": clip_id,
        **dict.fromkeys(("camera", "recorded_at", "time_source", "time_doubtful", "duration", "damage")),
        **{name: [] for name in (*SPANS, "sightings", "highlights", "pictures")},
        **dict.fromkeys(FILES),
        "held": False,
        "maybe": False,
        "models": {},
        "detector_calls": None,
        "timings": {},
    }


def clip_report(source: str, clip: Clip) -> dict[str, Any]:
    report = bare_report(source, clip.status, clip.reason or None, clip.pk)
    report["camera"] = clip.camera.name
    if clip.media_json:
        report |= {
            "recorded_at": clip.local_time.isoformat(timespec="seconds"),
            "time_source": clip.time_source,
            "time_doubtful": clip.time_doubtful,
            "duration": round(clip.media.duration_s, 3),
            "damage": clip.media.damage or None,
        }
    if (edit_list := clip.edit_list) and clip.status != Clip.Status.FAILED and not clip.superseded_by_id:
        report |= {
            "kept": _rounded(edit_list.kept),
            "people": _rounded(edit_list.people),
            "shaky": _rounded(edit_list.shaky),
            "audio_replaced": _rounded(edit_list.replaced),
            "steady_noise": _rounded(spans.intersect(edit_list.steady_noise, edit_list.kept)),
        }
    report["maybe"] = clip.status == Clip.Status.DISCARDED and bool(clip.question)
    if clip.status == Clip.Status.READY and clip.is_held:
        # A script may publish whatever is "ready".
        until = "say which camera it is from" if clip.held_reason == UNKNOWN_CAMERA else "approve it"
        reason = f"Held until you {until} in the console. {clip.held_reason}"
        report |= {"status": Clip.Status.DISCARDED.value, "reason": reason, "held": True}
    for name, kind in FILES.items():
        report[name] = store.address(key) if (key := policy.published_key(clip.pk, kind)) else None
    pictures = policy.published_outputs().filter(IS_PHOTO, clip=clip).order_by("pk") if clip.photos else []
    report["pictures"] = [store.address(output.key) for output in pictures]
    made = published_highlights().filter(clip=clip)
    report["highlights"] = [store.address(highlight.folder) for highlight in made]
    report["sightings"] = [
        {
            "name": sighting.name,
            "scientific_name": sighting.species.scientific_name or None,
            "kind": sighting.kind,
            "start": round(sighting.source_start_s, 3),
            "end": round(sighting.source_end_s, 3),
            "confidence": sighting.confidence,
            "count": sighting.count,
        }
        for sighting in clip.sightings.current().select_related("species")
    ]
    done = {Stage(row.stage): row for row in clip.stage_runs.filter(state=StageRun.State.DONE)}
    report["timings"] = {stage.value: round(row.seconds, 2) for stage, row in done.items()}
    report["models"] = {
        role: done[stage].model_name or None for stage, role in MODEL_ROLES.items() if stage in done
    }
    # Each further search for people is another run of the gate, so they are all added up.
    if gates := list(clip.stage_runs.filter(pk__in=evidence.rows(clip, Scan).values("stage_run"))):
        report["detector_calls"] = sum(row.model_calls for row in gates)
        report["timings"][Stage.GATE.value] = round(sum(row.seconds for row in gates), 2)
    return report


def photo_report(source: str, clip: Clip, photo: Photo) -> dict[str, Any]:
    """Its burst's report, with this photo's own time, picture and fate."""
    report, index = clip_report(source, clip), list(clip.photo_files.all()).index(photo)
    assert clip.photos
    span, key = clip.photos.span_of(index), policy.published_key(clip.pk, Output.photo_kind(index))
    report["recorded_at"] = clip.time_at(span.start).isoformat(timespec="seconds")
    report["pictures"] = [store.address(key)] if key else []
    why = clip.edit_list and reasons.for_photo(clip.edit_list, span)
    if report["status"] == Clip.Status.READY and why != reasons.Reason.KEPT:
        report |= {"status": Clip.Status.DISCARDED.value, "reason": f"{why}. Others of its burst are kept."}
    return report


def one_line(report: dict[str, Any]) -> str:
    start = f"{report['source']}: {'held' if report['held'] else report['status']}."
    details = [report["reason"], report["damage"]]
    if report["pictures"]:
        details.append(f"Photos published: {len(report['pictures'])}.")
    elif report["status"] == Clip.Status.READY:
        seconds = {name: spans.total(map(Span._make, report[name])) for name in SPANS}
        details += [
            f"Kept {seconds['kept']:.1f} s of {report['duration']:.1f} s.",
            seconds["people"] and f"Cut {seconds['people']:.1f} s around people.",
            seconds["shaky"] and f"Cut {seconds['shaky']:.1f} s of shake.",
            seconds["audio_replaced"] and f"Replaced {seconds['audio_replaced']:.1f} s of sound.",
            report["highlights"] and f"Highlights: {len(report['highlights'])}.",
        ]
    for kind in ("seen", "heard"):
        names = dict.fromkeys(found["name"] for found in report["sightings"] if found["kind"] == kind)
        details.append(names and f"{kind.title()}: {', '.join(names)}.")
    line = " ".join([start, *filter(None, details)])
    return "".join(character if character.isprintable() else " " for character in line)


class FinishedFiles:
    """Follows the pipeline for `up`, which prints a line for each file as it is finished."""

    def __init__(self) -> None:
        self._last_arrival = Arrival.objects.aggregate(last=Max("pk"))["last"] or 0
        self._busy = _processing()

    def lines(self) -> list[str]:
        lines = []
        for arrival in Arrival.objects.filter(pk__gt=self._last_arrival).order_by("pk"):
            self._last_arrival = arrival.pk
            if arrival.outcome == Arrival.Outcome.TAKEN and arrival.clip_id:
                self._busy.add(arrival.clip_id)
            else:
                report = bare_report(Path(arrival.source).name, arrival.outcome, arrival.reason)
                lines.append(one_line(report))
        busy = _processing()
        for _, clip in sorted(Clip.objects.in_bulk(self._busy - busy).items()):
            lines.append(one_line(clip_report(clip.name, clip)) + (f" ({len(busy)} to go)" if busy else ""))
        if self._busy and not busy:
            lines.append(f"All footage is processed. To make a film: {command_line('render_file')}")
        self._busy = busy
        return lines


def _processing() -> set[int]:
    return set(Clip.objects.at_work().values_list("pk", flat=True))


def _rounded(times: Iterable[Span]) -> list[list[float]]:
    return [[round(start, 3), round(end, 3)] for start, end in times]
