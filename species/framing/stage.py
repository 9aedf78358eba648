"""The framing stage: plans how viewers will see a rendered clip, checks that for people, and publishes it."""

from collections.abc import Sequence

from clips.detection import adjoining_people, crops, views
from clips.detection.facts import facts_for_the_gate, facts_of, tuning_of
from clips.detection.framed_people import FramedSearch, parts_in
from clips.detection.scenery import outline_of
from clips.detection.search import BEAT_S, BRIEFEST_PERSON_S
from clips.editing import following
from clips.editing.boxes import WHOLE_FRAME
from clips.editing.findings import EarlierPerson, Scan
from clips.editing.following import Place
from clips.editing.framing import Framing, Picture
from clips.editing.lift import lift_for
from clips.editing.spans import Span
from clips.editing.trails import Point, Trail
from clips.fingerprints import fingerprint
from clips.inference.catalogue import Kind
from clips.inference.choice import gate_models
from clips.json_values import from_json, to_json
from clips.media import lifting, stills, strips
from clips.models import Clip, Output
from clips.models.stages import Priority, Stage
from clips.pipeline import dispatch, evidence
from clips.pipeline.runner import Work
from clips.publishing import outputs, pulls
from clips.storage import store
from clips.storage.originals import has_original
from species.framing import by_hand, measuring
from species.framing.footage import Video, footage_of
from species.models import ClipFraming, Sighting
from species.moments import ranking

MOST_SAMPLES, THUMBNAIL_PX = 300, 640
PULLED = (
    "It was taken down, as a person may show {:.0f} s into its video once that is brightened or enlarged."
)


def frame_and_publish(work: Work) -> None:
    clip = work.clip
    if not (clip.edit_list and clip.edit_list.kept and (footage := footage_of(clip)).video_key):
        with work.finishing():
            ClipFraming.objects.filter(clip=clip, revision=None, drawn_json=[]).delete()
        return
    seen, drawn = list(ranking.seen().filter(clip=clip)), by_hand.drawn_on(clip)
    animals = _animals(footage, seen)
    best = [(sighting.pk, sighting.best_point) for sighting in seen]
    made_from = fingerprint((footage.video_key, animals, best, drawn, _who_counts(clip)))
    if _is_already_framed(work, footage, made_from):
        with work.finishing():
            outputs.reinstate(clip)
        return

    (framing,) = evidence.so_far(work.stage_run, Framing) or [_plan(clip, footage, animals, drawn)]
    if (found := _search(work, footage, framing, animals)) is None:
        return
    if found and has_original(clip):
        _cut(work, found)
        return
    framing = Framing.plain(framing.picture.size) if found else framing
    made = _thumbnail(work, footage, framing)
    moments = measuring.moments_in(footage, framing, seen, gate_models().witness) if seen else {}
    with work.finishing():
        evidence.drop(work.stage_run.evidence.all())
        stored = {"revision": clip.revision, "made_from": made_from, "framing_json": to_json(framing)}
        ClipFraming.objects.update_or_create(clip=clip, defaults=stored)
        ranking.record(clip, moments)
        outputs.record([made])
        outputs.reinstate(clip)
        if found:  # it cannot be cut again
            pulls.pull(clip.as_queryset())
            clip.as_queryset().update(
                reason=PULLED.format(footage.edit_list.timeline.to_cut(found[0].span.start))
            )


def _who_counts(clip: Clip) -> object:
    known = facts_for_the_gate(clip, Scan()).people
    return tuning_of(clip).person_confidence, known.overruled, sorted(known.fixed_objects)


def _is_already_framed(work: Work, footage: Video, made_from: str) -> bool:
    thumbnail = footage.keys.get(Output.Kind.THUMBNAIL)
    is_the_same = ClipFraming.objects.filter(clip=work.clip, made_from=made_from).exists()
    return bool(is_the_same and thumbnail and store.exists(thumbnail) and not work.was_asked_for)


def _animals(footage: Video, seen: Sequence[Sighting]) -> list[Place]:
    """One that an operator has named without pointing it out may be anywhere."""
    trails = [from_json(Trail, trail) for sighting in seen for trail in sighting.trails]
    trails += [Trail(own.span, (Point(own.span.start, WHOLE_FRAME),)) for own in seen if not own.trails]
    places = list(following.places_of(trails, footage.edit_list))
    for beat in footage.photos:
        if not any(cut.overlap(beat) > 0.1 for cut, _ in places):
            places.append((beat, WHOLE_FRAME))
    return sorted(places)


def _plan(clip: Clip, footage: Video, animals: Sequence[Place], drawn: Sequence[Place]) -> Framing:
    timeline, crop = footage.edit_list.timeline, footage.edit_list.crop or WHOLE_FRAME
    first = footage.picture_at(0)
    if clip.is_standby:
        return Framing.plain(first.shape[1::-1])
    usable = strips.without_strips(first)
    # Print with no bar behind it may have an animal behind it instead.
    is_in_the_strip = any(box.shared_area(usable) < 0.75 * box.area for _, box in animals)
    lifts = []
    for cut_s, rgb in footage.samples(MOST_SAMPLES):
        nearest = max(
            animals,
            key=lambda place: (place[0].overlap(Span(cut_s, cut_s + 0.1)), place[1].area),
            default=None,
        )
        lifts.append((cut_s, lift_for(lifting.light_in(rgb, nearest[1] if nearest else WHOLE_FRAME, usable))))
    windows = [
        (Span(*map(timeline.to_cut, span)), shown)
        for span, box in drawn
        if (shown := box.within(crop).shared(WHOLE_FRAME)).area
    ]
    picture = Picture(first.shape[1::-1], WHOLE_FRAME if is_in_the_strip else usable)
    return following.plan(picture, footage.takes, animals, lifts, windows, is_steady=footage.is_steady)


def _search(
    work: Work, footage: Video, framing: Framing, animals: Sequence[Place]
) -> list[EarlierPerson] | None:
    """None if it has paused, with more to search."""
    clip, tuning = work.clip, tuning_of(work.clip)
    beats = footage.beats(min(BEAT_S, tuning.person_buffer_s / 2))
    beats = [beat for beat in beats if beat.start >= work.stage_run.checkpoint and parts_in(framing, beat)]
    if not beats:
        return []
    work.model(Kind.DETECTOR)  # which is the one that the stage is recorded under
    scenery = views.scenery_for(clip, outline_of(footage.picture_at(0)))
    search = FramedSearch(
        gate_models(), tuning, footage.edit_list, framing, animals, facts_of(clip).people, scenery
    )
    found = evidence.so_far(work.stage_run, EarlierPerson)
    before = len(found)
    for beat, frames in zip(beats, footage.pictures_during(beats, BRIEFEST_PERSON_S / 2), strict=True):
        found += search.people_in(frames, beat)
        work.stage_run.model_calls, search.calls = work.stage_run.model_calls + search.calls, 0
        work.report(beat.end / footage.whole.end)
        if work.slice_is_over and beat != beats[-1]:
            with work.pausing(beat.end - 0.001):
                for finding in [framing] * (not work.stage_run.checkpoint) + found[before:]:
                    evidence.add(work.stage_run, finding)
            return None
    return found


def _cut(work: Work, found: Sequence[EarlierPerson]) -> None:
    """They count from now on as any person that a run of the gate has found, and can be overruled alike."""
    clip = work.clip
    with work.finishing():
        evidence.drop(work.stage_run.evidence.all())
        clip.as_queryset().update(earlier_people_json=[*clip.earlier_people_json, *map(to_json, found)])
        dispatch.start(clip, [Stage.PLAN], priority=min(Priority(work.stage_run.priority), Priority.STARTED))
        adjoining_people.withdraw_adjoining(clip, beyond_the_gate=True)


def _thumbnail(work: Work, footage: Video, framing: Framing) -> Output:
    cut_s = footage.edit_list.timeline.to_cut(footage.edit_list.poster_source_s)
    picture = footage.picture_at(cut_s)
    scale = min(1, THUMBNAIL_PX / picture.shape[1])
    small = crops.resized(
        picture, (round(scale * picture.shape[1]), max(2, round(scale * len(picture) / 2) * 2))
    )
    (work.scratch / "thumb.jpg").write_bytes(stills.as_jpeg(lifting.lifted(small, framing.at(cut_s).lift)))
    return outputs.put(work.clip, Output.Kind.THUMBNAIL, work.scratch / "thumb.jpg")
