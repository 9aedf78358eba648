"""Keeps the people that a run of the gate has found, since the next run may miss them."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

from clips.detection import facts, scans, stumps, views
from clips.detection.scenery import Picture, Scenery
from clips.editing import people, spans
from clips.editing.findings import EarlierPerson, SecondOpinion
from clips.editing.trails import Point
from clips.errors import BadFootage
from clips.json_values import from_json, to_json
from clips.media import stills
from clips.models import Clip
from clips.pipeline import evidence


def keep(clip: Clip) -> None:
    """Call it before the gate's evidence is dropped, and not within a transaction."""
    if not (clip.media_json and (scan := scans.scan_of(clip)).checks):
        return
    opinions = [from_json(SecondOpinion, row.data) for row in evidence.rows(clip, SecondOpinion)]
    # Those that an operator has overruled are kept too, as that can be undone.
    known = people.People(scan, clip.earlier_people, animals=opinions[0].false_people if opinions else ())
    marks = Scenery([mark for mark in views.marked_on(clip.camera) if not mark.is_stump])

    @cache
    def picture_near(source_s: float) -> Picture:
        return Picture(stills.from_jpeg(stumps.picture_of(clip, Point(source_s, marks.marked[0].box))))

    tuning = facts.tuning_of(clip)
    in_force = replace(facts.facts_for_the_gate(clip, scan).people, animals=known.animals)
    found, counted = known.all(tuning), in_force.all(tuning)
    # They also count for as long as the picture stayed the same.
    for span in spans.subtract(in_force.seen(tuning), (span for span, _ in counted)):
        found.append((span, max(counted, key=lambda pair: pair[0].overlap(span))[1]))

    kept: dict[object, EarlierPerson] = {}
    for span, person in found:
        if any(mark.box.shared_area(person.box) for mark in marks.marked):
            with suppress(BadFootage, FileNotFoundError):
                # One picture is used for 5 s of video, which the new run searches anyway.
                picture = picture_near(span.start if clip.photos or span.start < 5 else span.start // 5 * 5)
                person = replace(person, fixed_object=marks.mark_for(person, picture) or person.fixed_object)
        kept[span, person.box, person.seen_by] = EarlierPerson(span, replace(person, track=None))
    clip.earlier_people_json = list(map(to_json, kept.values()))
    clip.as_queryset().update(earlier_people_json=clip.earlier_people_json)
