"""Shows frames to the three models, a batch at a time, and joins what they find in each."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from clips.detection import changes, crops, parts
from clips.detection.close_objects import CloseObjects
from clips.detection.inspection import Inspection, Request, Shot
from clips.detection.parts import Part
from clips.detection.scenery import Scenery
from clips.editing import animals, people
from clips.editing.boxes import WHOLE_FRAME, Box
from clips.editing.findings import Check, Crop, Depth, Detection, SeenBy, WitnessScores
from clips.editing.tuning import Tuning
from clips.inference.protocols import GateModels
from clips.media.converter import Converter
from clips.media.frames import Frame
from clips.media.probe import MediaInfo
from clips.media.sizes import Size

# Video is examined at no more than this, and a photo at twice as much.
LARGEST_PX = 1920


def examined_size(media: MediaInfo) -> Size:
    scale = min(1, LARGEST_PX * (2 if media.photos else 1) / max(media.size))
    return round(media.size[0] * scale), round(media.size[1] * scale)


class Checker:
    def __init__(self, media: MediaInfo, models: GateModels, tuning: Tuning) -> None:
        self.media, self.models, self.tuning = media, models, tuning
        self.scenery = Scenery()
        self.calls: Counter[SeenBy] = Counter()
        self.squares: dict[Crop, bytes] = {}
        self.tight_crops: dict[Crop, bytes] = {}
        self._size = examined_size(media)
        self._small, self._large = Converter(media), Converter(media)

    @property
    def crops(self) -> dict[Crop, bytes]:
        """As the species model takes them."""
        return self.tight_crops or self.squares

    def shot(self, frame: Frame) -> Shot:
        return Shot(frame, self._small.upright_rgb(frame, changes.thumbnail_size(self.media.size)))

    def check(self, requests: Sequence[Request], depth: Depth, known: dict[float, Check]) -> list[Check]:
        """At least to that depth. `known` has earlier checks of these frames, whose work is not repeated."""
        frames, tuning = [self._start(request, known) for request in requests], self.tuning

        self._detect(SeenBy.FINDER, frames, self._for_finder)
        # The witness is the cheaper of the other two, and settles most of the finder's faint boxes.
        self._witness(frames, lambda frame: parts.new_animals(frame, tuning)[:1])

        wanted = [frame for frame in frames if self._needs_the_detector(frame, depth)]
        self._detect(SeenBy.DETECTOR, wanted, lambda frame: parts.for_detector(frame, depth))
        # Without its surroundings, a leg or a tail is often taken for a person. So the whole frame decides.
        self._detect(
            SeenBy.DETECTOR, wanted, lambda frame: [Part(WHOLE_FRAME)] if frame.possible_people else []
        )
        self._witness(wanted, lambda frame: parts.for_witness(frame, depth, tuning))
        for frame in wanted:
            frame.depth = max(depth, Depth.DETECTOR)

        close = {frame: CloseObjects(frame) for frame in frames if depth == Depth.PEOPLE}
        self._witness(close, lambda frame: close[frame].corners)
        return [self._conclude(frame, close[frame].unnamed() if close else set(), known) for frame in frames]

    def _start(self, request: Request, known: dict[float, Check]) -> Inspection:
        picture = self._large.upright_rgb(request.shot.frame, self._size)
        frame, earlier = (
            Inspection(request, picture, bool(self.media.photos)),
            known.get(request.shot.source_s),
        )
        if earlier and earlier.depth and earlier.decoder == request.shot.frame.decoder:
            frame.depth, frame.enlarged = earlier.depth, list(earlier.enlarged)
            frame.found = [
                replace(found, track=None) for found in earlier.detections if found.is_by_a_detector
            ]
            frame.looks = {found.box: found.witness for found in frame.found if found.witness}
        return frame

    def _for_finder(self, frame: Inspection) -> Iterable[Part]:
        if not self.models.finder or frame.depth >= Depth.FINDER:
            return []
        is_alone = frame.is_photo and not (frame.request.before or self.scenery.views)
        is_large = max(self._size) >= 4 * max(self.models.finder.input_size(self._size))
        return parts.for_finder(frame, may_be_anywhere=is_alone and is_large)

    def _needs_the_detector(self, frame: Inspection, depth: Depth) -> bool:
        return depth > Depth.FINDER or not self.models.finder or parts.may_show_an_animal(frame, self.tuning)

    def _detect(
        self, seen_by: SeenBy, frames: Iterable[Inspection], choose: Callable[[Inspection], Iterable[Part]]
    ) -> None:
        chosen = [(frame, part) for frame in frames for part in choose(frame)]
        model = self.models.finder if seen_by == SeenBy.FINDER else self.models.detector
        if not (model and chosen):
            return
        self.calls[seen_by] += len(chosen)
        width, height = model.input_size(self.media.size)
        for is_enlarged in (False, True):  # which have different thresholds
            batch = [(frame, part) for frame, part in chosen if part.is_enlarged == is_enlarged]
            images = []
            for frame, (box, _) in batch:
                size = (
                    (width, height) if is_enlarged else (round(box.width * width), round(box.height * height))
                )
                images.append(crops.resized(changes.part_of(frame.picture, box), size))
            for (frame, part), found in zip(batch, model.detect(images, enlarged=is_enlarged), strict=True):
                if is_enlarged and seen_by == SeenBy.DETECTOR:
                    frame.enlarged.append(part.box)
                for detection in found:
                    self._add(frame, part, replace(detection, seen_by=seen_by, is_enlarged=is_enlarged))

    def _add(self, frame: Inspection, part: Part, detection: Detection) -> None:
        box = detection.box.out_of(part.box).rounded()
        if part.box != WHOLE_FRAME and not part.is_enlarged:
            if people.may_count(detection, self.tuning):
                frame.possible_people.append(box)
            # A box inside a known animal may be only its leg.
            if not detection.is_animal or box.is_mostly_in(frame.followed_animals):
                return
        motion = 0 if frame.change is None else changes.share_changed(frame.change, box)
        detection = replace(detection, box=box, motion=motion)
        if not (frame.request.paths and animals.is_vague(detection)):
            frame.found = animals.with_added(frame.found, self.scenery.recognise(detection, frame.thumbnail))

    def _witness(self, frames: Iterable[Inspection], choose: Callable[[Inspection], Iterable[Box]]) -> None:
        new = []
        for frame in frames:
            for box in choose(frame):
                if not frame.look_at(box):
                    frame.looks[box] = WitnessScores(0, 0, 0)  # until the batch is done
                    new.append((frame, box))
        if new:
            self.calls[SeenBy.WITNESS] += len(new)
            images = [crops.as_stored(box, frame.picture) for frame, box in new]
            for (frame, box), scores in zip(new, self.models.witness.look_at(images), strict=True):
                frame.looks[box] = scores

    def _conclude(self, frame: Inspection, unnamed: set[Box], known: dict[float, Check]) -> Check:
        request, shot = frame.request, frame.request.shot
        found = [replace(detection, witness=frame.scores_for(detection.box)) for detection in frame.found]
        for box, scores in frame.looks.items():
            for person in people.seen_by_the_witness(box, scores, is_unnamed=box in unnamed):
                # Only an operator's mark can set aside whom the witness itself has seen.
                found.append(replace(person, fixed_object=self.scenery.mark_for(person, frame.thumbnail)))
        if frame.depth > Depth.FINDER:
            squares = crops.of_animals(found, shot.frame, frame.picture, all_of_them=request.is_on_the_beat)
            self.squares |= squares
            if side_px := self.models.tight_crop_px:
                for crop in squares:
                    self.tight_crops[crop] = crops.tight_jpeg_of(crop.box, frame.picture, side_px)
        if frame.change is not None:
            has_changed = bool(frame.change.max() > changes.SAME)
        else:
            has_changed = shot.source_s not in known or known[shot.source_s].changed
        return Check(
            shot.source_s,
            has_changed,
            tuple(found),
            decoder=shot.frame.decoder,
            depth=max(frame.depth, Depth.FINDER),
            enlarged=tuple(frame.enlarged),
        )
