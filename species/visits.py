"""From the names given to single crops, to one name for each visit."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from clips.editing import spans
from clips.editing.corrections import Masks
from clips.editing.spans import Span
from clips.editing.trails import Point, Trail
from clips.findings import CROP_WINDOW_S, Crop, Scan, SecondOpinion, Subject
from clips.inference.protocols import ANIMAL
from species.taxonomy import APE, WILD_CANID, Checklist

LOOKS_FOR_EACH_TRACK = 3
# The name changes within a track only after this many sure looks in a row at something else.
LOOKS_TO_CHANGE, SURE = 2, 0.7
SAME_VISIT_S = 6.0
FLICKER_S = 2.0

# How much of an animal the classifier must see, by how the detector's box behaves.
TRAVELLING, STEADY, FLICKERING = 0.5, 0.65, 0.9
STEADY_SHARE, STEADY_FOR_S = 0.7, 2.5
# A "person" is the animal itself only if it has the animal's box, for a moment, and looks like the animal.
MOMENT_S, RARE_SHARE, PLAINLY_ANIMAL = 0.6, 0.1, 0.75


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


@dataclass(frozen=True)
class Seen:
    appearances: list[Appearance]
    unexpected_apes: list[Span]


@dataclass
class _Stretch:
    looks: list[Look]
    spans: list[Span]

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
                    if not (masks and masks.ignores(one.box)):
                        self.held[one.track].append(holds)
                        self.points[one.track].append(Point(check.source_s, one.box, one.quality))

    def trails(self, tracks: Iterable[int], during: Sequence[Span]) -> Iterator[Trail]:
        for track in sorted(tracks):
            pairs = zip(self.points[track], self.held[track], strict=True)
            if inside := [(point, holds) for point, holds in pairs if spans.clip_to(holds, during)]:
                yield Trail.through((point for point, _ in inside), inside[-1][1].end)

    def doubt(self, track: int) -> float:
        held, boxes = self.held[track], [point.box for point in self.points[track]]
        seen_s = spans.total(held)
        if seen_s < STEADY_SHARE * (held[-1].end - held[0].start):
            return FLICKERING
        if len(boxes) >= 3 and any(box.steps_to(boxes[0]) > 1 for box in boxes):
            return TRAVELLING
        return STEADY if seen_s >= STEADY_FOR_S else FLICKERING

    def is_lapse(self, track: int, source_s: float) -> bool:
        """Whether the track is an animal just before this moment and just after it."""
        held = spans.merge(self.held.get(track, []))
        sides = Span(source_s - MOMENT_S, source_s), Span(source_s + 0.01, source_s + MOMENT_S)
        return all(spans.clip_to(side, held) for side in sides)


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
    for visit in _visits(stretches, checklist):
        votes, on_screen = visit.vote(), spans.merge(visit.spans, FLICKER_S)
        canids += on_screen if checklist.totals(votes)[WILD_CANID] >= 0.5 else []
        if named := checklist.name(votes, confidence):
            taxon, score = named
            own = tuple(tracks.trails({look.crop.track for look in visit.looks}, on_screen))
            appearances.append(Appearance(taxon.name, taxon.scientific_name, round(score, 3), on_screen, own))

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
    claims = [look for look in looks if look.crop.subject == Subject.PERSON]
    counts = Counter(look.crop.track for look in claims)
    return frozenset(
        (look.crop.track, look.crop.source_s)
        for look in claims
        if look.crop.track in real
        and counts[look.crop.track] <= RARE_SHARE * len(tracks.held[look.crop.track])
        and tracks.is_lapse(look.crop.track, look.crop.source_s)
        # What looks like a monkey or an ape may well be a person.
        and look.animalness - checklist.totals(look.scores)["Primate"] >= PLAINLY_ANIMAL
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


def _visits(stretches: list[_Stretch], checklist: Checklist) -> list[_Stretch]:
    """Join what is close in time, unless each is surely something else."""
    visits: list[_Stretch] = []
    ongoing: list[_Stretch] = []
    for stretch in sorted((one for one in stretches if one.spans), key=lambda one: one.spans[0]):
        ongoing = [one for one in ongoing if stretch.spans[0].start - one.spans[-1].end < SAME_VISIT_S]
        if visit := next((one for one in reversed(ongoing) if _may_be_same(one, stretch, checklist)), None):
            visit.looks += stretch.looks
            visit.spans = spans.merge(visit.spans + stretch.spans)
        else:
            visits.append(stretch)
            ongoing.append(stretch)
    return visits


def _may_be_same(one: _Stretch, other: _Stretch, checklist: Checklist) -> bool:
    if min(len(one.looks), len(other.looks)) < LOOKS_TO_CHANGE:
        return True
    return checklist.agree(checklist.deepest(one.vote(), SURE), checklist.deepest(other.vote(), SURE))
