import io
import json
from contextlib import contextmanager
from datetime import date, timedelta

import numpy as np
import pytest
from astral import Observer, sun
from celery import current_app
from django.core.management import CommandError, call_command
from django.urls import reverse

from clips.errors import ModelUnavailable
from clips.inference import choice
from clips.inference.catalogue import Kind
from clips.models import Area, Clip, Job, Output
from clips.publishing import policy, pulls
from clips.storage import store
from species.models import LocalName, SearchVectors
from species.search import daylight, finding, indexing, texts
from species.search.finding import Pictures
from tests.support import fakes
from tests.support.console import act
from tests.support.driver import run_jobs
from tests.support.footage import ANIMAL, APE, PERSON, scene
from tests.support.photos import photo
from tests.support.records import FOX, clip_at, sighted
from tests.wildlife_site.test_api import Caller
from wildlife_site.console.pages import library

NOON = "2026-06-01T12:00"
GREEN, GREENISH, YELLOW = [127, 0, 0, 0], [127, 60, 0, 0], [0, 127, 0, 0]


def read_here(spec, text):
    with texts.reading(spec) as read:
        return read(text)


def find(text, source=read_here):
    return finding.find(text, Clip.objects.all(), most=100, with_notes=True, source=source)


def published(camera, name, species=None, pictures=(), when=NOON, **facts):
    clip = clip_at(camera, when, **facts)
    clip.as_queryset().update(name=name)
    Output.objects.create(clip=clip, kind=Output.Kind.VIDEO, key=name, revision=0, place="public")
    vectors = np.array(pictures, np.int8).tobytes()
    SearchVectors.objects.create(clip=clip, revision=0, model_name="fake-witness", vectors=vectors)
    if species:
        sighted(camera, when, species, clip=clip)
    return clip.pk


def shown(client, **query):
    return [clip.pk for clip in client.get(reverse("library"), query).context["rows"]]


def command(*arguments):
    call_command("search", *arguments, "--json", stdout=(out := io.StringIO()), stderr=io.StringIO())
    return [(row["clip"], row["match"]) for row in json.loads(out.getvalue())]


@pytest.fixture(autouse=True)
def no_questions_left_over():
    with current_app.connection_for_write() as broker:
        broker.SimpleQueue(texts.QUEUE, no_ack=True).clear()


@pytest.fixture
def answered(area, monkeypatch):
    """As if housekeeping had the text model loaded."""
    monkeypatch.setitem(finding.find.__kwdefaults__, "source", read_here)


def test_words_find_species_cameras_notes_and_file_names(area):
    area.language = "de"
    area.save()
    LocalName.objects.create(language="de", key=FOX[1], name="Rotfuchs")
    LocalName.objects.create(language="de", key="Buteo buteo", name="Mäusebussard")
    pond, gate = area.camera("Pond 7"), area.camera("Gate 1")
    fox = published(pond, "IMG_0071.JPG", FOX, when="2026-06-01T23:00")
    buzzard = published(
        gate, "IMG_0072.JPG", ("Common Buzzard", "Buteo buteo"), note="Ringed on the left leg"
    )
    deer = published(gate, "100%.MP4", ("Roe Deer", "Capreolus capreolus"))
    killdeer = published(pond, "b.MP4", ("Killdeer", "Charadrius vociferus"))

    expected = {
        ("FOXES", "vulpes", "rotfuchs", "fuchs", "fox by the pond", "fox at night", "img_0071"): [fox],
        ("mausebussard", "MÄUSEBUSSARD", "buzz", "ringed", "left leg gate", "0072"): [buzzard],
        ("deer", "%"): [deer],
        ("birds",): [killdeer, buzzard],
        ("pond 7",): [killdeer, fox],
        ("creek",): [killdeer, deer, buzzard, fox],
        ("fox gate", "fox by day", "ox", "gate 7", "?"): [],
    }
    for queries, ids in expected.items():
        assert {text: find(text).by_words for text in queries} == dict.fromkeys(queries, ids)


def test_a_description_ranks_clips_by_their_best_picture_after_those_that_match_by_words(area):
    camera = area.camera("Pond")
    best, second = (
        published(camera, "a", pictures=[YELLOW, GREEN]),
        published(camera, "b", pictures=[GREENISH]),
    )
    published(camera, "c", pictures=[YELLOW])
    noted = published(camera, "d", pictures=[GREEN], note="Very green")
    assert find("green") == finding.Found([noted], [best, second], Pictures.SEARCHED)
    assert find("something else").clip_ids == []
    assert {find(label).pictures for label in ("IMG_0001", "pond")} == {Pictures.NOT_NEEDED}


def test_a_species_in_a_description_puts_its_clips_ahead_of_their_look_alikes(area):
    fox = published(area.camera(""), "a", FOX, [GREEN])
    other = published(area.camera(""), "b", pictures=[GREEN])
    assert (find("green animal").clip_ids, find("green fox").clip_ids) == ([other, fox], [fox, other])


def test_only_vectors_of_what_is_published_now_count(area):
    camera = area.camera("")
    kept, pulled, held, recut, of_old_model = (published(camera, name, pictures=[GREEN]) for name in "abcde")
    Clip.objects.filter(pk=pulled).update(pulled_at=Clip.objects.first().arrived_at)
    Clip.objects.filter(pk=held).update(held_reason="It may be a person.")
    Clip.objects.filter(pk=recut).update(revision=1)
    Output.objects.filter(clip=recut).update(revision=1)
    SearchVectors.objects.filter(clip=of_old_model).update(model_name="older")

    found = find("green")
    assert (found.clip_ids, found.notice) == ([kept], "Some clips cannot be found by a description yet.")
    assert [clip.pk for clip in indexing.missing()] == [of_old_model, recut]


def test_a_job_makes_vectors_of_published_pictures_alone_once_no_footage_waits(driver, tmp_path):
    video = driver.process(scene(tmp_path / "a.mp4", 20, (ANIMAL, 0, 20), (PERSON, 0, 2)), "One")["clip"]
    still = driver.process(photo(tmp_path / "b.jpg", 0, APE), "Two")["clip"]
    driver.take(photo(tmp_path / "c.jpg", 0, ANIMAL, PERSON, seed=1), "Three")
    driver.drain(skip=["gate"])
    indexing.ask_for_missing()
    assert not Job.objects.filter(kind=Job.Kind.SEARCH_VECTORS)

    driver.drain()
    pulls.approve(Clip.objects.filter(pk=still))  # an ape is held, as it may be a person
    indexing.ask_for_missing()
    run_jobs()
    made = set(SearchVectors.objects.values_list("clip", "revision"))
    assert made == set(policy.publishable().values_list("pk", "revision")) == {(video, 1), (still, 1)}
    assert [find(word).clip_ids for word in ("green", "yellow", "crimson")] == [[video], [still], []]
    pulls.pull(Clip.objects.filter(pk=video))
    assert find("green").clip_ids == []


def test_a_clip_whose_file_is_lost_holds_up_no_other_and_a_long_job_takes_turns(clip, settings):
    lost = published(clip.camera, "lost")
    SearchVectors.objects.all().delete()
    assert not store.exists("lost")
    settings.SLICE_S = 0
    indexing.ask_for_missing()
    run_jobs()
    assert [(row.pk, bytes(row.vectors)) for row in SearchVectors.objects.all()] == [(lost, b"")]
    run_jobs()
    assert find("green").clip_ids == [clip.pk]


def test_the_text_model_is_loaded_once_for_many_questions_and_unloaded_when_idle(area, settings, monkeypatch):
    @contextmanager
    def reading(spec):
        happened.append("loaded")
        yield lambda text: np.array([len(text)])
        happened.append("unloaded")

    happened, spec, settings.IDLE_S = [], choice.chosen(Kind.WITNESS), 0.01
    monkeypatch.setattr(texts, "reading", reading)
    texts.answer_until_idle()
    assert [texts.from_housekeeping(spec, text, 0) for text in ("fox", "fox", "deer")] == [None] * 3
    assert happened == []
    texts.answer_until_idle()
    assert happened == ["loaded", "unloaded"]
    assert [texts.from_housekeeping(spec, text, 0).tolist() for text in ("fox", "deer")] == [[3], [4]]


def test_the_page_gives_the_words_matches_and_says_so_when_no_model_answers(area, viewer, monkeypatch):
    def broken(spec, folder):
        raise ModelUnavailable

    fox = published(area.camera(""), "a", FOX)
    monkeypatch.setattr(texts.from_housekeeping, "__defaults__", (0,))
    page = viewer.get(reverse("library"), {"q": "fox"})
    assert [clip.pk for clip in page.context["rows"]] == [fox]
    assert "has not answered yet" in page.text

    monkeypatch.setattr(fakes.Witness, "reading_texts", broken)
    with pytest.raises(ModelUnavailable):
        texts.answer_until_idle()
    assert "Fake witness could not be loaded" in viewer.get(reverse("library"), {"q": "fox"}).text


def test_viewers_and_tokens_find_only_what_they_may_see_and_nothing_by_a_note(
    area, operator, viewer, answered
):
    hill = Area.objects.create(name="Hill")
    noted = published(area.camera(""), "a", FOX, note="den")
    held = published(area.camera(""), "b", FOX, [GREEN], held_reason="It may be a person.")
    far = published(hill.camera(""), "c", FOX, [GREEN])
    everywhere, here = Caller(operator.user), Caller(operator.user, areas=[area])

    def found_by(text):
        pages = [shown(client, q=text) for client in (operator, viewer)]
        return pages + [[row["id"] for row in token.items("search", q=text)] for token in (everywhere, here)]

    assert found_by("fox") == [[far, held, noted], [far, noted], [far, noted], [noted]]
    assert found_by("den") == [[noted], [], [], []]
    assert found_by("green") == [[far], [far], [far], []]
    assert [here.get("search", q=text).status_code for text in ("", " ", "a\0", "a" * 201)] == [422] * 4


def test_a_search_is_paged_and_all_pages_means_the_matches_by_words(area, operator, answered, monkeypatch):
    camera = area.camera("")
    first, second, third = (published(camera, f"green-{number}") for number in range(3))
    alike = published(camera, "d", pictures=[GREEN])
    published(camera, "e", pictures=[YELLOW])
    monkeypatch.setattr(library, "PAGE", 2)
    assert [shown(operator, q="green", skip=skip) for skip in (0, 2)] == [[third, second], [first, alike]]
    page = Caller(operator.user).get("search", q="green", limit=2, cursor=2).json()
    assert [(row["id"], row["match"]) for row in page["items"]] == [(first, "words"), (alike, "description")]
    assert (page["next"], page["pictures"]) == (None, "searched")

    act(operator, "act_on_clips", do="star", matching="?q=green", newest=10**6)
    assert shown(operator, state="starred", q="green") + shown(
        operator, state="starred", q="green", skip=2
    ) == [*(third, second, first)]


@pytest.mark.parametrize("place", [(34.1, -118.6), (57.5, -4.2), (-36.8, 174.7)])
def test_day_is_from_sunrise_to_sunset(area, place):
    area.latitude, area.longitude = place
    area.save()
    margin, by_day = timedelta(minutes=4), set()
    for day in (date(2011, 3, 20), date(2026, 6, 21), date(2031, 12, 21)):
        rise, down = (event(Observer(*place), day, area.zone) for event in (sun.sunrise, sun.sunset))
        by_day |= {clip_at(area.camera(""), at.isoformat()) for at in (rise + margin, down - margin)}
        for at in (rise - margin, down + margin):
            clip_at(area.camera(""), at.isoformat())
    assert set(Clip.objects.filter(daylight.recorded_by("day"))) == by_day
    assert set(Clip.objects.exclude(daylight.recorded_by("night"))) == by_day


def test_the_library_and_the_api_filter_by_the_clock_where_there_are_no_coordinates(area, operator):
    hours = {
        hour: published(area.camera(""), "a", when=f"2026-01-05T{hour:02}:00") for hour in (5, 7, 17, 19)
    }
    assert shown(operator, light="day") == [hours[17], hours[7]]
    assert [row["id"] for row in Caller(operator.user).items("clips", light="night")] == [hours[19], hours[5]]


def test_the_command_does_the_services_part_when_they_are_not_running(clip):
    noted = published(clip.camera, "a", note="Green eyes")
    published(clip.camera, "b", note="Green too", held_reason="It may be a person.")
    assert command("green") == [(noted, "words"), (clip.pk, "description")]
    assert command("--limit=5", "fox") == [(clip.pk, "words")]
    with pytest.raises(CommandError, match="Give some words"):
        command(" ")
