import numpy as np

from species.naming.guesses import Guess
from species.sightings.look_alikes import Unsettled, grouped


def item(key, *guesses, area=1, angle=None):
    vector = None if angle is None else np.array([np.cos(angle), np.sin(angle)])
    return Unsettled(key, area, [Guess(name, "", chance) for name, chance in guesses], vector)


def keys(groups):
    return ["".join(member.key for member in group.members) for group in groups]


def test_a_group_is_one_areas_and_one_names_with_the_surest_first():
    waiting = [item("a", ("Fox", 0.7)), item("b", ("Fox", 0.9)), item("c", ("Fox", 0.9), area=2)]
    assert keys(grouped([*waiting, item("d", ("Cat", 0.8))], {}, 0.9)) == ["ba", "c", "d"]


def test_a_new_species_comes_before_more_of_a_known_one():
    waiting = [*(item(key, ("Fox", 0.9)) for key in "abc"), item("d", ("Cat", 0.8))]
    assert keys(grouped(waiting, {}, 0.9)) == ["abc", "d"]
    assert keys(grouped(waiting, {(1, "Fox"): 20}, 0.9)) == ["d", "abc"]


def test_a_long_run_is_split_and_the_unlikely_wait():
    waiting = [item("?", ("Fox", 0.2)), *(item("a", ("Fox", 0.9)) for _ in range(30))]
    assert keys(grouped(waiting, {}, 0.9)) == ["a" * 24, "a" * 6, "?"]


def test_without_a_name_only_twins_come_together():
    waiting = [item("a", angle=0), item("b", angle=1), item("c", angle=0.1), item("d"), item("e")]
    assert keys(grouped(waiting, {}, 0.9)) == ["ac", "b", "d", "e"]


def test_the_guesses_are_the_whole_groups():
    waiting = [item("a", ("Fox", 0.6), ("Cat", 0.1), ("Owl", 0.05)), item("b", ("Fox", 0.6), ("Dog", 0.3))]
    assert grouped(waiting, {}, 0.9)[0].guesses == [("Fox", "", 0.6), ("Dog", "", 0.15), ("Cat", "", 0.05)]
