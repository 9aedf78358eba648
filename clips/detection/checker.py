"""Shows frames to the three models, a batch at a time, and joins what they find in each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np

from clips.detection import changes, crops, witness
from clips.detection.scenery import Picture, Scenery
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


@dataclass
class _Job:
    request: Request
    picture: np.ndarray
    found: list[Detection]
    depth: Depth
    looks: dict[Box, WitnessScores] = field(default_factory=dict)

    @cached_property
    def change(self) -> np.ndarray | None:
        before = self.request.before
        return changes.difference(self.request.shot.thumbnail, before[0].thumbnail) if before else None

    @cached_property
    def thumbnail(self) -> Picture:
        return Picture(self.request.shot.thumbnail)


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
        if finder := self.models.finder:
            parts = [(job, part) for job in jobs if job.depth < Depth.FINDER for part in _for_finder(job)]
            self._detect(finder, SeenBy.FINDER, parts)
        wanted = [job for job in jobs if depth > Depth.FINDER or not finder or self._has_a_new_animal(job)]
        parts = [(job, part) for job in wanted for part in self._for_detector(job, depth)]
        self._detect(self.models.detector, SeenBy.DETECTOR, parts)
        self._witness([(job, box) for job in wanted for box in self._for_witness(job, depth)])
        for job in wanted:
            job.found += self._seen_by_witness(job, depth)
            job.depth = max(depth, Depth.DETECTOR)
        return [self._conclude(job, known.get(job.request.shot.source_s)) for job in jobs]

    def _start(self, request: Request, known: Check | None) -> _Job:
        job = _Job(request, self._large.upright_rgb(request.shot.frame, self._size), [], Depth.NONE)
        if known and known.depth and known.decoder == request.shot.frame.decoder:
            job.found = [replace(one, track=None) for one in known.detections if one.is_by_a_detector]
            job.depth, job.looks = known.depth, {one.box: one.witness for one in job.found if one.witness}
        return job

    def _has_a_new_animal(self, job: _Job) -> bool:
        """One that the larger models have not just judged, and that is not faint scenery."""
        before = job.request.before[1].detections if job.request.before else ()
        return any(
            animals.is_worth_a_look(found, self.tuning)
            and (self.media.photos or not (found.is_still and any(map(found.is_in_place_of, before))))
            for found in job.found
        )

    def _for_detector(self, job: _Job, depth: Depth) -> Iterator[tuple[Box, bool]]:
        """Each part of the frame that it is to see, and whether enlarged, as it misses small people."""
        request, is_search = job.request, depth == Depth.PEOPLE
        sees_it_whole = request.is_on_the_beat or not is_search
        if sees_it_whole and job.depth < Depth.DETECTOR:
            yield WHOLE_FRAME, False
        if is_search and (self.media.photos or not request.before) and 0.56 * max(self._size) >= LEAST_PX:
            yield from ((quarter, True) for quarter in QUARTERS)
            return
        enlarged = _enlarged(job) if is_search else {}
        yield from ((window, True) for window in enlarged.values())
        if not sees_it_whole and (rest := [place for place in request.places if place not in enlarged]):
            # In a smaller part it misses people, for lack of their surroundings.
            yield rest[0].joined(rest[-1]).grown(0.05).at_least(0.4, 0.6), False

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
                for detection in found:
                    box = detection.box.out_of(part).rounded()
                    motion = 0 if job.change is None else changes.share_changed(job.change, box)
                    new = replace(detection, box=box, motion=motion, seen_by=seen_by, is_enlarged=is_enlarged)
                    job.found = animals.with_added(job.found, self.scenery.recognise(new, job.thumbnail))

    def _for_witness(self, job: _Job, depth: Depth) -> list[Box]:
        request, tuning, is_search = job.request, self.tuning, depth == Depth.PEOPLE
        boxes = (
            [*[WHOLE_FRAME] * request.is_on_the_beat, *request.places, *request.watched] if is_search else []
        )
        wanted = [
            found
            for found in sorted(job.found, key=lambda found: (found.is_scenery, -found.confidence))
            if animals.is_worth_a_look(found, tuning) or (found.is_still and people.may_count(found, tuning))
        ]
        if request.is_on_the_beat or not is_search:
            boxes += [found.box for found in wanted[:MOST_WITNESSED]]
        else:  # those that have come since the last check
            boxes += [found.box for found in wanted if not any(map(found.box.shared_area, request.paths))][:1]
        chosen: list[Box] = []
        for box in boxes[::-1]:  # an animal's own box first, as its picture serves for naming too
            if _look_at(box, [*job.looks, *chosen]) is None:
                chosen.append(box)
        return chosen

    def _witness(self, wanted: Sequence[tuple[_Job, Box]]) -> None:
        self.calls[SeenBy.WITNESS] += len(wanted)
        images = [crops.as_stored(box, job.picture) for job, box in wanted]
        for (job, box), scores in zip(
            wanted, self.models.witness.look_at(images) if images else [], strict=True
        ):
            job.looks[box] = scores

    def _seen_by_witness(self, job: _Job, depth: Depth) -> Iterator[Detection]:
        unknown = (
            {_look_at(box, list(job.looks)) for box in self._unknown(job)} if depth == Depth.PEOPLE else ()
        )
        for box, scores in job.looks.items():
            for person in witness.people_in(box, scores, is_unknown=box in unknown):
                yield replace(self.scenery.recognise(person, job.thumbnail), pixels="", is_scenery=False)

    def _unknown(self, job: _Job) -> Iterator[Box]:
        """The places in which something is close to the lens, and no model can say what."""
        request, thumbnail = job.request, job.request.shot.thumbnail

        def scores_of(box: Box) -> WitnessScores:
            return job.looks[_look_at(box, list(job.looks)) or box]

        if self.media.photos and scores_of(WHOLE_FRAME).is_unsure:
            yield WHOLE_FRAME
        for place in request.places if request.without_them else ():
            if not scores_of(place).is_animal and witness.has_come_close(
                place, thumbnail, request.without_them
            ):
                is_an_animals = any(
                    place.shared_area(path) > min(path.area, place.area) / 2 for path in request.paths
                )
                hides = all(witness.hides_the_view(place, thumbnail, one) for one in request.without_them)
                if scores_of(place).is_unsure or (
                    hides and not (is_an_animals and place.area <= witness.NEARLY_ALL)
                ):
                    yield place
        if request.before and (change := job.change) is not None:  # and one that is still there
            for box in (one.box for one in request.before[1].detections if one.seen_by == SeenBy.NEITHER):
                if (
                    box in request.watched
                    and scores_of(box).is_unsure
                    and changes.share_changed(change, box) < 0.3
                ):
                    yield box

    def _conclude(self, job: _Job, known: Check | None) -> Check:
        shot = job.request.shot
        found = [
            replace(one, witness=job.looks[look]) if (look := _look_at(one.box, list(job.looks))) else one
            for one in job.found
        ]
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
        )


def _for_finder(job: _Job) -> Iterator[tuple[Box, bool]]:
    yield WHOLE_FRAME, False
    yield from ((window, True) for place, window in _enlarged(job).items() if place.size < 0.2)


def _enlarged(job: _Job) -> dict[Box, Box]:
    """A window around each small place that no known animal accounts for."""
    request, least = job.request, max(1 / 3, LEAST_PX / max(job.picture.shape))
    new = [place for place in request.places[:1] if not any(map(place.shared_area, request.paths))]
    sides = {place: max(least, 1.6 * place.size) for place in (*new, *request.watched)}
    return {place: place.window(side) for place, side in sides.items() if side <= 0.7}


def _look_at(box: Box, looks: Sequence[Box]) -> Box | None:
    """The box, among those that the witness has seen, that is as good as this one."""
    nearest = max(looks, key=box.iou, default=None)
    return nearest if nearest and box.iou(nearest) >= 0.7 else None
