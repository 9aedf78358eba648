"""Which of a camera's pieces make a visit, which make a discard, and which are needed no more."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from clips.editing.tuning import Tuning

# Short enough to look through, and long enough that its leads are not most of it.
LONGEST_DISCARD_S = 120


class Verdict(StrEnum):
    OPEN = "open"  # it is being written
    NEW = "new"
    IDLE = "idle"
    MOTION = "motion"  # with no animal that the detector could find
    ANIMAL = "animal"
    UNEXAMINED = "unexamined"  # there was no time for it, so the gate will have to look


@dataclass(frozen=True)
class Piece:
    number: int
    started_ms: int  # by this machine's clock
    length_ms: int
    follows_on: bool  # from the piece before it, with no gap
    verdict: Verdict

    @property
    def is_judged(self) -> bool:
        return self.verdict not in (Verdict.OPEN, Verdict.NEW)

    @property
    def has_no_animal(self) -> bool:
        return self.verdict in (Verdict.IDLE, Verdict.MOTION)

    @property
    def is_wanted(self) -> bool:
        return self.verdict in (Verdict.ANIMAL, Verdict.UNEXAMINED)


@dataclass(frozen=True)
class Visit:
    lead_in: Sequence[Piece]
    own: Sequence[Piece]
    lead_out: Sequence[Piece]

    @property
    def pieces(self) -> list[Piece]:
        return [*self.lead_in, *self.own, *self.lead_out]


def seconds(pieces: Iterable[Piece]) -> float:
    return sum(piece.length_ms for piece in pieces) / 1000


def next_visit(pieces: Sequence[Piece], last_taken: int, tuning: Tuning) -> Visit | None:
    """The earliest visit that is not yet a clip, once it is over or long enough and has its lead-out."""
    for run in _runs(pieces):
        start = sum(piece.number <= last_taken for piece in run)
        first = next((at for at in range(start, len(run)) if not run[at].has_no_animal), None)
        if first is None:
            continue
        if not run[first].is_judged:
            return None
        start = first - len(_lasting(tuning.visit_before_s, reversed(run[start:first])))
        if (end := _end_of_visit(run, start, first, tuning)) is None:
            return None
        lead_out = _lasting(tuning.person_reach_s, run[end:])
        if any(piece.verdict == Verdict.OPEN for piece in lead_out):
            return None
        return Visit(_lasting(tuning.person_reach_s, reversed(run[:start]))[::-1], run[start:end], lead_out)
    return None


def next_discard(pieces: Sequence[Piece], last_taken: int, tuning: Tuning) -> Visit | None:
    """The earliest stretch of motion that is in no visit. It has leads, so that it can become one."""
    if not (found := next_visit(_motion_as_animals(pieces, last_taken, tuning), 0, _for_discards(tuning))):
        return None
    real = {piece.number: piece for piece in pieces}
    last = max(piece.number for piece in found.own if piece.is_wanted)
    lead_in = [real[piece.number] for piece in found.lead_in]
    rest = [real[piece.number] for piece in (*found.own, *found.lead_out)]
    after = [piece for piece in rest if piece.number > last]
    return Visit(lead_in, rest[: len(rest) - len(after)], _lasting(tuning.person_reach_s, after))


def deletable(pieces: Sequence[Piece], last_taken: int, tuning: Tuning) -> list[Piece]:
    """The pieces that no visit or discard to come will need."""
    motion = _motion_as_animals(pieces, last_taken, tuning)
    numbers = {piece.number for piece in _past_all_visits(motion, 0, _for_discards(tuning))}
    return [piece for piece in _past_all_visits(pieces, last_taken, tuning) if piece.number in numbers]


def _motion_as_animals(pieces: Sequence[Piece], last_taken: int, tuning: Tuning) -> list[Piece]:
    """The same pieces, with mere motion marked as an animal, since discards are cut by the rules for visits.

    A piece that may still become a part of a real visit is marked as not yet examined.
    """
    past = {piece.number for piece in _past_all_visits(pieces, last_taken, tuning)}

    def verdict(piece: Piece) -> Verdict:
        if piece.number > last_taken and piece.number not in past:
            return Verdict.OPEN if piece.verdict == Verdict.OPEN else Verdict.NEW
        return Verdict.ANIMAL if piece.verdict == Verdict.MOTION else Verdict.IDLE

    return [replace(piece, verdict=verdict(piece)) for piece in pieces]


def _for_discards(tuning: Tuning) -> Tuning:
    return tuning.model_copy(update={"visit_before_s": 0, "longest_visit_s": LONGEST_DISCARD_S})


def _past_all_visits(pieces: Sequence[Piece], last_taken: int, tuning: Tuning) -> list[Piece]:
    """The pieces that have no animal or are in a clip, and are too early to be part of any visit to come."""
    done = []
    for run in _runs(pieces):
        wanted = (at for at, piece in enumerate(run) if piece.number > last_taken and not piece.has_no_animal)
        if (needed := next(wanted, None)) is None:
            done += run
        else:
            needed -= len(_lasting(tuning.visit_before_s, reversed(run[:needed])))
            done += run[: needed - len(_lasting(tuning.person_reach_s, reversed(run[:needed])))]
    return done


def _end_of_visit(run: Sequence[Piece], start: int, first: int, tuning: Tuning) -> int | None:
    end, length_s, quiet_s = first + 1, seconds(run[start : first + 1]), 0.0
    while end < len(run) and length_s < tuning.longest_visit_s and quiet_s < tuning.visit_gap_s:
        if not run[end].is_judged:
            return None
        length_s += run[end].length_ms / 1000
        quiet_s = 0 if run[end].is_wanted else quiet_s + run[end].length_ms / 1000
        end += 1
    return end


def _runs(pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
    """The stretches of unbroken recording. One that is still going on ends in an open piece."""
    run: list[Piece] = []
    for piece in pieces:
        if run and not (piece.follows_on and piece.number == run[-1].number + 1):
            yield run
            run = []
        run.append(piece)
    yield from [run] if run else []


def _lasting(length_s: float, pieces: Iterable[Piece]) -> list[Piece]:
    """The fewest from the front that last so long, or all of them."""
    chosen: list[Piece] = []
    for piece in pieces:
        if seconds(chosen) >= length_s:
            break
        chosen.append(piece)
    return chosen
