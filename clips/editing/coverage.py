"""Where people must be searched for: around all that would be kept. The rest is never published."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace

from clips.editing import animals, spans
from clips.editing.corrections import Action, spans_of
from clips.editing.facts import Facts
from clips.editing.findings import Depth, Scan, SecondOpinion, Subject
from clips.editing.mistaken_animals import taken_for_people
from clips.editing.plan import cuts_if_searched
from clips.editing.spans import Span
from clips.editing.tuning import Tuning

# An animal that the survey saw too seldom to keep is looked for this long on each side.
CLOSER_LOOK_S = 1.1
# A window starts and ends with a check of its own, so a short gap is no saving.
SHORTEST_GAP_S = 0.5
# This much more is searched, since cuts are later moved onto whole frames.
MARGIN_S = 0.05


def needed(facts: Facts, tuning: Tuning) -> list[Span]:
    """The spans to search. They can reach beyond the clip's ends, into adjoining files.

    For photos they are in filmed time.
    """
    if facts.is_only_offered:
        return []
    cuts, buffer_s = cuts_if_searched(facts, tuning), tuning.person_buffer_s + MARGIN_S
    if photos := facts.photos:
        return spans.pad(map(photos.filmed, photos.touched_by(cuts.kept)), buffer_s, buffer_s)
    found = spans.pad(cuts.kept, buffer_s, buffer_s)
    # A short piece beside a removed person is also cut if another person follows it, so look that far.
    short = [span for span in cuts.kept if span.length < tuning.person_bridge_s and cuts.people]
    found += spans.pad(short, buffer_s + tuning.person_bridge_s, buffer_s + tuning.person_bridge_s)
    found = [Span(_since_a_person(facts.scan, span.start, tuning), span.end) for span in found]

    settled = spans.merge([*found, *facts.scan.searched, *cuts.people, *cuts.shaky, *cuts.cut_by_hand])
    with_animals = (holds for check, holds in facts.scan.verdicts() if facts.animals_at(check, tuning))
    brief_sights = spans.subtract(with_animals, settled)
    return spans.merge(
        [
            *found,
            *spans.clip_to(Span(0, facts.duration_s), spans.pad(brief_sights, CLOSER_LOOK_S, CLOSER_LOOK_S)),
        ]
    )


def unsearched(facts: Facts, wanted: Iterable[Span], tuning: Tuning) -> list[Span]:
    """In source time, from what `needed` gives. A burst is searched whole or not at all."""
    if photos := facts.photos:
        wanted = photos.bursts_during(wanted, tuning.burst_gap_s)
    within = spans.clip_to(Span(0, facts.duration_s), spans.merge(wanted, SHORTEST_GAP_S))
    return spans.subtract(within, facts.scan.searched)


def still_to_search(facts: Facts, tuning: Tuning, asked: Iterable[Span]) -> list[Span]:
    """For the gate, which comes before the species model. Where that differs, the plan asks for more."""
    scan = facts.scan
    false_tracks = frozenset(
        track for track, is_animal in animals.verdicts(scan, tuning).items() if not is_animal
    )
    facts = replace(facts, opinion=SecondOpinion(false_tracks, taken_for_people(scan, tuning)))
    within = spans.intersect(asked, [Span(0, facts.duration_s)])
    return spans.merge(
        [*spans.subtract(within, scan.searched), *unsearched(facts, needed(facts, tuning), tuning)]
    )


def seen_by_the_finder_alone(facts: Facts) -> list[Span]:
    """What the detector must look at before a rule may delete the original."""
    scan, rejected = facts.scan, spans_of(facts.corrections, Action.REJECT)
    glanced_at = (holds for check, holds in scan.verdicts() if check.depth == Depth.FINDER)
    unseen = spans.subtract(glanced_at, [*scan.searched, *rejected])
    return unseen if spans.total(unseen) > 2 * MARGIN_S else []


def _since_a_person(scan: Scan, source_s: float, tuning: Tuning) -> float:
    """A person found by the survey counts until its next check. Searching there finds when they left."""
    index = bisect_left(scan.checks, source_s, key=lambda check: check.source_s)
    last = scan.checks[index - 1] if index else None
    if last and any(
        detection.subject != Subject.ANIMAL and detection.confidence >= tuning.person_confidence
        for detection in last.detections
    ):
        return source_s if spans.clip_to(spans.moment(last.source_s), scan.searched) else last.source_s
    return source_s
