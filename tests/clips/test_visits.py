from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from clips.editing.tuning import Tuning
from clips.sources.live import visits
from clips.sources.live.visits import Piece, Verdict

LETTERS = {
    ".": Verdict.IDLE,
    "m": Verdict.MOTION,
    "A": Verdict.ANIMAL,
    "U": Verdict.UNEXAMINED,
    "n": Verdict.NEW,
    "o": Verdict.OPEN,
}
TUNING = Tuning(longest_visit_s=40)


def pieces(text):
    """Of four seconds each. A bar is a gap in the recording."""
    made = []
    for run in text.split("|"):
        for at, letter in enumerate(run):
            made.append(Piece(len(made) + 1, 0, 0 if letter == "o" else 4000, at > 0, LETTERS[letter]))
    return made


def shape(text, last_taken=0):
    visit = visits.next_visit(pieces(text), last_taken, TUNING)
    return visit and tuple(
        [piece.number for piece in part] for part in (visit.lead_in, visit.own, visit.lead_out)
    )


def test_a_visit_has_the_seconds_before_it_and_leads_on_both_sides():
    assert shape(".......A.......o") == ([2, 3, 4, 5], [6, 7, 8, 9, 10, 11], [12, 13, 14, 15])


def test_it_waits_for_its_verdicts_and_its_lead_out_unless_the_recording_has_ended():
    assert [shape(text) for text in ("..A..o", "..A......o", "n.A.........o", "..A.n.......o")] == [None] * 4
    assert shape("..A.|..o") == ([], [1, 2, 3, 4], [])


def test_a_long_visit_is_split_and_each_part_sees_into_the_other():
    assert shape("A" * 14 + "o") == ([], list(range(1, 11)), [11, 12, 13, 14])
    assert shape("A" * 14, last_taken=10) == ([7, 8, 9, 10], [11, 12, 13, 14], [])


@given(st.text(".....mmAU|", max_size=80), st.integers(0, 12))
def test_each_animal_and_each_motion_is_stored_exactly_once_and_the_spool_stays_small(text, lag):
    everything, gone, owned, last_taken = pieces(text), set(), [], 0
    discarded, stored = [], set()

    def at_time(now):
        ended = now >= len(everything)
        spool = [
            piece
            if ended or piece.number < now - lag
            else Piece(
                piece.number, 0, 4000, piece.follows_on, Verdict.OPEN if piece.number == now else Verdict.NEW
            )
            for piece in everything[:now]
        ]
        is_done = lambda one: one.number in stored and one.verdict == Verdict.MOTION  # noqa: E731
        return [
            replace(piece, verdict=Verdict.IDLE) if is_done(piece) else piece
            for piece in spool
            if piece.number not in gone
        ]

    for now in range(1, len(everything) + 1):
        while visit := visits.next_visit(at_time(now), last_taken, TUNING):
            # Nothing that it needed has been deleted.
            first = visit.pieces[0]
            assert not first.follows_on or visits.seconds(visit.lead_in) >= TUNING.person_reach_s
            owned += [piece.number for piece in visit.own]
            last_taken = owned[-1]
            stored.update(owned)
        while discard := visits.next_discard(at_time(now), last_taken, TUNING):
            first = discard.pieces[0]
            assert not first.follows_on or visits.seconds(discard.lead_in) >= TUNING.person_reach_s
            discarded += [piece.number for piece in discard.own]
            stored.update(discarded)
        gone |= {piece.number for piece in visits.deletable(at_time(now), last_taken, TUNING)}
        assert len(at_time(now)) <= 60 + lag

    assert owned == sorted(set(owned))
    assert len(owned) + len(discarded) == len(stored)
    assert {piece.number for piece in everything if piece.verdict == Verdict.MOTION} <= stored
    assert {piece.number for piece in everything if piece.is_wanted} <= set(owned)
    assert len(gone) == len(everything)
