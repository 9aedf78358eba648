"""From the names given to single crops, to one name for each visit."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import mean

from clips.editing import spans
from clips.editing.boxes import Box
from clips.editing.corrections import Masks
from clips.editing.spans import Span
from clips.editing.trails import Point, Trail
from clips.findings import CROP_WINDOW_S, Crop, Scan, SecondOpinion, Subject
from clips.inference.protocols import ANIMAL
from species.taxonomy import APE, WILD_CANID, Checklist

LOOKS_FOR_EACH_TRACK = 3
# The name changes within a track only after this many sure looks in a row at something else.
LOOKS_TO_CHANGE, SURE = 2, 0.7
# Two in view together are one species if each could be what the other probably is.
LIKELY, POSSIBLE = 0.5, 0.15
SAME_VISIT_S = 6.0
FLICKER_S = 2.0

# How much of an animal the classifier must see, by how the detector's box behaves.
TRAVELLING, STEADY, FLICKERING = 0.5, 0.65, 0.9
STEADY_SHARE, STEADY_FOR_S = 0.7, 2.5
# A "person" is the animal itself only if it has the animal's box, is taken for an animal at least as often
# and within this long, and looks like one: in this crop, and like a wild one in all such crops together.
LAPSE_S, PLAINLY_ANIMAL, WILD_ON_AVERAGE = 2.0, 0.75, 0.65
# A count must hold at this many checks, of boxes that share no more than this.
CHECKS_APART, MOST_SHARED = 2, 0.5


@dataclass(frozen=True)
class Look:
    crop: Crop
    scores: dict[str, float]

    @property
    def animalness(self) -> float:
        return sum(self.scores.values())


@dataclass(frozen=True)
class Appearance:
    """A species, and when it is seen or heard, in source time."""

    name: str
    scientific_name: str
    confidence: float
    spans: list[Span]
    trails: tuple[Trail, ...] = ()
    heard_as: str = ""  # for a call: the scientific name that the model gave it
    decision_id: int | None = None
    count: int = 1  # the most that are in view at once


@dataclass(frozen=True)
class Seen:
    appearances: list[Appearance]
    unexpected_apes: list[Span]


@dataclass
class _Stretch:
    looks: list[Look]
    spans: list[Span]

    @property
    def tracks(self) -> set[int]:
        return {look.crop.track for look in self.looks}

    def vote(self) -> dict[str, float]:
        weight = sum(look.crop.quality for look in self.looks) or 1
        votes: dict[str, float] = defaultdict(float)
        for look in self.looks:
            for name, score in look.scores.items():
                votes[name] += score * look.crop.quality / weight
        return votes


def worth_a_look(crops: Sequence[Crop]) -> list[Crop]:
    """Each track's best few, and the best of every window, so that a change of animal is noticed."""
    chosen, windows, counts = [], set(), Counter[int]()
    for crop in sorted(crops, key=lambda crop: -crop.quality):
        window = crop.source_s // CROP_WINDOW_S
        if crop.subject != Subject.ANIMAL:
            chosen.append(crop)
        elif counts[crop.track] < LOOKS_FOR_EACH_TRACK or window not in windows:
            chosen.append(crop)
            counts[crop.track] += 1
            windows.add(window)
    return sorted(chosen, key=lambda crop: (crop.source_s, crop.name))


class Tracks:
    """The scan's animal tracks, as far as they reach `confidence` and are not masked."""

    def __init__(self, scan: Scan, confidence: float, masks: Masks | None = None) -> None:
        self.scan = scan
        self.held: dict[int, list[Span]] = defaultdict(list)
        self.points: dict[int, list[Point]] = defaultdict(list)
        # A mask is for animals, and an "ape" may be a person.
        self.held_unmasked: dict[int, list[Span]] = defaultdict(list)
        for check, holds in scan.verdicts():
            for one in check.detections:
                if one.subject == Subject.ANIMAL and one.track and one.confidence >= confidence:
                    self.held_unmasked[one.track].append(holds)
                    if not (masks and masks.ignores(one)):
                        self.held[one.track].append(holds)
                        self.points[one.track].append(Point(check.source_s, one.box, one.quality))

    def trails(self, tracks: Iterable[int], during: Sequence[Span]) -> Iterator[Trail]:
        for track in sorted(tracks):
            pairs = zip(self.points[track], self.held[track], strict=True)
            if inside := [(point, holds) for point, holds in pairs if spans.clip_to(holds, during)]:
                yield Trail.through((point for point, _ in inside), inside[-1][1].end)

    def crops(self, person_confidence: float) -> list[Crop]:
        """Of these tracks, and of the people who have their boxes and count."""
        counting = {
            (check.source_s, one.box)
            for check in self.scan.checks
            for one in check.detections
            if one.subject == Subject.PERSON and one.confidence >= person_confidence
        }
        own = (crop for crop in self.scan.crops if crop.track in self.held_unmasked)
        return [
            crop for crop in own if crop.subject == Subject.ANIMAL or (crop.source_s, crop.box) in counting
        ]

    def doubt(self, track: int) -> float:
        held, boxes = self.held[track], [point.box for point in self.points[track]]
        seen_s = spans.total(held)
        if seen_s < STEADY_SHARE * (held[-1].end - held[0].start):
            return FLICKERING
        if len(boxes) >= 3 and any(box.steps_to(boxes[0]) > 1 for box in boxes):
            return TRAVELLING
        return STEADY if seen_s >= STEADY_FOR_S else FLICKERING

    def is_lapse(self, track: int, source_s: float) -> bool:
        """Whether the track is an animal shortly before this moment, or shortly after it."""
        return any(abs(point.source_s - source_s) <= LAPSE_S for point in self.points.get(track, []))

    def most_at_once(self, tracks: Iterable[int], during: Sequence[Span]) -> int:
        """A detector often boxes an animal and also its head, and now and then sees double."""
        boxes_at: dict[float, list[Box]] = defaultdict(list)
        for point in (point for track in tracks for point in self.points[track]):
            if spans.clip_to(Span(point.source_s, point.source_s + 0.01), during):
                boxes_at[point.source_s].append(point.box)
        counts = sorted(map(_count_apart, boxes_at.values()), reverse=True)
        return counts[CHECKS_APART - 1] if len(counts) >= CHECKS_APART else 1


def _count_apart(boxes: list[Box]) -> int:
    apart: list[Box] = []
    for box in sorted(boxes, key=lambda box: -box.area):
        if all(box.shared_area(other) <= MOST_SHARED * box.area for other in apart):
            apart.append(box)
    return len(apart)


def conclude(
    tracks: Tracks, looks: Sequence[Look], checklist: Checklist, confidence: float
) -> tuple[Seen, SecondOpinion]:
    by_track: dict[int, list[Look]] = defaultdict(list)
    for look in looks:
        if look.crop.subject == Subject.ANIMAL and look.crop.track in tracks.held_unmasked:
            by_track[look.crop.track].append(look)
    doubted = tracks.scan.needs_second_opinion
    false_tracks = {
        track for track in tracks.held if doubted and _animalness(by_track[track]) < tracks.doubt(track)
    }

    real = [track for track in tracks.held if track not in false_tracks and by_track[track]]
    stretches = [part for track in real for part in _split(by_track[track], tracks.held[track], checklist)]
    appearances, canids = [], []
    for visit in _visits(stretches, tracks, checklist):
        votes, on_screen = visit.vote(), spans.merge(visit.spans, FLICKER_S)
        canids += on_screen if checklist.totals(votes)[WILD_CANID] >= 0.5 else []
        if named := checklist.name(votes, confidence):
            taxon, score = named
            trails, count = (
                tuple(tracks.trails(visit.tracks, on_screen)),
                tracks.most_at_once(visit.tracks, on_screen),
            )
            appearances.append(
                Appearance(taxon.name, taxon.scientific_name, round(score, 3), on_screen, trails, count=count)
            )

    false_people = _false_people(tracks, looks, set(real), checklist) if doubted else frozenset()
    opinion = SecondOpinion(frozenset(false_tracks), false_people, tuple(spans.merge(canids)))
    # Track by track, and not by vote: a fox beside it must not outvote what may be a person.
    apes = [
        track for track, own in by_track.items() if not checklist.has(APE) and _may_be_ape(own, checklist)
    ]
    return Seen(
        appearances, spans.merge(span for track in apes for span in tracks.held_unmasked[track])
    ), opinion


def _may_be_ape(looks: Sequence[Look], checklist: Checklist) -> bool:
    scores = [checklist.totals(look.scores)[APE] for look in looks]
    return bool(scores) and (max(scores) >= SURE or sum(scores) / len(scores) >= 0.5)


def _animalness(looks: Sequence[Look]) -> float:
    """Of the better half: an animal that is half out of the frame looks like nothing."""
    best = sorted((look.animalness for look in looks), reverse=True)[: max(2, len(looks) // 2)]
    return sum(best) / len(best) if best else 0.0


def _false_people(
    tracks: Tracks, looks: Sequence[Look], real: set[int], checklist: Checklist
) -> frozenset[tuple[int, float]]:
    claims: dict[int, list[Look]] = defaultdict(list)
    for look in looks:
        if look.crop.subject == Subject.PERSON and look.crop.track in real:
            claims[look.crop.track].append(look)

    def animalness_apart_from(look: Look, *groups: str) -> float:
        return look.animalness - sum(checklist.totals(look.scores)[group] for group in groups)

    # A real person is often taken for an ape, and a part of one for a dog.
    return frozenset(
        (track, look.crop.source_s)
        for track, own in claims.items()
        if len(own) <= len(tracks.held[track])
        and mean(animalness_apart_from(look, "Primate", "Domestic Dog") for look in own) >= WILD_ON_AVERAGE
        for look in own
        if animalness_apart_from(look, "Primate") >= PLAINLY_ANIMAL
        and tracks.is_lapse(track, look.crop.source_s)
    )


def _split(looks: list[Look], held: list[Span], checklist: Checklist) -> Iterator[_Stretch]:
    """Cut a track where another animal has taken the first one's place."""
    current, start, start_s = ANIMAL, 0, held[0].start
    for name, run in groupby(enumerate(looks), key=lambda pair: checklist.deepest(pair[1].scores, SURE)):
        indices = [index for index, _ in run]
        if len(indices) < LOOKS_TO_CHANGE or name in checklist.lineage(current):
            continue
        if not checklist.agree(name, current):
            change_s = (looks[indices[0] - 1].crop.source_s + looks[indices[0]].crop.source_s) / 2
            yield _Stretch(looks[start : indices[0]], spans.intersect(held, [Span(start_s, change_s)]))
            start, start_s = indices[0], change_s
        current = name
    yield _Stretch(looks[start:], spans.intersect(held, [Span(start_s, held[-1].end)]))


def _visits(stretches: list[_Stretch], tracks: Tracks, checklist: Checklist) -> list[_Stretch]:
    """Join what is close in time, unless each is surely something else."""
    visits: list[_Stretch] = []
    ongoing: list[_Stretch] = []
    for stretch in sorted((one for one in stretches if one.spans), key=lambda one: one.spans[0]):
        ongoing = [one for one in ongoing if stretch.spans[0].start - one.spans[-1].end < SAME_VISIT_S]
        if visit := next(
            (one for one in reversed(ongoing) if _may_be_same(one, stretch, tracks, checklist)), None
        ):
            visit.looks += stretch.looks
            visit.spans = spans.merge(visit.spans + stretch.spans)
        else:
            visits.append(stretch)
            ongoing.append(stretch)
    return visits


def _may_be_same(one: _Stretch, other: _Stretch, tracks: Tracks, checklist: Checklist) -> bool:
    """Two that are in view together need less to tell them apart than two that follow each other."""
    together = spans.intersect(one.spans, other.spans)
    are_two = tracks.most_at_once(one.tracks | other.tracks, together) > tracks.most_at_once(
        one.tracks, together
    )
    votes = one.vote(), other.vote()
    if are_two:
        names = (checklist.deepest(vote, LIKELY) for vote in votes)
        return all(checklist.totals(vote)[name] >= POSSIBLE for name in names for vote in votes)
    if min(len(one.looks), len(other.looks)) < LOOKS_TO_CHANGE:
        return True
    return checklist.agree(*(checklist.deepest(vote, SURE) for vote in votes))
