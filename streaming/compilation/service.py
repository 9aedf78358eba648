"""Makes a compilation: chooses the clips, renders them, and marks them as used."""

import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from clips.models import Area, Clip, Output
from clips.sources.files import printable
from clips.storage import door, store
from clips.storage.backend import flush
from clips.storage.writing import permission_to_write
from species.captions import plain
from species.models import Sighting
from streaming.compilation import film
from streaming.compilation.chapters import chapters
from streaming.compilation.layout import FRAME_RATE, lay_out
from streaming.models import Compilation, CompilationJob, CompiledClip

PARTIAL = ".compiling-"
SOURCES = {"all": Q(), "archive": Q(aired_at__isnull=False), "ready": Q(aired_at=None)}


class CannotCompile(Exception):
    """The message is for the user."""


@dataclass(frozen=True)
class Order:
    duration_s: float
    output: Path | None = None
    source: str = "all"
    area_id: int | None = None
    since: date | None = None
    until: date | None = None
    captions: bool = True
    include_used: bool = False
    mark_used: bool = True
    overwrite: bool = False
    job_number: int | None = None


def chapters_path(output: Path) -> Path:
    return output.with_suffix(".chapters.txt")


def check(order: Order) -> None:
    """Refuse at once what could not be made."""
    _check_destination((order.output or _dated_name()).absolute(), order)
    if next(_lengths(order, []), None) is None:
        raise CannotCompile(_why_none(order))


def make_compilation(order: Order, report: Callable[[float], None] = lambda share: None) -> Compilation:
    with permission_to_write():
        return _make(order, report)


def _make(order: Order, report: Callable[[float], None]) -> Compilation:
    output = (order.output or _dated_name()).absolute()
    _check_destination(output, order)
    chosen: list[Clip] = []
    layout = lay_out(_lengths(order, chosen), max(1, round(order.duration_s * FRAME_RATE)))
    if not (chosen := chosen[: len(layout.lengths)]):
        raise CannotCompile(_why_none(order))
    parts = [_part(clip, order.captions) for clip in chosen]
    starts_s = [start / FRAME_RATE for start in layout.starts()]
    text = chapters(list(zip(starts_s, map(_names, chosen), strict=True)), layout.frames / FRAME_RATE)

    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=PARTIAL) as folder:
        partial = Path(folder, "film.mp4")
        film.render(parts, layout, partial, report)
        flush(partial)
        for clip, part in zip(chosen, parts, strict=True):
            if door.key_for(clip.pk, Output.Kind.VIDEO) != part.video_key:
                raise CannotCompile(
                    f"{clip.name} was pulled or cut again meanwhile, so nothing was saved. Try again."
                )
        _check_destination(output, order)
        size, key = partial.stat().st_size, _shared(partial, order) if settings.STORAGE else ""
        if partial.exists():
            partial.replace(output)
            chapters_path(output).write_text(text, encoding="utf-8")

    with transaction.atomic():
        replaced = Compilation.objects.filter(output=printable(output))
        store.delete_on_commit(replaced.exclude(key="").values_list("key", flat=True))
        replaced.delete()
        compilation = Compilation.objects.create(
            output=printable(output),
            size=size,
            key=key,
            chapters=text,
            job_number=order.job_number,
            duration_s=round(layout.frames / FRAME_RATE, 2),
            left_out_s=round((_frames_of(chosen[-1]) - layout.lengths[-1]) / FRAME_RATE, 2),
        )
        CompiledClip.objects.bulk_create(
            CompiledClip(compilation=compilation, clip=clip, revision=clip.revision) for clip in chosen
        )
        CompilationJob.objects.filter(pk=order.job_number or 0).delete()
        if order.mark_used:
            compilation.clips.update(used_at=timezone.now())
    return compilation


def _shared(film_path: Path, order: Order) -> str:
    """Put it where every machine's console can play it. Only `render_file` wants it here as well."""
    key = f"films/{order.job_number or uuid.uuid4().hex}.mp4"
    store.put(
        key, film_path if order.job_number else Path(shutil.copy(film_path, film_path.with_stem("copy")))
    )
    return key


def delete(compilation: Compilation) -> bool:
    """False for one in a folder of the user's own, which is theirs, and is only forgotten."""
    if is_ours := (path := Path(compilation.output)).is_relative_to(settings.COMPILATIONS_DIR):
        path.unlink(missing_ok=True)
        chapters_path(path).unlink(missing_ok=True)
    if compilation.key:
        store.delete(compilation.key)
    compilation.delete()
    return is_ours or compilation.job_number is not None


def _matching(order: Order) -> QuerySet[Clip]:
    clips = door.publishable().recorded_between(order.since, order.until).filter(SOURCES[order.source])
    return (clips.filter(area=order.area_id) if order.area_id else clips).order_by("pk")


def _lengths(order: Order, offered: list[Clip]) -> Iterator[int]:
    clips = _matching(order)
    for clip in (clips if order.include_used else clips.filter(used_at=None)).iterator(chunk_size=100):
        offered.append(clip)
        yield _frames_of(clip)


def _frames_of(clip: Clip) -> int:
    assert clip.edit_list
    return round(clip.edit_list.timeline.cut_duration_s * FRAME_RATE)


def _part(clip: Clip, captions: bool) -> film.Part:
    video_key, srt_key = (door.key_for(clip.pk, kind) for kind in (Output.Kind.VIDEO, Output.Kind.SRT))
    if not (video_key and srt_key):
        raise CannotCompile(f"{clip.name} has just been pulled or cut again. Try again.")
    if not (store.exists(video_key) and store.exists(srt_key)):
        raise CannotCompile(
            f"The published files of {clip.name} are missing. Re-run it from Captions in the console."
        )
    return film.Part(video_key, store.read(srt_key).decode() if captions else "")


def _names(clip: Clip) -> list[str]:
    seen = clip.sightings.current().filter(kind=Sighting.Kind.SEEN)
    return list(dict.fromkeys(plain(one.name) for one in seen.select_related("species")))


def _dated_name() -> Path:
    stem = f"{timezone.localdate():%Y-%m-%d}"
    paths = (settings.COMPILATIONS_DIR / (f"{stem}.mp4" if n == 1 else f"{stem}-{n}.mp4") for n in count(1))
    return next(path for path in paths if not (_is_taken(path) or chapters_path(path).exists()))


def _check_destination(output: Path, order: Order) -> None:
    if output.is_dir() or output.suffix.lower() not in (".mp4", ".m4v", ".mov"):
        raise CannotCompile(f"{output} must be the name of a file that ends in .mp4.")
    if any(
        output.resolve().is_relative_to((settings.MEDIA_ROOT / own).resolve())
        for own in ("originals", "clips")
    ):
        raise CannotCompile(f"{output} is among the stored footage. Choose another folder.")
    if any(output.resolve().is_relative_to(area.inbox_path.resolve()) for area in Area.objects.all()):
        raise CannotCompile(
            f"{output} is in an inbox, so it would be taken in as footage. Choose another folder."
        )
    for path in (output, chapters_path(output)):
        if _is_taken(path) and not order.overwrite:
            raise CannotCompile(f"{path} exists. Choose another name, or overwrite it (--overwrite).")


def _is_taken(path: Path) -> bool:
    return (
        path.exists()
        or Compilation.objects.exclude(key="").filter(output__endswith=f"/{printable(path.name)}").exists()
    )


def _why_none(order: Order) -> str:
    if used := _matching(order).count():
        return f"There is no new footage: all {used} clip(s) are used. Include used ones (--include-used)."
    if door.publishable().exists():
        return "There is no footage that matches the source, area and dates."
    return "There is no footage to compile: no clip is ready."
