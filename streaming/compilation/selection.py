"""Which footage an order is made from."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from clips.editing.spans import Span
from clips.models import Area, Clip
from clips.publishing import policy
from species.models import Sighting, Species
from species.moments import ranking, scoring
from species.sightings.never_aired import airable
from species.taxonomy import lists
from species.taxonomy.tree import is_vague
from streaming.compilation import choice
from streaming.compilation.choice import Option
from streaming.compilation.layout import DISSOLVE_FRAMES, FRAME_RATE, lay_out
from streaming.compilation.orders import CannotCompile, Order
from streaming.graphics import shots
from streaming.models import CompiledClip

SOURCES = {"all": Q(), "archive": Q(aired_at__isnull=False), "ready": Q(aired_at=None)}
MOST_MOMENTS = 2000


class Excerpt(NamedTuple):
    clip: Clip
    cut: Span
    frames: int
    sighting: Sighting | None = None  # that it was chosen for
    score: float = 0


def check(order: Order) -> None:
    if not (_for_a_film(order) if order.best else _unused(order)).exists():
        raise _why_none(order)


def whole_clips(order: Order) -> list[Excerpt]:
    """In the order of arrival. The last may be cut short."""
    offered: list[Clip] = []

    def lengths() -> Iterator[int]:
        for clip in _unused(order).iterator(chunk_size=100):
            offered.append(clip)
            yield frames_of(clip)

    layout = lay_out(lengths(), max(1, round(order.duration_s * FRAME_RATE)))
    if not layout.lengths:
        raise _why_none(order)
    return [
        Excerpt(clip, Span(0, clip.kept_s), frames)
        for clip, frames in zip(offered, layout.lengths, strict=False)
    ]


def best_moments(order: Order, room_s: float) -> list[Excerpt]:
    """The best first, and the rest in the order of recording. Those whose date is doubtful come last."""
    sightings, enough = worth_showing(order), min(MOST_MOMENTS, int(room_s / 3) + 5)
    rated = ranking.rate(sightings if order.clip_ids else ranking.likely_best(sightings, enough))
    best_of_each = {rating.sighting.species_id: rating for rating in reversed(rated)}
    by_id = {rating.sighting.pk: rating for rating in (*rated[:MOST_MOMENTS], *best_of_each.values())}
    options = []
    for pk, rating in by_id.items():
        sighting, clip = rating.sighting, rating.sighting.clip
        species_id = None if is_vague(sighting.species.name) else sighting.species_id
        subject = clip.pk if order.clip_ids else species_id
        options.append(_option(clip, rating.cut, rating.score, subject, pk))
    for clip in _for_a_film(order).exclude(pk__in=sightings.values("clip")) if order.clip_ids else ():
        # An operator chose it, so it is shown although nothing in it can be made out. It promises no animal.
        unclear = ranking.rate(seen(order).filter(clip=clip))
        cut = unclear[0].cut if unclear else Span(0, min(clip.kept_s, scoring.USUAL_S))
        options.append(_option(clip, cut, 0, clip.pk))

    if not (chosen := choice.choose(options, room_s, DISSOLVE_FRAMES / FRAME_RATE)):
        raise _why_none(order)
    clips = Clip.objects.filter(pk__in={option.clip_id for option in chosen}).select_related("area", "camera")
    excerpts = []
    for clip in clips.order_by("time_doubtful", "recorded_at", "pk"):
        for option in sorted((own for own in chosen if own.clip_id == clip.pk), key=lambda own: own.cut):
            frames = int(min(option.length_s, shots.length_s(clip, option.cut)) * FRAME_RATE + 0.01)
            shown = by_id[option.sighting_id].sighting if option.sighting_id else None
            excerpts.append(Excerpt(clip, option.cut, frames, shown, option.score))
    best = max(excerpts, key=lambda excerpt: excerpt.score)
    return sorted(excerpts, key=lambda excerpt: excerpt is not best)


def seen(order: Order) -> QuerySet[Sighting]:
    sightings = ranking.seen().filter(clip__in=_matching(order))
    return sightings.filter(species__in=_species_ids(order)) if order.species else sightings


def worth_showing(order: Order) -> QuerySet[Sighting]:
    return seen(order) & ranking.worth_showing()


def frames_of(clip: Clip) -> int:
    return round(shots.length_s(clip) * FRAME_RATE)


def _option(
    clip: Clip, cut: Span, score: float, subject: int | None, sighting_id: int | None = None
) -> Option:
    pace = shots.length_s(clip, cut) / cut.length if clip.photos_json else 1
    return Option(clip.pk, cut, score, subject, sighting_id, pace)


def _matching(order: Order) -> QuerySet[Clip]:
    clips = airable().recorded_between(order.since, order.until).filter(SOURCES[order.source])
    if order.remake_of and not order.best:
        parts = CompiledClip.objects.filter(compilation=order.remake_of, is_bed=False)
        clips = clips.filter(pk__in=parts.values("clip"))
    if order.species:
        of_species = ranking.seen().filter(clip=OuterRef("pk"), species__in=_species_ids(order))
        clips = clips.filter(Exists(of_species))
    if order.is_weekly:
        clips = clips.filter(time_doubtful=False)
    clips = clips.filter(pk__in=order.clip_ids) if order.clip_ids else clips
    return (clips.filter(area=order.area_id) if order.area_id else clips).order_by("pk")


def _for_a_film(order: Order) -> QuerySet[Clip]:
    clips = _matching(order)
    return clips if order.clip_ids else clips.filter(pk__in=worth_showing(order).values("clip"))


def _unused(order: Order) -> QuerySet[Clip]:
    if order.include_used:
        return _matching(order)
    # A clip that is longer than the whole film is never used up, and must not open every film.
    parts = CompiledClip.objects.filter(clip=OuterRef("pk"), clip__kept_s__gt=order.duration_s, is_bed=False)
    return _matching(order).filter(used_at=None).order_by(Exists(parts), "pk")


def _species_ids(order: Order) -> list[int]:
    try:
        wanted = lists.Selection(order.species, *Area.objects.all(), named_before=True)
    except lists.ListError as error:
        raise CannotCompile(error.about_one_name()) from None
    names = Species.objects.values_list("pk", "name", "scientific_name")
    return [pk for pk, name, scientific_name in names if wanted.includes(name, scientific_name)]


def _why_none(order: Order) -> CannotCompile:
    if not order.best and (used := _matching(order).count()):
        why = f"There is no new footage: all {used} clip(s) are in a film already."
        return CannotCompile(f"{why} You can include them again.", "--include-used")
    if order.clip_ids:
        return CannotCompile("None of those clips is published, or may be aired.")
    if order.best and seen(order).exists():
        why = "No animal in that footage can be made out well enough for a film."
        return CannotCompile(f"{why} Star the clips that you want in it.")
    if airable().exists():
        species = ", species" if order.species else ""
        return CannotCompile(f"There is no footage that matches the source, area{species} and dates.")
    is_any_ready = policy.publishable().exists()
    why = "every clip may show a species that is never aired" if is_any_ready else "no clip is ready"
    return CannotCompile(f"There is no footage for a film: {why}.")
