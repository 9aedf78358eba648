from datetime import timedelta
from itertools import combinations, groupby

import pytest
from django.utils import timezone

from clips.corrections import areas
from clips.models import Clip, Output
from species.models import Species
from species.taxonomy.tree import shipped
from streaming.models import Airing, AirRequest, BroadcastCopy, Channel, Destination, PlannedRerun
from streaming.programme import controls
from streaming.programme.choice import Candidate, choose
from streaming.programme.reruns import Planner
from streaming.programme.running_order import Programme
from tests.support.console import act
from wildlife_site.console import panels


@pytest.fixture
def add(area):
    def add(species="Red Fox", kind="seen", kept_s=60, quality=0.5, movement=1, **facts):
        clip = Clip.objects.create(
            area=area,
            camera=area.camera(),
            sha256=Clip.objects.count(),
            size=1,
            status="ready",
            revision=1,
            kept_s=kept_s,
            recorded_at=timezone.now(),
            **facts,
        )
        clip.outputs.create(kind=Output.Kind.VIDEO, revision=1)
        BroadcastCopy.objects.create(clip=clip, recipe="usual", headers="aa", revision=1, frames=90)
        named = Species.objects.for_names(species, shipped()[species].scientific_name)
        clip.sightings.create(
            species=named,
            kind=kind,
            source_start_s=0,
            source_end_s=3,
            confidence=1,
            quality=quality,
            movement=movement,
            pictures_revision=1,
            best_start_s=31,
            best_end_s=39,
        )
        return clip

    return add


def running_order():
    return [entry.clip_id for entry in Programme("usual", "aa").coming([], with_reruns=True)]


def rerun_for(seconds, **settings):
    """Plays the plan on a clock of its own. Gives each rerun with its start."""
    channel, planner, played = Channel(**settings), Planner(), []
    now = began = timezone.now()
    while (now - began).total_seconds() < seconds:
        planner.plan(channel, Programme("usual", "aa").archive, [], now)
        if (first := PlannedRerun.objects.first()) and first.not_before <= now:
            played.append(((now - began).total_seconds(), first))
            Airing.objects.create(clip_id=first.clip_id, started_at=now, outcome="aired")
            now += timedelta(seconds=first.length_s)
            Clip.objects.filter(pk=first.clip_id).update(aired_at=now)
            PlannedRerun.objects.filter(pk=first.pk).delete()
        else:
            now += timedelta(seconds=30)
    return played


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
    assert [next(programme.coming_in_the_preview(after)).clip_id for after in (0, first.pk, second.pk)] == [
        first.pk,
        second.pk,
        first.pk,
    ]


def yesterday():
    return timezone.now() - timedelta(days=1)


@pytest.mark.parametrize("kept_s", [15, 80])
def test_reruns_vary_by_species_and_keep_their_gap(add, kept_s):
    names = ["Red Fox"] * 4 + ["Raccoon"] * 4 + ["Bobcat"] * 4
    species = {add(name, kept_s=kept_s, aired_at=yesterday()).pk: name for name in names}
    played = [(at_s, airing.clip_id) for at_s, airing in rerun_for(1800)]
    assert {pk for _, pk in played} == set(species)
    assert all(
        later - at_s >= 600 for (at_s, airing), (later, other) in combinations(played, 2) if airing == other
    )
    assert max(len(list(run)) for _, run in groupby(species[pk] for _, pk in played)) <= 2


def test_a_starred_clip_comes_first_and_a_poor_one_last(add):
    poor, good = (add(quality=quality, aired_at=yesterday()) for quality in (0.05, 0.8))
    starred = add(quality=0.05, aired_at=yesterday(), starred_at=yesterday())
    assert [airing.clip_id for _, airing in rerun_for(600)][:3] == [starred.pk, good.pk, poor.pk]


def test_reruns_favour_this_time_of_day_and_year():
    now = timezone.now()
    ages = timedelta(days=182), timedelta(days=365, hours=12), timedelta(days=365)
    candidates = [Candidate(frozenset(), 1, n, 0.5, now - ages[0], now - age) for n, age in enumerate(ages)]
    assert choose(candidates, [], now).clip_id == 2


@pytest.mark.parametrize(("movement", "part"), [(0, (24, 44)), (0.5, (0, 120))])
def test_only_a_long_motionless_visit_is_trimmed(add, movement, part):
    add(kept_s=120, movement=movement, aired_at=yesterday())
    ((_, planned),) = rerun_for(1)
    assert (planned.start_s, planned.end_s) == part


def test_the_console_shows_the_running_order_and_changes_it(add, operator):
    Destination.objects.create(name="Here", url="rtmp://127.0.0.1/x")
    ended, playing, first, second, third = (add() for _ in range(5))
    Channel.change(switched_on=True, headers="aa", now_playing=playing)
    BroadcastCopy.objects.update(recipe=Channel.load().recipe)
    Airing.objects.create(clip=ended, started_at=timezone.now())  # which no destination has confirmed yet

    def shown():
        return [clip for clip, _ in panels.channel(operator.user)["coming"]]

    assert shown() == [first, second, third]
    act(operator, "reorder_channel", do="sooner", clip=third.pk)
    assert shown() == [first, third, second]
    act(operator, "reorder_channel", do="leave_out", clip=first.pk)
    assert (shown(), Airing.objects.filter(clip=first).exists()) == ([third, second], False)
    assert "nothing was skipped" in str(act(operator, "control_channel", command="skip", clip=ended.pk))
    assert Channel.load().skip_requested_at is None


@pytest.mark.parametrize(("minutes_later", "is_back"), [(59, False), (61, True), (-120, True)])
def test_a_clip_is_left_out_or_skipped_for_an_hour(add, monkeypatch, minutes_later, is_back):
    left_out, skipped = add(), add()
    for _ in range(2):
        controls.leave_out(left_out.pk)
    Airing.objects.create(clip=skipped, started_at=timezone.now(), outcome="skipped")
    then = timezone.now() + timedelta(minutes=minutes_later)
    monkeypatch.setattr(timezone, "now", lambda: then)
    assert running_order() == [left_out.pk, skipped.pk] * is_back


def test_a_clip_that_keeps_being_cut_off_lets_the_others_have_a_turn(add):
    long, short = add(), add()
    for cut_offs, order in [(2, [long.pk, short.pk]), (3, [short.pk, long.pk])]:
        BroadcastCopy.objects.filter(clip=long).update(cut_offs=cut_offs)
        assert running_order() == order


def test_a_long_run_of_one_species_in_the_archive_is_broken_up(add, monkeypatch):
    monkeypatch.setattr("streaming.programme.reruns.CHOICES", 3)
    names = ["Raccoon"] * 12 + ["Bobcat"] * 4
    species = {add(name, aired_at=yesterday()).pk: name for name in names}
    assert (
        max(len(list(run)) for _, run in groupby(species[airing.clip_id] for _, airing in rerun_for(480)))
        <= 2
    )


def test_a_rerun_that_is_moved_up_stays_a_rerun_and_the_plan_goes_when_reruns_do(add):
    for _ in range(3):
        add(aired_at=yesterday())
    Planner().plan(Channel(), Programme("usual", "aa").archive, [], timezone.now())
    first, second, third = running_order()
    controls.play_sooner([first, second, third], third)
    assert (running_order(), AirRequest.objects.count()) == ([first, third, second], 0)
    controls.save_settings(Channel.load(), [])
    assert not PlannedRerun.objects.all()


def test_a_copy_plays_on_when_places_are_to_be_named_but_not_the_other_way_round(add):
    add()
    assert Programme("usual-camera-area", "aa").playable
    BroadcastCopy.objects.update(recipe="usual-camera")
    assert not Programme("usual", "aa").playable
