"""Where people must be searched for: around all that would be kept. The rest is never published."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from clips.editing import spans
from clips.editing.facts import Facts
from clips.editing.findings import Scan, SecondOpinion, Subject
from clips.editing.plan import cuts_if_searched
from clips.editing.spans import Span
from clips.editing.tuning import Tuning

# An animal that the survey saw once, or faintly, is looked at for this long on each side.
CLOSER_LOOK_S = 1.1
FAINT = 0.6
# A general detector's track is searched at once only if it is seen this often. A shadow flickers.
STEADY_CHECKS, STEADY_SHARE = 3, 0.6
# A window starts and ends with a check of its own, so a short gap is no saving.
SHORTEST_GAP_S = 0.5
# So that rounding onto frames leaves no sliver.
MARGIN_S = 0.05


def needed(facts: Facts, tuning: Tuning) -> list[Span]:
    """The spans to search. They can reach beyond the clip's ends, into adjoining files.

    For photos they are in filmed time, and are only for those files: the gate searches every photo.
    """
    cuts, buffer_s = cuts_if_searched(facts, tuning), tuning.person_buffer_s + MARGIN_S
    if photos := facts.photos:
        return spans.pad(map(photos.filmed, photos.touched_by(cuts.kept)), buffer_s, buffer_s)
    found = spans.pad(cuts.kept, buffer_s, buffer_s)
    # A short piece beside a removed person is also cut if another person follows it, so look that far.
    short = [one for one in cuts.kept if one.length < tuning.person_bridge_s and cuts.people]
    found += spans.pad(short, buffer_s + tuning.person_bridge_s, buffer_s + tuning.person_bridge_s)
    found = [Span(_since_a_person(facts.scan, span.start, tuning), span.end) for span in found]

    settled = spans.merge([*found, *facts.scan.searched, *cuts.people, *cuts.shaky, *cuts.cut_by_hand])
    unjudged = replace(facts, opinion=SecondOpinion())
    brief_sights = [
        brief_sight
        for check in facts.scan.checks
        if any(
            one.confidence >= FAINT * tuning.animal_confidence and unjudged.is_animal(one, check)
            for one in check.detections
        )
        and not spans.clip_to(brief_sight := spans.moment(check.source_s), settled)
    ]
    return spans.merge(
        [
            *found,
            *spans.clip_to(Span(0, facts.duration_s), spans.pad(brief_sights, CLOSER_LOOK_S, CLOSER_LOOK_S)),
        ]
    )


def unsearched(facts: Facts, wanted: Iterable[Span]) -> list[Span]:
    whole = Span(0, facts.duration_s)
    within = [whole] if facts.photos else spans.clip_to(whole, spans.merge(wanted, SHORTEST_GAP_S))
    return spans.subtract(within, facts.scan.searched)


def still_to_search(facts: Facts, tuning: Tuning, asked: Iterable[Span]) -> list[Span]:
    """For the gate, which comes before the species model has given its opinion."""
    facts = replace(facts, opinion=guess_opinion(facts.scan, tuning))
    return unsearched(facts, [*asked, *needed(facts, tuning)])


def guess_opinion(scan: Scan, tuning: Tuning) -> SecondOpinion:
    """What the species model will probably say. Where this is wrong, the plan asks the gate for more."""
    if not scan.needs_second_opinion:
        return SecondOpinion()
    seen_at: dict[int, list[int]] = defaultdict(list)
    people = set()
    for index, check in enumerate(scan.checks):
        for one in check.detections:
            if one.track and one.subject == Subject.PERSON:
                people.add((one.track, check.source_s))
            elif one.track and one.confidence >= tuning.animal_confidence:
                seen_at[one.track].append(index)
    flickering = (
        track
        for track, at in seen_at.items()
        if len(at) < max(STEADY_CHECKS, STEADY_SHARE * (at[-1] - at[0] + 1))
    )
    return SecondOpinion(frozenset(flickering), frozenset(people))


def _since_a_person(scan: Scan, source_s: float, tuning: Tuning) -> float:
    """A person found by the survey counts until its next check. Searching there finds when they left."""
    index = bisect_left(scan.checks, source_s, key=lambda check: check.source_s)
    last = scan.checks[index - 1] if index else None
    if last and any(
        one.subject != Subject.ANIMAL and one.confidence >= tuning.person_confidence
        for one in last.detections
    ):
        return source_s if spans.clip_to(spans.moment(last.source_s), scan.searched) else last.source_s
    return source_s
