"""Makes a compilation: renders the footage that was chosen, saves it, and marks its clips as used."""

import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from clips.dates import ranges
from clips.errors import FileMoved
from clips.inference.protocols import ANIMAL
from clips.json_values import from_json, to_json
from clips.models import Clip, Job, Output
from clips.models.outputs import Place
from clips.models.stages import Stage
from clips.pipeline import events
from clips.publishing import policy, reconciler
from clips.sources.files import printable
from clips.storage import store
from clips.storage.backend import flush
from clips.storage.writing import permission_to_write
from species.captions.subtitles import plain
from species.moments import ranking
from species.sightings.never_aired import airable
from streaming.compilation import extras, files, film, output_names, selection
from streaming.compilation.chapters import chapters
from streaming.compilation.layout import DISSOLVE_FRAMES, FRAME_RATE, Layout
from streaming.compilation.orders import CannotCompile, Order
from streaming.compilation.selection import Excerpt
from streaming.graphics.branding import Branding
from streaming.graphics.shots import Shot
from streaming.models import Channel, Compilation, CompiledClip, SideFile
from streaming.sound import beds
from streaming.sound.beds import Bed

PARTIAL = ".compiling-"


@dataclass(frozen=True)
class Contents:
    excerpts: list[Excerpt]
    parts: list[film.Part]
    layout: Layout
    chapters: str
    side_files: dict[SideFile.Suffix, bytes]


def check(order: Order) -> None:
    """Refuse at once what could not be made."""
    if fault := ranges.fault_in(order.since, order.until):
        raise CannotCompile(fault)
    output_names.checked(order)
    selection.check(order)


def order_to_remake(withheld: Compilation) -> Order:
    """An order for its clips that may still go out, as they are cut now. The new file takes a new name."""
    if withheld.shown_clips.filter(status=Clip.Status.PROCESSING).exists():
        raise CannotCompile("One of its clips is still being cut again. Try again when that is done.")
    if not airable().filter(pk__in=withheld.shown_clips).exists():
        raise CannotCompile("None of its clips may go out any longer.")
    output = output_names.free_name(Path(withheld.output).stem, first_number=2)
    asked = from_json(Order, withheld.order_json) if withheld.order_json else None
    if asked and asked.best:  # which chooses afresh from its period
        return replace(asked, output=output, overwrite=False, remake_of=withheld.pk)
    return Order(
        withheld.duration_s,
        output,
        captions=withheld.has_captions,
        include_used=True,
        mark_used=False,
        remake_of=withheld.pk,
    )


def make_compilation(order: Order, report: Callable[[float], None] = lambda share: None) -> Compilation:
    with permission_to_write() as scratch:
        output, branding = output_names.checked(order), Branding.of(Channel.load())
        with _unless_changed():
            contents = (_best_moments if order.best else _whole_clips)(order, branding)
        bed = beds.for_clip(contents.excerpts[0].clip, scratch)
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output.parent, prefix=PARTIAL) as folder:
            partial = Path(folder, "film.mp4")
            with _unless_changed():
                film.render(contents.parts, contents.layout, film.SIZE, bed, partial, report)
            flush(partial)
            _check_still_published(contents, bed)
            output_names.check(output, order)
            size, key = partial.stat().st_size, _shared(partial, order) if settings.STORAGE else ""
            replaced = list(Compilation.objects.filter(output=printable(output)))
            for old in replaced:
                files.delete_stored(old)
                files.delete_side_files(old)
            if partial.exists():
                partial.replace(output)
                files.write_beside(output, contents.chapters, contents.side_files)
        made = Compilation(output=printable(output), size=size, key=key)
        made.shows_camera, made.shows_area = branding.shows_camera, branding.shows_area
        return _record(made, order, contents, bed)


@contextmanager
def _unless_changed() -> Iterator[None]:
    try:
        yield
    except FileMoved as error:
        raise CannotCompile("A clip in it was changed meanwhile, so nothing was saved. Try again.") from error


def _whole_clips(order: Order, branding: Branding) -> Contents:
    excerpts = selection.whole_clips(order)
    # The last clip's whole length counts, as it did when they were laid out.
    dissolve = Layout.of([selection.frames_of(excerpt.clip) for excerpt in excerpts]).dissolve
    layout = Layout([excerpt.frames for excerpt in excerpts], dissolve)
    text = _chapters(layout, [_names(excerpt.clip) for excerpt in excerpts])
    return Contents(excerpts, [_footage(excerpt, order, branding) for excerpt in excerpts], layout, text, {})


def _best_moments(order: Order, branding: Branding) -> Contents:
    title_s, tally_s = extras.card_lengths_s(order)
    excerpts = selection.best_moments(
        order, order.duration_s - title_s - tally_s + DISSOLVE_FRAMES / FRAME_RATE
    )
    best, *rest = (_footage(excerpt, order, branding) for excerpt in excerpts)
    own = extras.Extras(order, excerpts, branding)
    # It opens on its best shot, and the title follows.
    parts: list[film.Part] = [best, own.title_card(film.SIZE), *rest, own.tally_card(film.SIZE)]
    first, *others = (excerpt.frames for excerpt in excerpts)
    layout = Layout.of([first, int(title_s * FRAME_RATE), *others, int(tally_s * FRAME_RATE)])
    names = [
        [plain(excerpt.sighting.name)] if excerpt.sighting and excerpt.sighting.species.name != ANIMAL else []
        for excerpt in excerpts
    ]
    text = _chapters(layout, [names[0], [], *names[1:], []])
    return Contents(excerpts, parts, layout, text, own.side_files())


def _chapters(layout: Layout, names: Sequence[Sequence[str]]) -> str:
    starts_s = [start / FRAME_RATE for start in layout.starts()]
    return chapters(list(zip(starts_s, names, strict=True)), layout.frames / FRAME_RATE)


def _footage(excerpt: Excerpt, order: Order, branding: Branding) -> film.Footage:
    clip = excerpt.clip
    if not (key := policy.published_key(clip.pk, Output.Kind.VIDEO)):
        raise CannotCompile(f"{clip.name} has just been taken down or cut again. Try again.")
    if not store.exists(key):
        raise CannotCompile(
            f"The published files of {clip.name} are missing. Run it again from “{Stage.RENDER.label}”."
        )
    shot = Shot(clip, film.SIZE, excerpt.cut, branding if order.captions else None)
    return film.Footage(shot, excerpt.cut.start)


def _names(clip: Clip) -> list[str]:
    seen = ranking.worth_showing().filter(clip=clip)
    return list(dict.fromkeys(plain(sighting.name) for sighting in seen.select_related("species")))


def _check_still_published(contents: Contents, bed: Bed) -> None:
    if bed.clip_id and not airable().filter(pk=bed.clip_id, revision=bed.revision or 0).exists():
        raise CannotCompile("The clip that lent its birdsong was withdrawn meanwhile, so nothing was saved.")
    footage = (part for part in contents.parts if isinstance(part, film.Footage))
    for (clip, *_), part in zip(contents.excerpts, footage, strict=True):
        is_unchanged = policy.published_key(clip.pk, Output.Kind.VIDEO) == part.shot.video_key
        if not (is_unchanged and airable().filter(pk=clip.pk).exists()):
            raise CannotCompile(
                f"{clip.name} was taken down or cut again meanwhile, so nothing was saved. Try again."
            )


@transaction.atomic
def _record(made: Compilation, order: Order, contents: Contents, bed: Bed) -> Compilation:
    Compilation.objects.filter(output=made.output).delete()
    last = contents.excerpts[-1]
    made.chapters, made.has_captions, made.place = contents.chapters, order.captions, Place.MOVING
    made.order_json, made.job_number = to_json(replace(order, output=None)), order.job_number
    made.duration_s = round(contents.layout.frames / FRAME_RATE, 2)
    made.left_out_s = (
        0 if order.best else round((selection.frames_of(last.clip) - last.frames) / FRAME_RATE, 2)
    )
    made.save()
    revisions = {excerpt.clip.pk: excerpt.clip.revision for excerpt in contents.excerpts}
    parts = [
        CompiledClip(compilation=made, clip_id=pk, revision=revision) for pk, revision in revisions.items()
    ]
    if bed.clip_id and bed.clip_id not in revisions:
        parts.append(
            CompiledClip(compilation=made, clip_id=bed.clip_id, revision=bed.revision or 0, is_bed=True)
        )
    CompiledClip.objects.bulk_create(parts)
    for suffix, content in contents.side_files.items():
        made.side_files.create(suffix=suffix, content=content)

    Job.objects.filter(pk=order.job_number or 0).delete()
    Compilation.objects.filter(pk=order.remake_of or 0).update(is_remade=True)
    if order.mark_used and not order.best:
        made.shown_clips.exclude(pk=last.clip.pk if made.left_out_s else 0).update(used_at=timezone.now())
    if order.is_weekly and not order.remake_of:
        events.film_made(made.pk, f"This week's film is ready, with a web page of its visitors: {made}.")
    reconciler.reconcile(made.clips.all(), wakes_channel=False)
    return made


def _shared(film_path: Path, order: Order) -> str:
    """Stores it where every machine's console can play it. Only `render_file` also keeps a local copy."""
    key = f"films/{order.job_number or uuid.uuid4().hex}.mp4"
    store.put(
        key, film_path if order.job_number else Path(shutil.copy(film_path, film_path.with_stem("copy")))
    )
    return key


def delete(compilation: Compilation) -> bool:
    """False for one in a folder of the user's own, which is theirs, and is only forgotten."""
    if compilation.is_in_our_folder and not files.private_path(compilation).exists():
        files.delete_side_files(compilation)
        for path in (Path(compilation.output), files.chapters_path(Path(compilation.output))):
            path.unlink(missing_ok=True)
    files.delete_stored(compilation)
    compilation.delete()
    return compilation.is_in_our_folder or compilation.job_number is not None
