"""Films of the best moments, and the weekly one."""

from datetime import timedelta
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from clips.editing.spans import Span
from clips.models import Clip, Event, Job
from clips.publishing import pulls, reconciler
from species.models import Sighting
from species.moments import ranking
from species.reports import visitors
from species.sightings import review
from species.taxonomy.tree import shipped
from streaming.compilation import film, output_names, selection, weekly
from streaming.compilation.choice import Option, choose
from streaming.compilation.extras import Extras
from streaming.compilation.orders import CannotCompile, Order
from streaming.graphics.branding import Branding
from streaming.models import Channel, Compilation
from tests.support.console import act, refused
from tests.support.database import built_once
from tests.support.driver import run_jobs
from tests.support.footage import ANIMAL, ffprobe, frames_of, lufs_of, scene, shows
from tests.support.photos import photo


@given(
    st.lists(st.tuples(st.floats(6, 12), st.floats(0, 1), st.integers(0, 5)), min_size=1, max_size=30),
    st.floats(6, 200),
)
def test_every_species_is_chosen_where_time_allows(moments, room_s):
    options = [
        Option(n, Span(0, length_s), score, species) for n, (length_s, score, species) in enumerate(moments)
    ]
    chosen, everyone = choose(options, room_s, 0.75), {option.subject for option in options}
    assert sum(excerpt.length_s - 0.75 for excerpt in chosen) <= room_s + 1e-6
    assert all(6 - 1e-6 <= excerpt.length_s <= 12 for excerpt in chosen)
    assert len({excerpt.clip_id for excerpt in chosen}) == len(chosen)
    assert len({excerpt.subject for excerpt in chosen}) == min(len(everyone), room_s // 5.25)


@pytest.fixture
def clips(driver, tmp_path, monkeypatch):
    """Two foxes on video and a photo of a raccoon, which was taken first and arrived last."""
    monkeypatch.setattr(film, "SIZE", (320, 180))

    def build():
        for day, seconds in ((3, 15), (2, 7)):
            driver.take(
                scene(tmp_path / f"2026060{day}_233000.mp4", seconds, (ANIMAL, 0, seconds), seed=day, fps=5),
                "Den",
            )
        raccoon = driver.take(photo(tmp_path / "1.jpg", 0, ANIMAL), "Den")
        driver.drain()
        review.name(raccoon.sightings.get(), shipped()["Raccoon"], None)
        driver.drain()

    built_once(driver.area, build)
    return list(Clip.objects.order_by("recorded_at"))


def test_the_best_moment_opens_the_rest_are_in_date_order_and_a_species_or_some_clips_can_be_asked_for(clips):
    def chosen(**asked):
        return selection.best_moments(Order(60, best=True, **asked), 50)

    Sighting.objects.update(quality=0.2)
    clips[2].sightings.update(quality=0.9)
    assert [excerpt.clip for excerpt in chosen()] == [clips[2], *clips[:2]]
    assert all(6 * 30 <= excerpt.frames <= 12 * 30 for excerpt in chosen())
    assert [each_species.clip for each_species in chosen(species="raccoon")] == clips[:1]
    assert [clip.clip for clip in chosen(clip_ids=(clips[2].pk,))] == clips[2:]
    with pytest.raises(CommandError, match="no footage that matches the source, area, species"):
        call_command("render_file", "--best", "--species", "Bobcat")
    with pytest.raises(CommandError, match="Snark"):
        call_command("render_file", "--best", "--species", "Snark")


def test_what_cannot_be_made_out_is_in_a_film_only_if_it_is_chosen_and_is_then_not_named(clips):
    clips[0].sightings.update(is_clear=False, quality=1)
    assert {excerpt.clip for excerpt in selection.best_moments(Order(60, best=True), 50)} == set(clips[1:])
    with pytest.raises(CannotCompile, match="can be made out"):
        selection.check(Order(60, best=True, species="raccoon"))
    assert [excerpt.clip.pk for excerpt in selection.whole_clips(Order(60))] == sorted(c.pk for c in clips)

    order = Order(60, best=True, is_weekly=True, clip_ids=(clips[0].pk, clips[1].pk))
    excerpts = selection.best_moments(order, 50)
    assert [(excerpt.clip, bool(excerpt.sighting)) for excerpt in excerpts] == [
        (clips[1], True),
        (clips[0], False),
    ]
    assert b"Raccoon" not in Extras(order, excerpts, Branding.of(Channel.load())).side_files()[".html"]


@pytest.mark.parametrize(
    ("title", "stem"),
    [
        ("June at the Creek: Ann's foxes!", "june-at-the-creek-anns-foxes"),
        ("../../etc/.hidden\\x\0.mp4", "etc-hidden-x-mp4"),
        ("लोमड़ी की रात", "लोमड़ी-की-रात"),
        ("狐" * 200, "狐" * 40),
        ("Cafe\u0301 🦊", "café"),
        ("❤️ ...", ""),
    ],
)
def test_a_title_as_a_files_name(title, stem):
    assert output_names.stem_for(title) == stem


def test_a_film_is_named_for_its_title_unless_it_is_given_a_name(area, settings, tmp_path):
    settings.COMPILATIONS_DIR.mkdir(parents=True, exist_ok=True)
    (settings.COMPILATIONS_DIR / "june.mp4").touch()
    orders = [Order(60, title="June"), Order(60, tmp_path / "Own.mp4", title="June"), Order(60, title="?")]
    names = [output_names.checked(order).name for order in orders]
    assert names == ["june-2.mp4", "Own.mp4", f"{timezone.localdate()}.mp4"]


def test_a_tally_names_only_what_the_film_shows(clips):
    order = Order(60, best=True, is_weekly=True)
    foxes = [moment for moment in selection.best_moments(order, 50) if moment.clip != clips[0]]
    page = Extras(order, foxes, Branding.of(Channel.load())).side_files()[".html"]
    assert (b"Fox" in page, b"Raccoon" in page) == (True, False)


@pytest.mark.long
def test_a_film_has_its_cards_chapters_thumbnail_and_loudness(clips, tmp_path):
    clips[0].as_queryset().update(starred_at=timezone.now())
    call_command(
        "render_file", "--best", "--title", "June", "--duration", "30s", "--output", tmp_path / "a.mp4"
    )
    assert 24 <= float(ffprobe(tmp_path / "a.mp4")["format"]["duration"]) <= 30.05
    assert shows(frames_of(tmp_path / "a.mp4")[:60], ANIMAL).all()
    assert lufs_of(tmp_path / "a.mp4") == pytest.approx(-24, abs=2)
    assert (tmp_path / "a.chapters.txt").read_text().startswith("00:00 Raccoon")
    assert ffprobe(tmp_path / "a.thumb.jpg")["streams"][0]["width"] == 1280
    assert not Clip.objects.exclude(used_at=None)


def test_a_film_counts_visits_as_the_report_does(clips):
    def counted():
        return {visitor.name: visitor.times for visitor in visitors.by_visits(ranking.seen())}

    assert counted() == {"Fox": 2, "Raccoon": 1}
    foxes = Clip.objects.filter(sightings__species__name="Fox")
    foxes.update(recorded_at=clips[0].recorded_at)
    assert counted() == {"Fox": 1, "Raccoon": 1}
    foxes.update(time_doubtful=True)
    assert counted() == {"Fox": 2, "Raccoon": 1}


@pytest.mark.slow
def test_the_weeks_film_is_made_once_and_its_page_is_withdrawn_with_it(clips, viewer, monkeypatch):
    monday = clips[0].recorded_at + timedelta(days=7)
    Channel.change(weekly_film=True, name="<b>Copse</b>")
    with monkeypatch.context() as patched:
        patched.setattr(timezone, "now", lambda: monday)
        weekly.order_if_due()
        weekly.order_if_due()
    assert Job.objects.compilations().count() == 1
    Job.objects.filter(kind=Job.Kind.LEARNING).delete()  # to the fake model, all these animals look alike
    run_jobs()
    made = Compilation.objects.get()
    assert "week-of-2026-06-01.mp4" in Event.objects.get(kind="film").description
    path, url = (
        Path(made.output).with_suffix(".html"),
        reverse("compilation_side_file", args=[made.pk, "html"]),
    )
    page = path.read_text()
    assert page == viewer.get(url).text
    assert all(words in page for words in ("Raccoon", "2 visits", "&lt;b&gt;Copse", "1 to 7 June 2026"))
    assert (page.count('src="data:image/jpeg'), page.count("src="), ">Den<" in page) == (2, 2, False)
    pulls.pull(clips[0].as_queryset())
    reconciler.catch_up()
    assert (list(path.parent.iterdir()), viewer.get(url).status_code) == ([], 404)


def test_the_console_orders_films_and_its_messages_name_no_flags_or_paths(clips, operator, settings):
    act(operator, "act_on_clips", do="film", clip=[clip.pk for clip in clips[:2]])
    assert sorted(Job.objects.compilations().get().arguments["clip_ids"]) == sorted(
        clip.pk for clip in clips[:2]
    )
    Clip.objects.update(used_at=timezone.now())
    settings.COMPILATIONS_DIR.mkdir(parents=True, exist_ok=True)
    (settings.COMPILATIONS_DIR / "taken.mp4").touch()
    for name, words in (("", "no new footage"), ("taken", "taken.mp4 exists")):
        message = refused(operator, "order_compilation", duration="1m", source="all", name=name)
        assert (words in message, "--" in message, "/" in message) == (True, False, False)
    short = Compilation.objects.create(
        output="a.mp4", duration_s=20, order_json={"duration_s": 60, "best": True}
    )
    assert "too little footage" in operator.get(reverse("compilation", args=[short.pk])).text


def test_a_star_and_a_note(clips, operator, viewer):
    act(operator, "act_on_clips", do="star", clip=clips[1].pk)
    act(operator, "write_note", clips[1].pk, note="The vixen from the bank")
    assert list(operator.get(reverse("library"), {"state": "starred"}).context["rows"]) == clips[1:2]
    assert selection.best_moments(Order(9, best=True), 6)[0].clip == clips[1]
    assert [
        "vixen" in client.get(reverse("clip", args=[clips[1].pk])).text for client in (operator, viewer)
    ] == [
        True,
        False,
    ]
