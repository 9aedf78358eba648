import csv
import re
from datetime import UTC, date, datetime, timedelta
from html import unescape

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from clips.models import Area, CameraPeriod, CardImport, Clip, Decision
from species.models import CutSighting, Sighting
from species.reports.report import Report
from species.reports.scope import Scope
from species.sightings import review
from tests.support.console import act, body, catch_up
from tests.support.footage import ANIMAL, APE, PERSON, scene
from tests.support.records import clip_at, sighted, written

ROBIN = "European Robin", "Erithacus rubecula"


@pytest.fixture
def camera(area):
    return area.camera("Gate")


@pytest.fixture
def rows(tmp_path):
    return lambda *options: written("report", tmp_path / "report.csv", "--format=CSV", *options)


def test_a_real_survey_gives_camtrapr_s_visits_and_its_camera_days(shared, operator, rows):
    def table(name):
        return csv.DictReader((shared / "survey" / name).read_text().splitlines())

    area = Area.objects.create(name="Sabah", time_zone="Asia/Kuala_Lumpur")
    for row in table("records.csv"):
        sighted(area.camera(row["camera"]), row["local_time"], (row["name"], row["scientific_name"]), 0)
    for row in table("deployments.csv"):
        camera_id, broken = area.camera(row["camera"]).pk, row["not_working_from"]
        act(operator, "save_period", camera_id, kind="out", start_day=row["out"], end_day=row["collected"])
        if broken:
            days = {"start_day": broken, "end_day": row["not_working_to"]}
            act(operator, "save_period", camera_id, kind="not_working", **days)

    found = rows("--gap=60m", "--area=sabah")
    assert {(item["camera"][-1], item["name"]): int(item["visits"]) for item in found} == {
        ("A", "Leopard Cat"): 4,
        ("A", "Malay Civet"): 2,
        ("B", "Leopard Cat"): 8,
        ("B", "Malay Civet"): 2,
        ("B", "Pig-tailed Macaque"): 2,
        ("C", "Leopard Cat"): 6,
        ("C", "Malay Civet"): 1,
        ("C", "Moonrat"): 6,
        ("C", "Mouse-deer"): 8,
    }
    days = {item["camera"][-1]: (float(item["camera_days"]), float(item["inferred_days"])) for item in found}
    assert (days, found[0]["visits_per_100_days"]) == ({"A": (42, 0), "B": (43, 0), "C": (38, 0)}, "9.52")


@pytest.mark.parametrize(
    ("times", "visits"),
    [
        (["2026-05-31 23:50", "2026-06-01 00:10"], 1),
        (["2026-03-08 01:50", "2026-03-08 03:10"], 1),  # the clocks went forward in between
        (["2026-11-01 01:50-05:00", "2026-11-01 01:10-06:00"], 1),
        (["2026-11-01 01:10-05:00", "2026-11-01 01:20-06:00"], 2),
        (["2026-06-01 10:00", "2026-06-01 10:25", "2026-06-01 10:50"], 1),
        (["2026-06-01 10:00", "2026-06-01 10:30:09"], 1),
        (["2026-06-01 10:00", "2026-06-01 10:30:10"], 2),
    ],
)
def test_a_visit_ends_after_the_gap_since_its_last_record(camera, rows, times, visits):
    for when in times:
        sighted(camera, when)
    assert [row["visits"] for row in rows()] == [str(visits)]


def test_a_visit_belongs_to_the_dates_in_which_it_began(camera, rows):
    sighted(camera, "2026-05-31 21:00", seconds=10_200)
    sighted(camera, "2026-06-01 00:10")
    assert (len(rows("--until=2026-05-31")), rows("--since=2026-06-01")) == (1, [])


def test_what_is_counted_apart_and_what_is_left_out(area, camera, rows, capsys):
    sighted(camera, "2026-06-01 10:00", ("Fox", ""), is_repeat=True)
    sighted(camera, "2026-06-01 10:00:03", count=2)
    fox = sighted(camera, "2026-06-02 10:00")
    fox.decision = Decision.objects.create(clip=fox.clip, action="name", source_start_s=0, source_end_s=1)
    fox.save()
    sighted(camera, "2026-06-02 10:00", clip=fox.clip, kind="heard")
    sighted(camera, "2026-06-03 10:00", ("Animal", ""))
    sighted(camera, "", ROBIN, clip=clip_at(camera, "2010-01-01 00:00", time_doubtful=True))
    sighted(camera, "", ROBIN, clip=clip_at(camera, "2026-06-04 00:00", pulled_at=datetime.now(UTC)))
    sighted(camera, "2026-06-05 10:00", ROBIN, withdrawn_at=datetime.now(UTC))

    (row,) = rows("--since=2026-06-01")
    counts = [row[name] for name in ("visits", "most_at_once", "named_by_machine", "heard_visits")]
    assert (counts, row["first"], row["last"]) == (
        ["2", "2", "1", "1"],
        "2026-06-01T10:00:00-05:00",
        "2026-06-02T10:00:00-05:00",
    )
    warnings = capsys.readouterr().err
    assert "doubtful time: European Robin at Creek: Gate" in warnings
    assert "held or taken down, and so left out: 1" in warnings
    assert [(row["visits"], row["heard_visits"]) for row in rows("--confirmed")] == [("1", "0")]
    for options, cause in [("--gap=30", "needs a unit"), ("--since=0001-01-01", "year must be")]:
        with pytest.raises(CommandError, match=cause):
            rows(options)


def days_of(camera, since=None, until=None):
    effort = Report(Scope(since=since, until=until)).efforts.get(camera)
    return (round(effort.days, 3), round(effort.inferred_days, 3)) if effort else (0, 0)


def test_effort_is_inferred_from_footage_and_cards_until_a_period_is_given(camera, operator):
    for when in ("2026-03-02 08:00", "2026-03-20 08:00", "2026-07-01 08:00"):
        clip_at(camera, when)
    assert days_of(camera) == (20, 20)
    CardImport.objects.create(camera=camera, started_at=datetime(2026, 3, 31, 18, tzinfo=UTC))
    assert days_of(camera) == (31, 31)
    weeks = [date(2026, 2, 23) + timedelta(weeks=number) for number in range(20)]
    assert sum(days_of(camera, week, week + timedelta(6))[0] for week in weeks) == pytest.approx(31)

    act(operator, "save_period", camera.pk, kind="out", start_day="2026-03-01", end_day="2026-04-10")
    assert days_of(camera) == (41, 1)
    act(operator, "save_period", camera.pk, kind="not_working", start_day="2026-04-05")
    assert days_of(camera) == (35, 0)


def test_a_rate_counts_only_the_visits_whose_days_are_counted(camera, operator, rows, capsys):
    act(operator, "save_period", camera.pk, kind="out", start_day="2026-06-01", end_day="2026-06-30")
    act(operator, "save_period", camera.pk, kind="not_working", start_day="2026-06-03", end_day="2026-06-30")
    for when in ("2026-06-01 00:00", "2026-06-10 10:00", "2026-06-15 10:00"):
        sighted(camera, when)
    (row,) = rows()
    assert [row[name] for name in ("visits", "camera_days", "visits_per_100_days")] == ["3", "2.5", "40.0"]
    assert "not in the rates: 2" in capsys.readouterr().err


def test_a_live_camera_s_effort_is_when_it_was_connected(camera):
    start = datetime(2026, 6, 1, tzinfo=UTC)
    for minute in (*range(0, 361, 4), *range(720, 1081, 4)):
        CameraPeriod.note_connected(camera.pk, start + timedelta(minutes=minute))
    assert (camera.periods.count(), days_of(camera)) == (2, (0.5, 0))


def test_an_animal_that_was_cut_for_a_person_counts_and_has_no_picture(driver, tmp_path, rows):
    for day, animal in ((1, ANIMAL), (2, APE)):
        driver.process(scene(tmp_path / f"2026060{day}_100000.mp4", 4, (animal, 0, 4), (PERSON, 0, 4)))
    assert ([(row["name"], row["visits"]) for row in rows()], Sighting.objects.count()) == (
        [("Fox", "1")],
        0,
    )
    call_command("report", "--format=html", "--output", tmp_path / "report.html")
    assert "<img" not in (tmp_path / "report.html").read_text()


def test_a_sighting_that_an_operator_calls_a_person_is_no_visit(driver, tmp_path, rows):
    driver.process(scene(tmp_path / "20260601_100000.mp4", 4, (ANIMAL, 0, 4)))
    call_command("report", "--format=html", "--output", tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count('src="data:image/jpeg') == 1
    review.give("person", Sighting.objects.get(), None)
    catch_up(driver)
    assert (rows(), CutSighting.objects.count(), Clip.objects.get().status) == ([], 0, "discarded")


def test_every_count_on_the_page_leads_to_as_many_visits(area, camera, operator):
    Area.objects.update(latitude=30, longitude=-97)
    for day, hour in ((1, 0), (1, 6), (2, 6), (9, 13)):
        sighted(camera, f"2026-06-0{day} {hour:02}:15")
    sighted(area.camera("Pond"), "2026-06-02 06:20", ROBIN, kind="heard")
    sighted(camera, "2026-05-02 06:20", ROBIN)
    page = operator.get(reverse("report"))
    assert page.context["report"].totals == {
        "species": 2,
        "seen": 4,
        "heard": 1,
        "days": 10,
        "inferred_days": 10,
    }
    number = r"(?:<b>|<small>\d+</small>|<small>)?(\d+)(?:</a>|</b>visit|</small><span)"
    links = re.findall(rf'href="({reverse("visits")}[^"]*)"[^>]*>{number}', page.text)
    assert len(links) > 15
    for url, count in links:
        assert operator.get(unescape(url)).context["shown"].paginator.count == int(count), url
    download = operator.get(reverse("report"), {"since": "2026-06-01", "download": "csv"})
    assert body(download).decode().count("\n") == 3
    assert (
        "after the last"
        in operator.get(reverse("report"), {"since": "2026-06-02", "until": "2026-06-01"}).text
    )


def test_the_totals_and_the_species_pages(area, camera, operator):
    fox = sighted(camera, "2026-06-01 10:00").species
    sighted(area.camera("Pond"), "2026-07-01 10:00")
    for group in ("Animal", "Deer"):
        sighted(camera, "2026-06-02 10:00", (group, ""))
    totals = operator.get(reverse("status")).context["totals"]
    assert [(species.name, species.is_group) for species in totals.species] == [
        ("Red Fox", False),
        ("Deer", True),
    ]
    filters = [
        {},
        {"camera": camera.pk},
        {"since": "2026-06-02"},
        {"camera": camera.pk, "since": "2026-06-02"},
    ]
    assert [operator.get(reverse("species", args=[fox.pk]), asked).context["seen"] for asked in filters] == [
        2,
        1,
        1,
        0,
    ]
