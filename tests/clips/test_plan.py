from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clips.editing import spans
from clips.editing.boxes import Box
from clips.editing.edit_list import AMBIENCE, CLIP
from clips.editing.facts import Facts
from clips.editing.findings import (
    Check,
    Detection,
    Jerk,
    Listening,
    Scan,
    SecondOpinion,
    Sound,
    SoundEvent,
    Subject,
)
from clips.editing.plan import make_plan
from clips.editing.soundtrack import Filler
from clips.editing.spans import Span
from clips.editing.tuning import Tuning

BOX = Box(0.1, 0.1, 0.3, 0.3)
ALWAYS = [(0, 60)]
FILLER = Filler("filler/rain.pcm", [Span(0, 100)], -30)


def facts(animals=ALWAYS, people=(), sounds=(), person_confidence=0.9, **changes):
    """A minute, checked four times a second."""

    def found(at_s):
        if any(start <= at_s < end for start, end in animals):
            yield Detection(Subject.ANIMAL, 0.9, BOX, track=1)
        if any(start <= at_s < end for start, end in people):
            yield Detection(Subject.PERSON, person_confidence, BOX)

    scan = Scan([Check(n / 4, True, tuple(found(n / 4))) for n in range(240)], [Span(0, 60)], [Span(0, 60)])
    events = [SoundEvent(sound, Span(start, end), score) for sound, start, end, score in sounds]
    listening = Listening(events, [Span(0, 60)], [-40.0] * 120)
    return replace(Facts(60, Fraction(20), scan, SecondOpinion(), listening), **changes)


def plan(given, **overrides):
    return make_plan(given, Tuning(**overrides))


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (facts(animals=[(10, 20)]), [(8, 24)]),
        (facts(animals=[(10, 10.25)]), []),  # one detection is not a segment
        (facts(people=[(20, 22)]), [(0, 16), (26, 60)]),
        (facts(people=[(20, 22), (35, 36)]), [(0, 16), (40, 60)]),  # 5 s between the buffers is bridged
        (facts(people=[(20, 22), (36, 37)]), [(0, 16), (26, 32), (41, 60)]),
        (facts(people=[(20, 22)], person_confidence=0.2), [(0, 16), (26, 60)]),
        (facts(people=[(20, 22)], person_confidence=0.1), [(0, 60)]),
        (facts(people_in_adjoining=[Span(-3, -1)]), [(3, 60)]),
        (facts(opinion=SecondOpinion(false_tracks=frozenset({1}))), []),
    ],
)
def test_what_is_kept(given, kept):
    assert plan(given).kept == kept


def test_the_padding_of_a_person_taken_for_an_animal_is_not_kept():
    assert plan(facts(animals=[(20, 30)], people=[(20, 30)]), keep_after_s=20).kept == []


def test_time_that_was_not_examined_is_not_kept():
    given = facts()
    given.scan.examined = [Span(0, 10), Span(12, 50)]
    assert plan(given).kept == [(0, 10), (12, 50)]


def test_a_person_was_there_for_as_long_as_the_picture_was_the_same():
    animal, person = Detection(Subject.ANIMAL, 0.9, BOX), Detection(Subject.PERSON, 0.2, BOX)
    found = {0: [animal], 10: [animal], 20: [animal], 30: [animal, person], 40: [animal]}
    scan = Scan([Check(at_s, at_s == 0, tuple(ones)) for at_s, ones in found.items()], [Span(0, 60)])
    assert plan(facts(scan=scan)).people == [(0, 60)]


def test_only_jerks_above_the_limit_are_cut():
    given = facts()
    given.scan.jerks = [Jerk(Span(10, 11), 0.012), Jerk(Span(20, 21), 0.05)]
    assert plan(given).kept == [(0, 20), (21, 60)]
    assert plan(given, cut_shake=False).kept == [(0, 60)]


@pytest.mark.parametrize(
    ("speed", "pan", "motion", "is_cut"),
    [(0, 0, 0, False), (0, 0, 1, False), (0.1, 0, 1, True), (0.03, 0, 0.1, True), (0.1, 0.1, 1, False)],
    ids=["parked", "parked in changing light", "driving", "creeping", "parked, in a pan"],
)
def test_a_vehicle_counts_only_while_it_moves(speed, pan, motion, is_cut):
    given = facts()
    for index in range(80, 100):
        check, since_s = given.scan.checks[index], index / 4 - 20
        vehicle = Detection(Subject.VEHICLE, 0.9, BOX.moved(speed * since_s, 0), motion)
        given.scan.checks[index] = replace(
            check, detections=(*check.detections, vehicle), pan=(pan * since_s, 0)
        )
    assert plan(given).people == ([(16, 29)] if is_cut else [])


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (facts(animals=[]), "No animal"),
        (facts(people=ALWAYS), "People"),
        (facts(duration_s=2), "Too short"),
        (facts(scan=replace(facts().scan, jerks=[Jerk(Span(0, 59), 0.1)])), "shakes"),
        (facts(scan=replace(facts().scan, examined=[Span(0, 1)])), "damaged"),
    ],
)
def test_a_discarded_clip_says_why(given, words):
    assert words in plan(given).discard_reason


@pytest.mark.parametrize(
    ("given", "replaced"),
    [
        (facts(sounds=[(Sound.DOG, 10, 11, 0.45)]), [(9, 12)]),
        (facts(sounds=[(Sound.DOG, 10, 11, 0.35)]), []),
        (facts(sounds=[(Sound.AIRCRAFT, 10, 11, 0.5), (Sound.AIRCRAFT, 11, 20, 0.15)]), [(9, 21)]),  # fading
        (facts(sounds=[(Sound.VOICE, 10, 11, 0.12)]), [(9, 12)]),
        (facts(sounds=[(Sound.VOICE, 10, 11, 0.07)]), []),
        (facts(sounds=[(Sound.VOICE, 10, 11, 0.07)], people=[(59, 60)]), [(9, 12)]),
        (facts(sounds=[(Sound.VOICE, 10, 11, 0.07), (Sound.VOICE, 30, 31, 0.9)]), [(9, 12), (29, 32)]),
    ],
)
def test_what_is_replaced(given, replaced):
    assert plan(given).replaced == replaced


def test_a_wild_canid_may_howl_but_nobody_may_speak():
    sounds = [(Sound.DOG, 10, 11, 0.9), (Sound.VOICE, 20, 21, 0.9), (Sound.DOG, 50, 51, 0.9)]
    given = facts(sounds=sounds, opinion=SecondOpinion(wild_canids=(Span(0, 30),)))
    assert plan(given).replaced == [(19, 22), (49, 52)]


@pytest.mark.parametrize(
    ("strategy", "speech_until_s", "fillers", "origin"),
    [
        ("in_clip_first", 12, [FILLER], CLIP),
        ("in_clip_first", 60, [FILLER], FILLER.key),
        ("in_clip_first", 60, [], AMBIENCE),
        ("filler_only", 12, [FILLER], FILLER.key),
        ("filler_only", 12, [], AMBIENCE),
        ("in_clip_only", 60, [FILLER], AMBIENCE),
    ],
)
def test_where_the_replacement_comes_from(strategy, speech_until_s, fillers, origin):
    given = facts(sounds=[(Sound.VOICE, 0, speech_until_s, 0.9)], fillers=fillers)
    assert plan(given, replacement=strategy).sound[0].origin == origin


def test_the_donor_is_the_nearest_stretch_of_similar_loudness():
    given = facts(sounds=[(Sound.VOICE, 1, 3, 0.9)])
    given.listening.loudness_db[12:40] = [-20.0] * 28  # a downpour from 6 s to 20 s
    assert plan(given).sound[0].origin_start_s == 20


def test_an_area_can_replace_all_its_sound():
    edit_list = plan(facts(), replace_all_sound=True)
    assert edit_list.replaced == [(0, 60)]
    assert {piece.origin for piece in edit_list.sound} == {AMBIENCE}


stretches = st.lists(
    st.builds(lambda at, length: (at, at + length), st.integers(0, 59), st.integers(1, 9)), max_size=4
)


@given(animals=stretches, people=stretches, voices=stretches)
def test_no_plan_shows_a_person_or_plays_a_voice(animals, people, voices):
    edit_list = plan(facts(animals, people, [(Sound.VOICE, *voice, 0.9) for voice in voices]))
    around_people = spans.pad([Span(*span) for span in people], 4, 4)
    assert not spans.intersect(edit_list.kept, around_people)
    assert not spans.subtract(edit_list.kept, edit_list.cleared)
    assert not edit_list.audible_in_cut([*around_people, *(Span(*span) for span in voices)])
    assert sum(piece.cut.length for piece in edit_list.sound) == pytest.approx(spans.total(edit_list.kept))
    assert all(piece.cut.end == pytest.approx(other.cut.start) for piece, other in pairwise(edit_list.sound))


def test_every_setting_is_in_the_docs():
    manual = (Path(__file__).parents[2] / "docs/reference/settings.md").read_text()
    assert [
        name
        for name, field in Tuning.model_fields.items()
        if f"`{name}`" not in manual or field.description not in manual
    ] == []


def test_one_car_after_another_is_not_one_parked_car():
    given = facts()
    for index, check in enumerate(given.scan.checks):
        passing = [Detection(Subject.VEHICLE, 0.9, BOX.moved(0.2 * (index % 8), 0), 1)] * (index % 8 < 4)
        given.scan.checks[index] = replace(check, detections=(*check.detections, *passing))
    assert plan(given).kept == []


def test_a_parked_car_whose_box_takes_in_its_neighbour_stays_parked():
    given = facts()
    for index, check in enumerate(given.scan.checks):
        boxes = [BOX._replace(right=0.3 + 0.1 * (index % 3)), BOX.moved(0.2, 0)]
        parked = [Detection(Subject.VEHICLE, 0.9, box, 0.3) for box in boxes]
        given.scan.checks[index] = replace(check, detections=(*check.detections, *parked))
    assert plan(given).people == []


def test_a_clip_that_is_lost_to_an_adjoining_file_is_not_said_to_show_people():
    reason = plan(facts(people_in_adjoining=[Span(-1, 61)])).discard_reason
    assert reason.startswith("A person may be in the file that the camera recorded just before or after")
