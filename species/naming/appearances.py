"""From the names given to single crops, to one name for each appearance of an animal in a clip."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from clips.editing import spans
from clips.editing.findings import SecondOpinion
from clips.editing.mistaken_animals import taken_for_people
from clips.editing.spans import Span
from clips.editing.trails import Point, Trail
from clips.inference.protocols import ANIMAL
from species.naming import second_opinion
from species.naming.lessons import Lessons, Likeness, mean_of
from species.naming.tracks import Classification, Tracks
from species.taxonomy.tree import APE, WILD_CANID, Checklist

# The name changes within a track only after this many crops in a row that clearly show something else.
CROPS_TO_CHANGE, CLEAR_SCORE = 2, 0.7
# Two in view together are one species if each could be what the other probably is.
LIKELY, POSSIBLE = 0.5, 0.15
SAME_VISIT_S = 6.0
FLICKER_S = 2.0
PORTRAITS = 5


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
    likeness: Likeness | None = None
    portraits: tuple[Point, ...] = ()  # best first


@dataclass(frozen=True)
class Seen:
    appearances: list[Appearance]


@dataclass
class _Stretch:
    classifications: list[Classification]
    spans: list[Span]

    @property
    def tracks(self) -> set[int]:
        return {classification.crop.track for classification in self.classifications}

    def vote(self) -> dict[str, float]:
        classifications = self._of_the_animal()
        weight = sum(classification.crop.quality for classification in classifications) or 1
        votes: dict[str, float] = defaultdict(float)
        for classification in classifications:
            for name, score in classification.scores.items():
                votes[name] += score * classification.crop.quality / weight
        return votes

    def _of_the_animal(self) -> list[Classification]:
        """A detector is often surest of a large box on something that is no animal."""
        least = max(classification.animalness for classification in self.classifications) / 2
        return [
            classification for classification in self.classifications if classification.animalness >= least
        ]

    def portraits(self) -> list[Classification]:
        """Best first."""
        animals = self._of_the_animal()
        # Those that the model has really seen come first, as only they have an embedding.
        return sorted(
            animals,
            key=lambda classification: (
                not classification.embedding,
                -classification.crop.quality * classification.animalness,
            ),
        )[:PORTRAITS]


def _likeness(portraits: Sequence[Classification]) -> Likeness | None:
    embeddings = [classification.embedding for classification in portraits if classification.embedding]
    return (
        Likeness(tuple(classification.crop.name for classification in portraits), mean_of(embeddings))
        if embeddings
        else None
    )


def conclude(
    tracks: Tracks,
    classifications: Sequence[Classification],
    checklist: Checklist,
    confidence: float,
    lessons: Lessons | None = None,
) -> tuple[Seen, SecondOpinion]:
    """Lessons change names alone: never what is kept, cut or held."""
    by_track: dict[int, list[Classification]] = defaultdict(list)
    for classification in classifications:
        if classification.crop.track in tracks.held_unmasked:
            by_track[classification.crop.track].append(classification)
    false_tracks = second_opinion.false_tracks(tracks, by_track)
    real = [track for track in tracks.held if track not in false_tracks and by_track[track]]
    unseen = {track for track in tracks.held if track not in false_tracks and not by_track[track]}
    stretches = [part for track in real for part in _split(by_track[track], tracks.held[track], checklist)]
    appearances, canids = [], []
    for visit in _visits(stretches, tracks, checklist):
        votes, on_screen = visit.vote(), spans.merge(visit.spans, FLICKER_S)
        canids += on_screen if checklist.totals(votes)[WILD_CANID] >= 0.5 else []
        named, likeness = checklist.name(votes, confidence), _likeness(visit.portraits())
        if lessons and likeness:
            named = lessons.name(likeness, checklist, named[0].name if named else None) or named
        if named:
            taxon, score = named
            trails, count = (
                tuple(tracks.trails(visit.tracks, on_screen)),
                tracks.most_at_once(visit.tracks | unseen, on_screen),
            )
            appearances.append(
                Appearance(
                    taxon.name,
                    taxon.scientific_name,
                    round(score, 3),
                    on_screen,
                    trails,
                    count=count,
                    likeness=likeness,
                    portraits=tuple(
                        Point(portrait.crop.source_s, portrait.crop.box, portrait.crop.quality)
                        for portrait in visit.portraits()
                    ),
                )
            )

    # Track by track, and not by vote: a fox beside it must not outvote what may be a person.
    apes = [
        track for track, own in by_track.items() if not checklist.has(APE) and _may_be_ape(own, checklist)
    ]
    wild = set(real) - {track for track in real if _may_be_ape(by_track[track], checklist)}
    people = second_opinion.people_among(classifications)
    mistaken = taken_for_people(tracks.scan.with_people(people), tracks.tuning)
    opinion = SecondOpinion(
        frozenset(false_tracks),
        frozenset((track, source_s) for track, source_s in mistaken if track in wild),
        tuple(spans.merge(canids)),
        people,
        tuple(spans.merge(span for track in apes for span in tracks.held_unmasked[track])),
    )
    return Seen(appearances), opinion


def _may_be_ape(classifications: Sequence[Classification], checklist: Checklist) -> bool:
    scores = [checklist.totals(classification.scores)[APE] for classification in classifications]
    return bool(scores) and (max(scores) >= CLEAR_SCORE or sum(scores) / len(scores) >= 0.5)


def _split(
    classifications: list[Classification], held: list[Span], checklist: Checklist
) -> Iterator[_Stretch]:
    """Cut a track where another animal has taken the first one's place."""
    current, start, start_s = ANIMAL, 0, held[0].start
    for name, run in groupby(
        enumerate(classifications), key=lambda pair: checklist.deepest(pair[1].scores, CLEAR_SCORE)
    ):
        indices = [index for index, _ in run]
        if len(indices) < CROPS_TO_CHANGE or name in checklist.lineage(current):
            continue
        if not checklist.agree(name, current):
            change_s = (
                classifications[indices[0] - 1].crop.source_s + classifications[indices[0]].crop.source_s
            ) / 2
            yield _Stretch(
                classifications[start : indices[0]], spans.intersect(held, [Span(start_s, change_s)])
            )
            start, start_s = indices[0], change_s
        current = name
    yield _Stretch(classifications[start:], spans.intersect(held, [Span(start_s, held[-1].end)]))


def _visits(stretches: list[_Stretch], tracks: Tracks, checklist: Checklist) -> list[_Stretch]:
    """Join what is close in time, unless each is surely something else."""
    visits: list[_Stretch] = []
    ongoing: list[_Stretch] = []
    for stretch in sorted(
        (stretch for stretch in stretches if stretch.spans), key=lambda stretch: stretch.spans[0]
    ):
        ongoing = [other for other in ongoing if stretch.spans[0].start - other.spans[-1].end < SAME_VISIT_S]
        if visit := next(
            (other for other in reversed(ongoing) if _may_be_same(other, stretch, tracks, checklist)), None
        ):
            visit.classifications += stretch.classifications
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
    if min(len(one.classifications), len(other.classifications)) < CROPS_TO_CHANGE:
        return True
    return checklist.agree(*(checklist.deepest(vote, CLEAR_SCORE) for vote in votes))
