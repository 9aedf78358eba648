"""What a new user does without thinking twice."""

import re

import pytest
from django.core.exceptions import ValidationError
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from clips.corrections import masks
from clips.editing.boxes import Box
from clips.media.recording_time import TimeSource
from clips.models import Area, Arrival, Clip, Mask, Pause
from species.models import Sighting, Species
from species.sightings import review
from species.taxonomy import lists
from streaming.models import CompilationJob
from tests.support.console import act, catch_up, hidden_fields, refused, signed_in
from tests.support.footage import ANIMAL, scene
from wildlife_site.console import navigation, panels, settings_file


@pytest.fixture
def clip(driver, tmp_path):
    driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    return Clip.objects.get()


def test_a_film_that_is_ordered_twice_is_made_once(clip, operator):
    act(operator, "order_compilation", duration="1m", source="all", best="on")
    assert "already" in refused(operator, "order_compilation", duration="1m", source="all", best="on")
    assert CompilationJob.objects.count() == 1


def test_what_cannot_be_deleted_says_why(clip, operator, admin_client):
    act(operator, "write_note", clip.pk, note="Nice")
    empty = Area.objects.create(name="Empty")
    Arrival.objects.create(area=empty, source="a.txt", outcome="refused")
    pages = [("auth_user", operator.user, "untick Active"), ("clips_area", clip.area, "Move its clips")]
    for model, row, reason in pages:
        assert (
            reason in admin_client.post(reverse(f"admin:{model}_delete", args=[row.pk]), {"post": "yes"}).text
        )
    admin_client.post(reverse("admin:clips_area_delete", args=[empty.pk]), {"post": "yes"})
    assert list(Area.objects.all()) == [clip.area]


def test_only_typos_in_a_row_lock_a_name_out(operator, viewer):
    def sign_in(name, password="a long password"):
        return Client().post(reverse("admin:login"), {"username": name, "password": password}).status_code

    assert [(sign_in("olive", "typo"), sign_in("olive")) for _ in range(6)] == [(200, 302)] * 6
    for _ in range(5):
        sign_in("olive", "a guess")
        assert sign_in("vera") == 302
    assert sign_in("olive") == 429


def test_error_pages_have_the_console_s_style(viewer):
    assert all(
        "console/console.css" in viewer.get(url).text for url in ("/admin/library/9/", reverse("system"))
    )


def test_a_preview_of_an_import_writes_nothing_and_says_how_a_list_changes(
    area, django_assert_max_num_queries
):
    Area.objects.update(species_list="Europe\nCoyote")
    with django_assert_max_num_queries(100) as queries:
        (change,) = settings_file.load("areas:\n  Creek:\n    species_list: |\n      Europe\n      Bobcat\n")
    assert (change.before, change.after) == ("Removes: Coyote", "Adds: Bobcat")
    assert not [one for one in queries if one["sql"].startswith(("UPDATE", "INSERT", "DELETE"))]


def test_a_rejection_can_be_undone_and_the_name_confirmed_at_once(clip, driver, operator):
    sighting = Sighting.objects.get()
    rejected = act(operator, "judge_sightings", do="reject", sighting=sighting.pk)
    catch_up(driver)
    act(operator, "undo_decisions", decision=rejected["decisions"])
    act(operator, "judge_sightings", do="confirm", sighting=sighting.pk)
    catch_up(driver)
    assert (Sighting.objects.get().is_confirmed, Clip.objects.get().status) == (True, "ready")


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("Isle of Man Wallaby", "Red-necked Wallaby"),
        ("Calf of Man Mouse, Apodemus insularis", "Calf of Man Mouse"),
        ("Bewick's Swan (juvenile)", "Tundra Swan"),
        ("red fox (adult female)", "Red Fox"),
        ("a man with a dog", None),
        ("Old woman (neighbour), Homo sapiens", None),
        ("Human.", None),
        ("Walker (Homo sapiens)", None),
        ("Old man with a dog, Canis familiaris", None),
        ("Neighbour, Homo sapiens", None),
        ("Children (Two girls)", None),
        ("Hikers - Walking group", None),
        ("Legs of man", None),
        ("two men", None),
        ("Girl (Red coat)", None),
        ("Neighbour's Binturong, Arctictis binturong", "Neighbour's Binturong"),
        ("Children's Python, Antaresia childreni", "Children's Python"),
    ],
)
def test_names_as_they_are_typed(area, typed, name):
    assert (None if review.names_a_person(typed) else review.taxon_named(typed, area).name) == name


def test_no_known_species_is_taken_for_a_person_and_no_listed_human_for_a_species(area):
    assert [
        name
        for name in lists._index()
        if review.names_a_person(name) and lists.known(name)[0].name.lower() == name
    ] == []
    area.species_list = "Researcher, Homo sapiens"
    with pytest.raises(ValidationError, match="type “person”"):
        review.taxon_named("Researcher", area)


def test_an_areas_list_gives_no_human_to_the_species_model_and_an_orangutan_is_an_ape(area):
    area.species_list = "Human, Homo sapiens\nBornean Orangutan, Pongo pygmaeus"
    assert [(one.name, one.parent) for one in lists.checklist_for(area).species] == [
        ("Bornean Orangutan", "Ape")
    ]


@pytest.mark.parametrize(
    "text", ["Species\tCount\nRed Fox\t3\nTotal\t3", "Total,Species,Notes\n3,Red Fox,Shy\n3,TOTAL,"]
)
def test_a_pasted_list_may_end_in_a_total(text):
    assert [one.name for one in lists.parse(text)] == ["Red Fox"]


def test_the_library_shows_what_a_new_blur_is_waiting_for_and_offers_only_names_in_use(clip, operator):
    Species.objects.for_names("Dodo", "")
    masks.redraw(clip.camera, [], [(Mask.Kind.BLUR, Box(0.5, 0.5, 0.6, 0.6))])
    page = operator.get(reverse("library")).text
    assert ("Being made again" in page, "Dodo" in page, ">Fox</option>" in page) == (True, False, True)


def test_an_area_s_name_and_inbox_are_checked(operator, tmp_path):
    def add(**fields):
        return operator.post(reverse("admin:clips_area_add"), {"time_zone": "UTC", **fields})

    assert add(name="Bäckens Ravine").status_code == 302
    assert "Another area has this name" in add(name="BÄCKENS RAVINE").text
    assert "There is no folder" in add(name="Wood", inbox=str(tmp_path / "missing")).text


def test_home_says_what_is_worth_a_look(clip, operator):
    Clip.objects.update(held_reason="It may be a person.", time_doubtful=False)
    found = dict(operator.get(reverse("home")).context["to_look_at"])
    assert list(found) == [
        "Names to confirm: 1",
        "Held clips: 1",
        "Areas with no latitude and longitude: 1",
    ]


def test_home_has_its_trouble_first_and_its_other_warnings_after_the_animals(clip, operator):
    Pause.objects.create(stage="gate")
    page = operator.get(reverse("home")).text
    order = ["need your attention", "is not running", "What visited lately", "Paused: Looking for animals"]
    assert sorted(order, key=page.index) == order


def test_the_welcome_leads_from_each_step_to_the_next(area, operator):
    def next_step():
        return operator.get(reverse("home")).context["next_step"].title

    Area.objects.update(name=Area.objects.FIRST_NAME, latitude=None, longitude=None)
    url, steps = reverse("admin:clips_area_change", args=[area.pk]), [next_step()]
    for place in ({}, {"latitude": 51.5, "longitude": -1.2}):
        fields = hidden_fields(operator.get(url)) | {"name": "Wood", "time_zone": "UTC", "_save": ""}
        assert operator.post(url, fields | place).url == reverse("home")
        steps.append(next_step())
    assert steps == ["Name your area", "Set its place", "Add footage"]


def test_an_import_is_checked_outside_its_transaction_and_undoes_no_other_save(area, monkeypatch):
    text, check = "areas: {Creek: {latitude: 50, longitude: 1}}", settings_file._check
    agreed = settings_file.digest(settings_file.load(text))

    def while_someone_saves(*arguments):
        check(*arguments)
        Area.objects.update(inbox_paused=True)

    monkeypatch.setattr(settings_file, "_check", while_someone_saves)
    with pytest.raises(ValidationError, match="just saved"):
        settings_file.load(text, agreed=agreed)
    assert Area.objects.values_list("inbox_paused", "latitude").get() == (True, area.latitude)


def test_a_reset_does_not_count_a_clip_that_it_would_keep(clip, admin_client):
    def warning():
        return re.search("made from (.*?) of", admin_client.get(reverse("fresh_start")).text)[1]

    assert warning() == "1 clip: 4 s"
    Clip.objects.update(original_deleted_at=timezone.now())
    assert warning() == "0 clips: 0 s"


def test_no_page_says_1_days_or_1_clips(clip, operator):
    Clip.objects.update(time_doubtful=False)
    pages = [url for links in navigation.SECTIONS.values() for _, _, url, may in links if may(operator.user)]
    urls = [*map(reverse, pages), reverse("clip", args=[clip.pk]), reverse("camera", args=[clip.camera_id])]
    text = " ".join(re.sub("<[^>]*>", " ", operator.get(url, follow=True).text) for url in urls)
    assert re.findall(r"(?<![\d.,:-])1\s+(?:[\w-]*day|clip|visit|file|video|photo|sighting)s\b", text) == []


@pytest.mark.parametrize("typed", ["Isle of Man Cat", "Isle of Man Robin"])
def test_an_unknown_name_with_man_in_it_cuts_nobody(clip, operator, typed):
    refused(operator, "judge_sightings", do="rename", name=typed, sighting=Sighting.objects.get().pk)
    assert not clip.decisions.exists()


@pytest.mark.parametrize(
    ("latitude", "longitude"),
    [
        ("51.752", "-1.2577"),
        ("51.752, -1.2577", ""),
        ("51.752,-1.2577", "7"),
        ("51,752", "\N{MINUS SIGN}1,2577"),
        ("51,752, -1,2577", ""),
        ("51.752° N", "1.2577° w"),
        ("51°45'07.2\"N 1°15'27.7\"W", ""),
        ("(51.752, -1.2577)", ""),
    ],
)
def test_coordinates_as_maps_give_them(area, operator, latitude, longitude):
    camera, place = area.camera("Pond"), {"latitude": latitude, "longitude": longitude}
    operator.post(reverse("admin:clips_area_add"), {"name": "Wood", "time_zone": "UTC", **place})
    act(operator, "save_camera", camera.pk, name="Pond", **place)
    for rows in (Area.objects.filter(name="Wood"), area.cameras.all()):
        assert rows.values_list("latitude", "longitude").get() == pytest.approx((51.752, -1.2577), abs=1e-4)


@pytest.mark.parametrize(
    ("latitude", "longitude", "cause"),
    [
        ("1.2 W", "51.7 N", "N or S"),
        ("51.7", "-1.2 W", "not both"),
        ("SP 513 062", "", "degrees"),
        ("51°75'", "1", "degrees"),
        ("91", "1", "90"),
    ],
)
def test_unclear_coordinates_are_refused(area, operator, latitude, longitude, cause):
    camera = area.camera("Pond")
    assert cause in refused(
        operator, "save_camera", camera.pk, name="Pond", latitude=latitude, longitude=longitude
    )


def test_a_place_beside_greenwich_is_shown_as_it_can_be_saved(area, operator):
    Area.objects.update(latitude=51.48, longitude=-0.00005)
    assert 'value="-0.00005"' in operator.get(reverse("admin:clips_area_change", args=[area.pk])).text


def test_a_viewer_is_not_shown_why_a_stage_failed(clip, operator):
    Clip.objects.update(reason="ffmpeg failed on /srv/media")
    viewer = signed_in("vic", "Viewers")
    for client, is_shown in ((operator, True), (viewer, False)):
        pages = [client.get(url).text for url in (reverse("library"), reverse("clip", args=[clip.pk]))]
        (live,) = panels.clip_states([clip.pk], client.user).values()
        assert ["/srv/media" in text for text in (*pages, live)] == [is_shown] * 3


def test_only_a_clip_whose_time_can_be_corrected_offers_that(clip, operator):
    def is_offered(**fields):
        Clip.objects.update(**fields)
        return "Correct it" in operator.get(reverse("clip", args=[clip.pk])).text

    assert is_offered(duration_s=4)
    assert not is_offered(duration_s=None)
    assert not is_offered(duration_s=4, time_source=TimeSource.LIVE)


def test_a_camera_that_has_discarded_nothing_says_so(area, operator):
    page = operator.get(reverse("review_motion"), {"camera": area.camera("Pond").pk})
    assert "Pond has discarded nothing" in page.text


def test_signing_out_leads_to_signing_in(operator):
    assert "Sign out" in operator.get(reverse("home")).text
    page = operator.post(reverse("admin:logout"), follow=True).text
    assert ("Sign in" in page, "Log in" in page) == (True, False)
