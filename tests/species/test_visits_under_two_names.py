"""One animal is one visit, however its records are named, and stays where it was recorded."""

import csv

import pytest
from django.core.management import call_command

from clips.models import Clip, Decision
from species.models import Sighting
from species.reports.report import Report
from species.reports.scope import Scope
from tests.support.console import act, refused
from tests.support.footage import ANIMAL, scene
from tests.support.photos import photo
from tests.support.records import sighted, written

DEER, ROE, FALLOW = ("Deer", ""), ("Roe Deer", "Capreolus capreolus"), ("Fallow Deer", "Dama dama")


def visits(**options):
    report = Report(Scope(**options))
    return [(report.name_of(visit), visit.is_confirmed) for visit in report.visits]


def confirm(sighting):
    sighting.decision = Decision.objects.create(
        clip=sighting.clip, action="name", source_start_s=0, source_end_s=1
    )
    sighting.save()


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ({0: DEER, 20: ROE}, ["Roe Deer"]),
        ({0: ROE, 20: DEER, 40: ROE}, ["Roe Deer"]),
        ({0: DEER, 40: ROE}, ["Deer", "Roe Deer"]),
        ({0: DEER, 5: ROE, 10: FALLOW, 15: DEER}, ["Roe Deer", "Fallow Deer"]),
        ({0: ("Fox", ""), 5: ROE}, ["Fox", "Roe Deer"]),
    ],
)
def test_a_group_and_its_species_within_the_gap_are_one_visit(area, records, expected):
    for minute, names in records.items():
        sighted(area.camera(), f"2026-06-01 10:{minute:02}", names)
    assert [name for name, _ in visits()] == expected


def test_two_animals_that_are_in_view_together_are_two_visits(area):
    roe = sighted(area.camera(), "2026-06-01 10:00", ROE)
    sighted(area.camera(), "", DEER, clip=roe.clip)
    assert len(visits()) == 2


def test_only_what_was_confirmed_is_reported_as_confirmed(area):
    confirm(sighted(area.camera(), "2026-06-01 10:00:00", DEER, is_repeat=True))
    video = sighted(area.camera(), "2026-06-01 10:00:03", ROE)
    assert (visits(), visits(confirmed=True)) == ([("Roe Deer", False)], [("Deer", True)])
    confirm(video)
    assert visits() == visits(confirmed=True) == [("Roe Deer", True)]


def test_keeping_and_naming_a_brief_animal_gives_it_one_name(driver, operator, tmp_path):
    def shown():
        driver.drain()
        return [sighting.name for sighting in Sighting.objects.current()], driver.report(clip)["kept"]

    driver.tune(keep_after_s=0.5)
    clip = driver.process(scene(tmp_path / "20260601_120000.mp4", 5, (ANIMAL, 0, 1.3)))["clip"]
    assert shown() == ([], [])
    act(operator, "edit_span", clip, do="name", name="Coyote", start=0, end=4)
    assert (shown(), visits()) == ((["Coyote"], [[0, 4]]), [("Coyote", True)])
    act(operator, "judge_sightings", do="rename", name="Bobcat", sighting=Sighting.objects.current().get().pk)
    assert shown() == (["Bobcat"], [[0, 4]])


@pytest.mark.parametrize("with_the_fox", [(1, 2), (2,)])
@pytest.mark.parametrize("person", ["in photo 2", "is the fox"])
def test_a_confirmed_animal_still_counts_beside_a_person(driver, operator, tmp_path, with_the_fox, person):
    for number in (1, 2):
        driver.take(
            photo(tmp_path / f"{number}.jpg", number, *[ANIMAL] * (number in with_the_fox), seed=number)
        )
    driver.drain()
    fox = Sighting.objects.get().pk
    act(operator, "judge_sightings", do="confirm", sighting=fox)
    if person == "is the fox":
        act(operator, "judge_sightings", do="person", sighting=fox)
    else:
        act(operator, "edit_photo", Clip.objects.get().pk, do="person", number=2, of=2)
    driver.drain()
    assert visits() == [("Fox", True)] * (person == "in photo 2")
    assert [visitor.best for visitor in Report(Scope()).visitors] == [None] * (person == "in photo 2")


def test_a_camera_that_is_moved_leaves_its_records_where_they_were_made(area, operator, tmp_path):
    def save(latitude, do=act, **answer):
        return do(operator, "save_camera", camera.pk, name="Gate", latitude=latitude, longitude=-1, **answer)

    def latitudes(kind, column):
        path, options = tmp_path / kind, [f"--format={kind}", "--blur=exact", "--recorder=Olive"]
        if kind == "camtrap-dp":
            call_command("export", "--output", path, "--overwrite", *options)
            return [
                row[column] for row in csv.DictReader((path / "deployments.csv").read_text().splitlines())
            ]
        return [row[column] for row in written("export", path, *options)]

    camera = area.camera("Gate")
    sighted(camera, "2026-06-01 10:00"), sighted(camera, "2026-06-20 10:00")
    save(50)
    assert "has been moved, or" in save(51, refused)
    save(51, why="wrong")
    save(52, why="moved", moved_on="2026-06-10")
    for kind, column in {
        "csv": "latitude",
        "darwin-core": "decimalLatitude",
        "camtrap-dp": "latitude",
    }.items():
        assert latitudes(kind, column) == ["51.0", "52.0"]
    act(operator, "take_back_move", camera.pk)
    assert latitudes("csv", "latitude") == ["51.0", "51.0"]
