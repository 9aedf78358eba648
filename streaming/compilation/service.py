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
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from clips.models import Area, Clip, Output
from clips.models.outputs import Place
from clips.publishing import policy, withdrawal
from clips.sources.files import printable
from clips.storage import store
from clips.storage.backend import flush
from clips.storage.writing import permission_to_write
from species.captions.subtitles import plain
from species.models import Sighting
from species.sightings.never_aired import airable
from streaming.compilation import files, film
from streaming.compilation.chapters import chapters
from streaming.compilation.files import chapters_path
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
    remake_of: int | None = None  # a compilation, whose clips are the only ones to choose from


def check(order: Order) -> None:
    """Refuse at once what could not be made."""
    _check_destination((order.output or _dated_name()).absolute(), order)
    if next(_lengths(order, []), None) is None:
        raise CannotCompile(_why_none(order))


def order_to_remake(withheld: Compilation) -> Order:
    """Its clips that may still go out, as they are cut now. The new file takes a new name."""
    if withheld.clips.filter(status=Clip.Status.PROCESSING).exists():
        raise CannotCompile("One of its clips is still being cut again. Try again when that is done.")
    if not airable().filter(compilations=withheld).exists():
        raise CannotCompile("None of its clips may go out any longer.")
    return Order(
        withheld.duration_s,
        _free_name(Path(withheld.output).stem, first_number=2),
        captions=withheld.has_captions,
        include_used=True,
        mark_used=False,
        remake_of=withheld.pk,
    )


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
            is_unchanged = policy.published_key(clip.pk, Output.Kind.VIDEO) == part.video_key
            if not (is_unchanged and airable().filter(pk=clip.pk).exists()):
                raise CannotCompile(
                    f"{clip.name} was pulled or cut again meanwhile, so nothing was saved. Try again."
                )
        _check_destination(output, order)
        size, key = partial.stat().st_size, _shared(partial, order) if settings.STORAGE else ""
        if partial.exists():
            partial.replace(output)
            chapters_path(output).write_text(text, encoding="utf-8")

    replaced = Compilation.objects.filter(output=printable(output))
    for old in replaced:
        files.delete_stored(old)
    with transaction.atomic():
        replaced.delete()
        compilation = Compilation.objects.create(
            output=printable(output),
            size=size,
            key=key,
            chapters=text,
            has_captions=order.captions,
            place=Place.MOVING,
            job_number=order.job_number,
            duration_s=round(layout.frames / FRAME_RATE, 2),
            left_out_s=round((_frames_of(chosen[-1]) - layout.lengths[-1]) / FRAME_RATE, 2),
        )
        CompiledClip.objects.bulk_create(
            CompiledClip(compilation=compilation, clip=clip, revision=clip.revision) for clip in chosen
        )
        CompilationJob.objects.filter(pk=order.job_number or 0).delete()
        Compilation.objects.filter(pk=order.remake_of or 0).update(is_remade=True)
        if order.mark_used:
            shown_in_part = chosen[-1].pk if compilation.left_out_s else 0
            compilation.clips.exclude(pk=shown_in_part).update(used_at=timezone.now())
        withdrawal.follow(compilation.clips.all())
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
    if compilation.is_in_our_folder and not files.private_path(compilation).exists():
        for path in (Path(compilation.output), chapters_path(Path(compilation.output))):
            path.unlink(missing_ok=True)
    files.delete_stored(compilation)
    compilation.delete()
    return compilation.is_in_our_folder or compilation.job_number is not None


def _matching(order: Order) -> QuerySet[Clip]:
    clips = airable().recorded_between(order.since, order.until).filter(SOURCES[order.source])
    clips = clips.filter(compilations=order.remake_of) if order.remake_of else clips
    return (clips.filter(area=order.area_id) if order.area_id else clips).order_by("pk")


def _lengths(order: Order, offered: list[Clip]) -> Iterator[int]:
    clips = _matching(order)
    if not order.include_used:
        # A clip that is longer than the whole film is never used up, and must not open every film.
        was_begun = Exists(
            CompiledClip.objects.filter(clip=OuterRef("pk"), clip__kept_s__gt=order.duration_s)
        )
        clips = clips.filter(used_at=None).order_by(was_begun, "pk")
    for clip in clips.iterator(chunk_size=100):
        offered.append(clip)
        yield _frames_of(clip)


def _frames_of(clip: Clip) -> int:
    assert clip.edit_list
    return round(clip.edit_list.timeline.cut_duration_s * FRAME_RATE)


def _part(clip: Clip, captions: bool) -> film.Part:
    video_key, srt_key = (
        policy.published_key(clip.pk, kind) for kind in (Output.Kind.VIDEO, Output.Kind.SRT)
    )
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
    return _free_name(f"{timezone.localdate():%Y-%m-%d}")


def _free_name(stem: str, first_number: int = 1) -> Path:
    names = (f"{stem}.mp4" if number == 1 else f"{stem}-{number}.mp4" for number in count(first_number))
    paths = (settings.COMPILATIONS_DIR / name for name in names)
    return next(path for path in paths if not (_is_taken(path) or chapters_path(path).exists()))


def _check_destination(output: Path, order: Order) -> None:
    if output.is_dir() or output.suffix.lower() not in (".mp4", ".m4v", ".mov"):
        raise CannotCompile(f"{output} must be the name of a file that ends in .mp4.")
    if any(
        output.resolve().is_relative_to((settings.MEDIA_ROOT / own).resolve())
        for own in ("originals", "clips", store.PRIVATE)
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
    in_a_bucket = Compilation.objects.exclude(key="").filter(output__endswith=f"/{printable(path.name)}")
    same_name = Compilation.objects.filter(output=printable(path))
    return path.exists() or in_a_bucket.exists() or any(files.private_path(one).exists() for one in same_name)


def _why_none(order: Order) -> str:
    if used := _matching(order).count():
        return f"There is no new footage: all {used} clip(s) are used. Include used ones (--include-used)."
    if airable().exists():
        return "There is no footage that matches the source, area and dates."
    if policy.publishable().exists():
        return "There is no footage to compile: every clip may show a species that is never aired."
    return "There is no footage to compile: no clip is ready."
