from collections import deque
from datetime import timedelta
from itertools import pairwise

import pytest
from django.utils import timezone

from clips.corrections import areas
from clips.models import Clip, Output
from species.models import Species
from species.taxonomy.tree import shipped
from streaming.models import Airing, BroadcastCopy
from streaming.programme import controls
from streaming.programme.running_order import Programme


@pytest.fixture
def add(area):
    def add(species="Red Fox", kind="seen", **facts):
        clip = Clip.objects.create(
            area=area,
            camera=area.camera(),
            sha256=Clip.objects.count(),
            size=1,
            status="ready",
            revision=1,
            recorded_at=timezone.now(),
            **facts,
        )
        clip.outputs.create(kind=Output.Kind.VIDEO, revision=1)
        BroadcastCopy.objects.create(clip=clip, recipe="usual", headers="aa", revision=1, frames=90)
        named = Species.objects.for_names(species, shipped()[species].scientific_name)
        clip.sightings.create(species=named, kind=kind, source_start_s=0, source_end_s=3, confidence=1)
        return clip

    return add


def running_order():
    order = []
    while clip_id := Programme("usual", "aa").next_new(busy=order):
        order.append(clip_id)
    return order


def test_requests_come_first_and_then_new_clips_as_they_arrived(add):
    first, aired, second, third = add(), add(aired_at=timezone.now()), add(), add()
    assert running_order() == [first.pk, second.pk, third.pk]
    assert controls.play_next(third)
    assert controls.play_next(aired)
    assert running_order() == [third.pk, aired.pk, first.pk, second.pk]


def test_what_may_not_or_cannot_play_is_passed_over(add):
    pulled = add(pulled_at=timezone.now())
    add(held_reason="An ape?")
    Airing.objects.create(clip=add(), started_at=timezone.now(), outcome="skipped")
    for outdated in ({"recipe": "old"}, {"headers": "bb"}, {"revision": 0}, {"frames": 0}):
        BroadcastCopy.objects.filter(clip=add()).update(**outdated)
    assert not controls.play_next(pulled)
    assert running_order() == []


def test_species_that_are_never_aired(add, area):
    area.never_aired = "vulpes VULPES\nowl"
    areas.save(area)
    secret = [add("Red Fox"), add("Fox"), add("Tawny Owl", "heard"), add("Bird"), add("Animal")]
    secret.append(add("Blue Jay", "heard", animal_s=3))  # what is seen in it has no name at all
    allowed = [add("Gray Fox"), add("Deer"), add("Finch")]
    assert running_order() == [clip.pk for clip in allowed]
    assert not controls.play_next(secret[0])


def test_the_preview_goes_round(add):
    first, second = add(), add()
    programme = Programme("usual", "aa")
    assert [programme.next_to_preview(after) for after in (0, first.pk, second.pk)] == [
        first.pk,
        second.pk,
        first.pk,
    ]


def test_reruns_vary_by_species_and_do_not_come_round_soon(add):
    names = ["Red Fox"] * 4 + ["Raccoon"] * 4 + ["Bobcat"] * 4
    species = {add(name, aired_at=timezone.now() - timedelta(days=1)).pk: name for name in names}
    played, recent = [], deque(maxlen=4)
    for _ in range(48):
        played.append(Programme("usual", "aa").rerun([], recent))
        recent.append(played[-1])
        Clip.objects.filter(pk=played[-1]).update(aired_at=timezone.now())
    assert all(len(set(played[at : at + 6])) == 6 for at in range(42))
    assert sum(species[one] == species[other] for one, other in pairwise(played)) <= 3
    assert set(played) == set(species)


def test_a_clip_that_keeps_being_cut_off_lets_the_others_have_a_turn(add):
    long, short = add(), add()
    for cut_offs, order in [(2, [long.pk, short.pk]), (3, [short.pk, long.pk])]:
        BroadcastCopy.objects.filter(clip=long).update(cut_offs=cut_offs)
        assert running_order() == order
