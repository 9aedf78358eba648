"""Where people must be searched for: around all that would be kept. The rest is never published."""

from collections.abc import Iterable
from dataclasses import replace

from clips.editing import animals, spans
from clips.editing.corrections import Action, spans_of
from clips.editing.facts import Facts
from clips.editing.findings import Depth, SecondOpinion
from clips.editing.footage_rules import rules_for
from clips.editing.mistaken_animals import taken_for_people
from clips.editing.spans import Span
from clips.editing.tuning import Tuning

# A window starts and ends with a check of its own, so a short gap is no saving.
SHORTEST_GAP_S = 0.5
# This much more is searched, since cuts are later moved onto whole frames.
MARGIN_S = 0.05


def needed(facts: Facts, tuning: Tuning) -> list[Span]:
    """The filmed time to search. It can reach beyond the clip's ends, into adjoining files."""
    if facts.is_only_offered:
        return []
    rules = rules_for(facts, tuning)
    return rules.to_search(rules.cuts(), tuning.person_buffer_s + MARGIN_S)


def unsearched(facts: Facts, wanted: Iterable[Span], tuning: Tuning) -> list[Span]:
    """In source time, from what `needed` gives."""
    wanted = rules_for(facts, tuning).in_source_time(wanted)
    within = spans.clip_to(Span(0, facts.duration_s), spans.merge(wanted, SHORTEST_GAP_S))
    return spans.subtract(within, facts.scan.searched)


def still_to_search(facts: Facts, tuning: Tuning, asked: Iterable[Span]) -> list[Span]:
    """What the gate has yet to search. If the species model later keeps more, the plan asks for that."""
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
