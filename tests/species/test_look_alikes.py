import numpy as np

from species.naming.guesses import Guess
from species.sightings.look_alikes import Unsettled, grouped


def item(key, *guesses, area=1, angle=None):
    vector = None if angle is None else np.array([np.cos(angle), np.sin(angle)])
    return Unsettled(key, area, [Guess(name, "", chance) for name, chance in guesses], vector)


def keys(groups):
    return ["".join(member.key for member in group.members) for group in groups]


def several(keys, name, chance=0.9, **facts):
    return [item(key, (name, chance), **facts) for key in keys]


def test_a_group_is_one_areas_and_one_names_with_the_surest_first():
    waiting = [*several("a", "Fox", 0.7), *several("bcd", "Fox"), *several("e", "Fox", area=2)]
    assert keys(grouped([*waiting, *several("f", "Cat", 0.8)], {}, 0.9)) == ["bcda", "e", "f"]


def test_a_new_species_comes_before_more_of_a_known_one():
    waiting = [*several("abcd", "Fox"), *several("e", "Cat")]
    assert keys(grouped(waiting, {}, 0.9)) == ["abcd", "e"]
    assert keys(grouped(waiting, {(1, "Fox"): 20}, 0.9)) == ["e", "abcd"]


def test_a_long_run_is_split_and_the_unlikely_wait():
    waiting = [*several("?", "Fox", 0.2), *several("a" * 30, "Fox")]
    assert keys(grouped(waiting, {}, 0.9)) == ["a" * 24, "a" * 6, "?"]


def test_small_groups_share_a_sheet():
    groups = grouped([one for name in "abcde" for one in several(3 * name, name)], {}, 0.9)
    assert (keys(groups), [group.is_mixed for group in groups]) == (["aaabbbcccddd", "eee"], [True, False])


def test_without_a_name_only_twins_come_together():
    waiting = [item("a", angle=0), item("b", angle=1), item("c", angle=0.1), item("d"), item("e")]
    assert keys(grouped(waiting, {}, 0.9)) == ["ac", "b", "d", "e"]


def test_the_guesses_are_the_whole_groups():
    waiting = [item("a", ("Fox", 0.6), ("Cat", 0.1), ("Owl", 0.05)), item("b", ("Fox", 0.6), ("Dog", 0.3))]
    assert grouped(waiting, {}, 0.9)[0].guesses == [("Fox", "", 0.6), ("Dog", "", 0.15), ("Cat", "", 0.05)]
