"""Shows frames to the three models, a batch at a time, and joins what they find in each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np

from clips.detection import changes, crops, witness
from clips.detection.scenery import Picture, Scenery
from clips.detection.tracks import SAME_BOX_IOU
from clips.editing import animals, people
from clips.editing.boxes import WHOLE_FRAME, Box
from clips.editing.findings import Check, Crop, Depth, Detection, SeenBy, WitnessScores
from clips.editing.tuning import Tuning
from clips.inference.protocols import Detector, GateModels
from clips.media.converter import Converter
from clips.media.frames import Frame
from clips.media.probe import MediaInfo

# Video is examined at no more than this, and a photo at twice as much.
LARGEST_PX = 1920
# A part is enlarged only if that shows at least this many of the frame's own pixels.
LEAST_PX = 300
# They overlap, so that someone a tenth of the picture high is whole in one of them.
QUARTERS = [Box(0, 0, 0.56, 0.56).moved(*corner) for corner in product((0, 0.44), repeat=2)]
PART_SIZES = (0.4, 0.6), (0.6, 0.6), (0.6, 1)
# So that a herd does not cost by the head, the witness sees only this many boxes of a frame.
MOST_WITNESSED = 3


@dataclass(frozen=True)
class Shot:
    frame: Frame
    thumbnail: np.ndarray

    @property
    def source_s(self) -> float:
        return self.frame.span.start


@dataclass
class Request:
    shot: Shot
    before: tuple[Shot, Check] | None = None  # the checked frame before it
    places: Sequence[Box] = ()  # where it holds something new, the strongest first
    without_them: Sequence[np.ndarray] = ()  # thumbnails of a moment ago, which lack what is in those places
    paths: Sequence[Box] = ()  # where known animals are moving
    watched: Sequence[Box] = ()  # where someone small or unclear has just been seen
    is_on_the_beat: bool = False
    changed: Sequence[Box] = ()  # on the beat: wherever it differs from the last beats, however faintly


@dataclass
class _Job:
    request: Request
    picture: np.ndarray
    found: list[Detection]
    depth: Depth
    looks: dict[Box, WitnessScores] = field(default_factory=dict)
    enlarged: list[Box] = field(default_factory=list)  # the parts that the detector has seen so
    hints: list[Box] = field(default_factory=list)  # of people, in a part of the frame

    @cached_property
    def change(self) -> np.ndarray | None:
        before = self.request.before
        return changes.difference(self.request.shot.thumbnail, before[0].thumbnail) if before else None

    @cached_property
    def thumbnail(self) -> Picture:
        return Picture(self.request.shot.thumbnail)

    def look_at(self, box: Box) -> Box | None:
        """The box, among those that the witness has seen, that is as good as this one."""
        nearest = max(self.looks, key=box.iou, default=None)
        return nearest if nearest and box.iou(nearest) >= SAME_BOX_IOU else None

    def to_show(self, place: Box) -> Box:
        """A change in an animal is shown with that animal, or each paw would be taken for a hand."""
        around = [box for box in self.followed if place.is_mostly_in([box.grown(0.03)])]
        return (
            place.joined(max(around, key=lambda box: box.area))
            if around
            else place.at_least(0.12, 0.12).rounded()
        )

    def is_an_animals(self, box: Box) -> bool:
        """Whether it lies in a known animal's path, or in one that the witness has just borne out."""
        seen = (
            look.grown(0.03) for look, scores in self.looks.items() if scores.is_animal and look.area < 0.4
        )
        return box.is_mostly_in((*self.request.paths, *seen))

    @cached_property
    def close(self) -> dict[Box, Box]:
        """Each large new place in which the witness has seen no animal, with the box that it was shown."""
        request, looks = (
            self.request,
            {place: self.look_at(self.to_show(place)) for place in self.request.places},
        )
        return {
            place: look
            for place, look in looks.items()
            if look and request.without_them and not self.looks[look].is_animal
            if witness.has_come_close(place, request.shot.thumbnail, request.without_them)
        }

    @cached_property
    def corners(self) -> list[Box]:
        """Scenery does not change so suddenly. Someone at its edge may be too small to sway the whole."""
        scenery = [place for place, look in self.close.items() if self.looks[look].is_scenery]
        return [quarter.out_of(place).rounded() for place in scenery[:1] for quarter in QUARTERS]

    @property
    def followed(self) -> list[Box]:
        return [one.box for one in self.found if animals.has_a_place(one) and self.is_an_animals(one.box)]


class Checker:
    def __init__(self, media: MediaInfo, models: GateModels, tuning: Tuning) -> None:
        self.media, self.models, self.tuning, self.scenery = media, models, tuning, Scenery()
        self.calls = {SeenBy.FINDER: 0, SeenBy.DETECTOR: 0, SeenBy.WITNESS: 0}
        self.crops: dict[Crop, bytes] = {}
        scale = min(1, LARGEST_PX * (2 if media.photos else 1) / max(media.size))
        self._size = round(media.size[0] * scale), round(media.size[1] * scale)
        self._small, self._large = Converter(media), Converter(media)

    def shot(self, frame: Frame) -> Shot:
        return Shot(frame, self._small.upright_rgb(frame, changes.thumbnail_size(self.media.size)))

    def check(self, requests: Sequence[Request], depth: Depth, known: dict[float, Check]) -> list[Check]:
        """At least to that depth. `known` has earlier checks of these frames, whose work is not repeated."""
        jobs = [self._start(request, known.get(request.shot.source_s)) for request in requests]
        finder, detector, _ = self.models
        if finder:
            parts = [
                (job, part) for job in jobs if job.depth < Depth.FINDER for part in self._for_finder(job)
            ]
            self._detect(finder, SeenBy.FINDER, parts)
        # The witness is the cheaper of the two, and settles most of the finder's faint boxes.
        self._witness([(job, box) for job in jobs for box in self._new_boxes(job, 1)])
        wanted = [job for job in jobs if depth > Depth.FINDER or not finder or self._may_show_an_animal(job)]
        self._detect(
            detector,
            SeenBy.DETECTOR,
            [(job, part) for job in wanted for part in self._for_detector(job, depth)],
        )
        # Without its surroundings, a leg or a tail is often taken for a person. So the whole frame decides.
        self._detect(detector, SeenBy.DETECTOR, [(job, (WHOLE_FRAME, False)) for job in wanted if job.hints])
        self._witness([(job, box) for job in wanted for box in self._for_witness(job, depth)])
        if depth == Depth.PEOPLE:
            self._witness([(job, corner) for job in wanted for corner in job.corners])
        for job in wanted:
            job.depth = max(depth, Depth.DETECTOR)
        return [self._conclude(job, known.get(job.request.shot.source_s)) for job in jobs]

    def _start(self, request: Request, known: Check | None) -> _Job:
        job = _Job(request, self._large.upright_rgb(request.shot.frame, self._size), [], Depth.NONE)
        if known and known.depth and known.decoder == request.shot.frame.decoder:
            job.found = [replace(one, track=None) for one in known.detections if one.is_by_a_detector]
            job.enlarged = list(known.enlarged)
            job.depth, job.looks = known.depth, {one.box: one.witness for one in job.found if one.witness}
        return job

    def _new_boxes(self, job: _Job, most: int) -> list[Box]:
        """Of animals that the check before did not show, the likeliest first."""
        before = job.request.before[1].detections if job.request.before and not self.media.photos else ()
        found = sorted(job.found, key=lambda one: (one.is_scenery, -one.confidence))
        new = (
            one
            for one in found
            if animals.is_worth_a_look(one, self.tuning)
            and not (one.is_still and any(map(one.is_in_place_of, before)))
        )
        return [one.box for one in new if not one.box.is_mostly_in(job.request.paths)][:most]

    def _may_show_an_animal(self, job: _Job) -> bool:
        """The finder sees one, or something small has moved in a calm view, which the finder may miss."""
        for found in (one for one in job.found if animals.is_worth_a_look(one, self.tuning)):
            look = job.look_at(found.box)
            is_sure = found.confidence >= animals.MAYBE_IF_STILL and animals.has_a_place(found)
            if is_sure or animals.may_be_one(
                replace(found, witness=look and job.looks[look]), is_in_a_photo=bool(look)
            ):
                return True
        return bool(len(job.request.changed) == 1 and _enlarged(job))

    def _for_finder(self, job: _Job) -> Iterator[tuple[Box, bool]]:
        yield WHOLE_FRAME, False
        yield from ((window, True) for place, window in _enlarged(job).items() if place.size < 0.2)
        # With no other picture to show what is new in a large photo, a small animal may be anywhere.
        if self.media.photos and not (job.request.before or self.scenery.views) and self.models.finder:
            is_large = max(self._size) >= 4 * max(self.models.finder.input_size(self._size))
            yield from ((quarter, True) for quarter in QUARTERS if is_large)

    def _for_detector(self, job: _Job, depth: Depth) -> Iterator[tuple[Box, bool]]:
        """Each part of the frame that it is to see, and whether enlarged, as it misses small people."""
        request, is_search = job.request, depth == Depth.PEOPLE
        sees_it_whole = request.is_on_the_beat or not is_search
        if sees_it_whole and job.depth < Depth.DETECTOR:
            yield WHOLE_FRAME, False
        if (depth > Depth.FINDER if self.media.photos else is_search and not request.before) and 0.56 * max(
            self._size
        ) >= LEAST_PX:
            yield from ((quarter, True) for quarter in QUARTERS if quarter not in job.enlarged)
            return
        enlarged = _enlarged(job) if is_search or len(request.changed) == 1 else {}
        yield from ((window, True) for window in enlarged.values() if window not in job.enlarged)
        if not sees_it_whole and (rest := [place for place in request.places if place not in enlarged]):
            # In a smaller part it misses people, for lack of their surroundings.
            # It has one of a few sizes, since a GPU prepares afresh for each.
            place = rest[0].joined(rest[-1]).grown(0.03)
            fitting = (
                place.at_least(*size)
                for size in PART_SIZES
                if place.width <= size[0] and place.height <= size[1]
            )
            yield next(fitting, WHOLE_FRAME), False

    def _detect(self, model: Detector, seen_by: SeenBy, parts: list[tuple[_Job, tuple[Box, bool]]]) -> None:
        self.calls[seen_by] += len(parts)
        width, height = model.input_size(self.media.size)
        for is_enlarged in (False, True):
            own = [(job, part) for job, (part, enlarged) in parts if enlarged == is_enlarged]
            sizes = ((1, 1) if is_enlarged else (part.width, part.height) for _, part in own)
            images = [
                crops.resized(
                    changes.part_of(job.picture, part), (round(across * width), round(down * height))
                )
                for (job, part), (across, down) in zip(own, sizes, strict=True)
            ]
            for (job, part), found in zip(own, model.detect(images, enlarged=is_enlarged), strict=True):
                job.enlarged += [part] * (is_enlarged and seen_by == SeenBy.DETECTOR)
                for detection in found:
                    box = detection.box.out_of(part).rounded()
                    if part != WHOLE_FRAME and not is_enlarged:
                        job.hints += [box] if people.may_count(detection, self.tuning) else []
                        # A box inside a known animal may be only its leg.
                        if not detection.is_animal or box.is_mostly_in(job.followed):
                            continue
                    motion = 0 if job.change is None else changes.share_changed(job.change, box)
                    new = replace(detection, box=box, motion=motion, seen_by=seen_by, is_enlarged=is_enlarged)
                    if new.is_animal and job.request.paths and animals.is_vague(new):
                        continue
                    job.found = animals.with_added(job.found, self.scenery.recognise(new, job.thumbnail))

    def _for_witness(self, job: _Job, depth: Depth) -> list[Box]:
        request, found = job.request, sorted(job.found, key=lambda one: -one.confidence)
        beasts = [
            one.box
            for one in found
            if animals.has_a_place(one)
            and one.fixed_object is None
            and (animals.is_likely(one) or job.is_an_animals(one.box))
        ]
        # Its word is needed to set aside a "person" who may be scenery or an animal.
        doubted = [
            one.box
            for one in found
            if people.may_count(one, self.tuning)
            and (one.is_still or any(one.box.iou(box) >= SAME_BOX_IOU for box in (*beasts, *request.paths)))
        ]
        boxes = [*self._new_boxes(job, MOST_WITNESSED), *doubted[:MOST_WITNESSED], *job.hints[:1]]
        if request.is_on_the_beat:
            boxes += beasts[:1]
        if depth == Depth.PEOPLE:
            boxes += [*map(job.to_show, request.places), *request.watched]
            has_more = not all(
                place in request.places or job.is_an_animals(place) for place in request.changed
            )
            boxes += [WHOLE_FRAME] * (
                request.is_on_the_beat and (has_more or not boxes or not request.without_them)
            )
        return boxes

    def _witness(self, wanted: Sequence[tuple[_Job, Box]]) -> None:
        new = []
        for job, box in wanted:
            if job.look_at(box) is None:
                job.looks[box] = WitnessScores(0, 0, 0)  # until the batch is done
                new.append((job, box))
        self.calls[SeenBy.WITNESS] += len(new)
        images = [crops.as_stored(box, job.picture) for job, box in new]
        for (job, box), scores in zip(new, self.models.witness.look_at(images) if new else [], strict=True):
            job.looks[box] = scores

    def _unknown(self, job: _Job) -> Iterator[Box]:
        """Where the witness has looked at something close to the lens, and no model can say what it is."""
        request, thumbnail = job.request, job.request.shot.thumbnail
        if self.media.photos and (look := job.look_at(WHOLE_FRAME)) and job.looks[look].is_unsure:
            is_explained = job.looks[look].favours_an_animal and any(
                one.is_animal for one in job.looks.values()
            )
            yield from [look] * (not is_explained)
        for place, look in job.close.items():
            hides = all(witness.hides_the_view(place, thumbnail, one) for one in request.without_them)
            is_an_animal = any(
                place.is_mostly_in([path]) or path.is_mostly_in([place]) for path in request.paths
            )
            if job.looks[look].is_unsure or (hides and (place.area > witness.NEARLY_ALL or not is_an_animal)):
                yield look
        for corner in filter(None, map(job.look_at, job.corners)):
            yield from [corner] * (job.looks[corner].person == max(job.looks[corner]))
        if request.before and (change := job.change) is not None:  # and one that is still there
            for box in (one.box for one in request.before[1].detections if one.seen_by == SeenBy.NEITHER):
                if (
                    (look := job.look_at(box))
                    and job.looks[look].is_unsure
                    and changes.share_changed(change, box) < 0.3
                ):
                    yield look

    def _conclude(self, job: _Job, known: Check | None) -> Check:
        shot, unknown = job.request.shot, set(self._unknown(job)) if job.depth == Depth.PEOPLE else ()
        found = [
            replace(one, witness=job.looks[look]) if (look := job.look_at(one.box)) else one
            for one in job.found
        ]
        for box, scores in job.looks.items():
            for person in witness.people_in(box, scores, is_unknown=box in unknown):
                found.append(
                    replace(self.scenery.recognise(person, job.thumbnail), pixels="", is_scenery=False)
                )
        if job.depth > Depth.FINDER:
            self.crops |= crops.of_animals(
                found, shot.frame, job.picture, all_of_them=job.request.is_on_the_beat
            )
        changed = (not known or known.changed) if job.change is None else bool(job.change.max() > 1)
        return Check(
            shot.source_s,
            changed,
            tuple(found),
            decoder=shot.frame.decoder,
            depth=max(job.depth, Depth.FINDER),
            enlarged=tuple(job.enlarged),
        )


def _enlarged(job: _Job) -> dict[Box, Box]:
    """A window around each small place that no known animal accounts for."""
    request, least = job.request, max(1 / 3, LEAST_PX / max(job.picture.shape))
    new = [place for place in request.places[:1] if not job.is_an_animals(place)]
    sides = {place: max(least, 1.6 * place.size) for place in (*new, *request.watched)}
    return {place: place.window(side).rounded() for place, side in sides.items() if side <= 0.7}
