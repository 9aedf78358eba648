"""From the names given to single crops, to one name for each appearance of an animal in a clip."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from clips.editing import spans
from clips.editing.findings import SecondOpinion
from clips.editing.mistaken_animals import taken_for_people
from clips.editing.spans import Span
from clips.editing.trails import Point, Trail
from clips.inference.protocols import ANIMAL
from species.naming import second_opinion
from species.naming.embeddings import Likeness, best_of, mean_of
from species.naming.tracks import Classification, Tracks
from species.taxonomy.tree import APE, WILD_CANID, Checklist, Taxon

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
    """Some time for which one animal is in view, and the model's results for its crops."""

    results: list[Classification]
    spans: list[Span]

    @property
    def tracks(self) -> set[int]:
        return {result.crop.track for result in self.results}

    def vote(self) -> dict[str, float]:
        results = self._of_the_animal()
        weight = sum(result.crop.quality for result in results) or 1
        votes: dict[str, float] = defaultdict(float)
        for result in results:
            for name, score in result.scores.items():
                votes[name] += score * result.crop.quality / weight
        return votes

    def portraits(self) -> list[Classification]:
        """Best first. Crops that the model really saw come before the others, which have no embedding."""
        return sorted(
            self._of_the_animal(),
            key=lambda result: (not result.embedding, -result.crop.quality * result.animalness),
        )[:PORTRAITS]

    def _of_the_animal(self) -> list[Classification]:
        """A detector is often surest of a large box on something that is no animal."""
        least = max(result.animalness for result in self.results) / 2
        return [result for result in self.results if result.animalness >= least]


def conclude(
    tracks: Tracks,
    classifications: Sequence[Classification],
    checklist: Checklist,
    confidence: float,
    name_as_taught: Callable[[Likeness], tuple[Taxon, float] | None] | None = None,
) -> tuple[Seen, SecondOpinion]:
    """Lessons change names alone: never what is kept, cut or held."""
    by_track: dict[int, list[Classification]] = defaultdict(list)
    for result in classifications:
        if result.crop.track in tracks.held_unmasked:
            by_track[result.crop.track].append(result)
    false_tracks = second_opinion.false_tracks(tracks, by_track)
    real = [track for track in tracks.held if track not in false_tracks and by_track[track]]
    unseen = {track for track in tracks.held if track not in false_tracks and not by_track[track]}
    stretches = [part for track in real for part in _split(by_track[track], tracks.held[track], checklist)]
    appearances, canids = [], []
    for visit in _visits(stretches, tracks, checklist):
        votes, on_screen, portraits = visit.vote(), spans.merge(visit.spans, FLICKER_S), visit.portraits()
        canids += on_screen if checklist.totals(votes)[WILD_CANID] >= 0.5 else []
        named, likeness = checklist.name(votes, confidence), _likeness(portraits, votes)
        if name_as_taught and likeness:
            named = name_as_taught(likeness) or named
        if named:
            taxon, score = named
            appearance = Appearance(
                taxon.name,
                taxon.scientific_name,
                round(score, 3),
                on_screen,
                tuple(tracks.trails(visit.tracks, on_screen)),
                count=tracks.most_at_once(visit.tracks | unseen, on_screen),
                likeness=likeness,
                portraits=tuple(result.point(result.crop.quality) for result in portraits),
            )
            appearances.append(appearance)

    # Track by track, and not by vote: a fox beside it must not outvote what may be a person.
    apes = {track for track, results in by_track.items() if _may_be_ape(results, checklist)}
    unexpected_apes = set() if checklist.has(APE) else apes
    people = second_opinion.people_among(classifications)
    mistaken = taken_for_people(tracks.scan.with_people(people), tracks.tuning)
    opinion = SecondOpinion(
        frozenset(false_tracks),
        frozenset((track, source_s) for track, source_s in mistaken if track in real and track not in apes),
        tuple(spans.merge(canids)),
        people,
        tuple(spans.merge(span for track in unexpected_apes for span in tracks.held_unmasked[track])),
    )
    return Seen(appearances), opinion


def _likeness(portraits: Sequence[Classification], votes: dict[str, float]) -> Likeness | None:
    if embeddings := [result.embedding for result in portraits if result.embedding]:
        return Likeness(tuple(result.crop.name for result in portraits), mean_of(embeddings), best_of(votes))
    return None


def _may_be_ape(results: Sequence[Classification], checklist: Checklist) -> bool:
    scores = [checklist.totals(result.scores)[APE] for result in results]
    return bool(scores) and (max(scores) >= CLEAR_SCORE or sum(scores) / len(scores) >= 0.5)


def _split(results: list[Classification], held: list[Span], checklist: Checklist) -> Iterator[_Stretch]:
    """Cut a track where another animal has taken the first one's place."""
    names = [checklist.deepest(result.scores, CLEAR_SCORE) for result in results]
    current, start, start_s = ANIMAL, 0, held[0].start
    for name, run in groupby(range(len(results)), key=names.__getitem__):
        indices = list(run)
        if len(indices) < CROPS_TO_CHANGE or name in checklist.lineage(current):
            continue
        if not checklist.agree(name, current):
            change = indices[0]
            change_s = (results[change - 1].crop.source_s + results[change].crop.source_s) / 2
            yield _Stretch(results[start:change], spans.intersect(held, [Span(start_s, change_s)]))
            start, start_s = change, change_s
        current = name
    yield _Stretch(results[start:], spans.intersect(held, [Span(start_s, held[-1].end)]))


def _visits(stretches: list[_Stretch], tracks: Tracks, checklist: Checklist) -> list[_Stretch]:
    """Join what is close in time, unless each is surely something else."""
    visits: list[_Stretch] = []
    ongoing: list[_Stretch] = []
    for stretch in sorted((part for part in stretches if part.spans), key=lambda part: part.spans[0]):
        ongoing = [visit for visit in ongoing if stretch.spans[0].start - visit.spans[-1].end < SAME_VISIT_S]
        for visit in reversed(ongoing):
            if _may_be_same(visit, stretch, tracks, checklist):
                visit.results += stretch.results
                visit.spans = spans.merge(visit.spans + stretch.spans)
                break
        else:
            visits.append(stretch)
            ongoing.append(stretch)
    return visits


def _may_be_same(visit: _Stretch, new: _Stretch, tracks: Tracks, checklist: Checklist) -> bool:
    """Two that are in view together need less to tell them apart than two that follow each other."""
    together, votes = spans.intersect(visit.spans, new.spans), (visit.vote(), new.vote())
    if tracks.most_at_once(visit.tracks | new.tracks, together) > tracks.most_at_once(visit.tracks, together):
        names = (checklist.deepest(vote, LIKELY) for vote in votes)
        return all(checklist.totals(vote)[name] >= POSSIBLE for name in names for vote in votes)
    if min(len(visit.results), len(new.results)) < CROPS_TO_CHANGE:
        return True
    return checklist.agree(*(checklist.deepest(vote, CLEAR_SCORE) for vote in votes))
