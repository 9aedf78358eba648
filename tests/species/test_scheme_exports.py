import csv

import pytest
from django.core.management import CommandError, call_command

from clips.models import Area, Camera
from species.exports.grid_references import square_at
from tests.support.console import act
from tests.support.records import clip_at, sighted, written


@pytest.mark.parametrize(
    ("place", "side_m", "reference"),
    [
        ((56.79685, -5.00351), 100, "NN166712"),  # Ben Nevis
        ((53.0685, -4.0762), 1000, "SH6054"),  # Snowdon
        ((60.155, -1.145), 10_000, "HU44"),  # Lerwick
        ((51.129, 1.321), 100_000, "TR"),  # Dover
        ((51.9994, -9.7427), 1000, "V8084"),  # Carrauntoohil
        ((54.1803, -5.9209), 1000, "J3527"),  # Slieve Donard
        ((55.31, -5.79), 100_000, "NR"),  # the Mull of Kintyre
        ((50.95, 1.85), 1000, None),  # Calais
    ],
)
def test_grid_references(place, side_m, reference):
    square = square_at(place, side_m)
    assert (square and square.reference) == reference


def test_darwin_core_has_a_row_for_each_visit_and_blurs_the_place(area, tmp_path):
    def export(*options):
        return written("export", tmp_path / "dwc.csv", "--format=darwin-core", *options)

    for when in ("2026-06-01 10:00", "2026-06-01 10:10"):
        sighted(area.camera("Summit"), when, count=2, model_name="A model")
    sighted(area.camera("Abroad"), "2026-06-02 10:00", ("Deer", ""), kind="heard")
    for options, cause in [((), "recorder's name"), (("--recorder=Ann",), "Give some to Creek")]:
        with pytest.raises(CommandError, match=cause):
            export(*options)
    Area.objects.update(latitude=30.12345, longitude=-97.12345)
    Camera.objects.filter(name="Summit").update(latitude=56.79685, longitude=-5.00351)

    fox, deer = export("--recorder==Ann")
    assert (
        fox.items()
        >= {
            "eventDate": "2026-06-01",
            "eventTime": "10:00:00-05:00",
            "scientificName": "Vulpes vulpes",
            "individualCount": "2",
            "recordedBy": "'=Ann",
            "identifiedBy": "A model",
            "gridReference": "NN1671",
            "coordinateUncertaintyInMeters": "710",
        }.items()
    )
    assert (deer["scientificName"], deer["decimalLatitude"], deer["gridReference"]) == (
        "Cervidae",
        "30.12",
        "",
    )
    Camera.objects.filter(name="Summit").update(latitude=56.798)
    assert export("--recorder==Ann")[0] == fox


def test_camtrap_dp_has_true_deployments_and_an_event_for_each_visit(area, operator, tmp_path):
    Area.objects.update(latitude=30, longitude=-97)
    feeder, idle = area.camera("Feeder"), area.camera("Idle")
    act(operator, "save_camera", feeder.pk, name="Feeder", latitude=31.23456, longitude=-98)
    for camera in (feeder, idle):
        act(operator, "save_period", camera.pk, kind="out", start_day="2025-12-01", end_day="2025-12-31")
    act(operator, "save_period", feeder.pk, kind="not_working", start_day="2025-12-10", end_day="2025-12-20")
    for when in ("2025-12-01 09:00", "2025-12-01 09:10", "2025-12-25 09:00"):
        sighted(feeder, when)
    sighted(feeder, "", clip=clip_at(feeder, "2010-01-01 00:00", time_doubtful=True))
    call_command("export", "--format=camtrap-dp", "--output", tmp_path / "package")

    def table(name, *columns):
        rows = csv.DictReader((tmp_path / f"package/{name}.csv").read_text().splitlines())
        return [tuple(row[column][:16] for column in columns) for row in rows]

    columns = "deploymentID", "deploymentStart", "deploymentEnd", "latitude", "timestampIssues"
    own = f"camera-{feeder.pk}"
    assert table("deployments", *columns) == [
        (f"{own}-1", "2025-12-01T09:00", "2025-12-10T12:00", "31.23", "false"),
        (f"{own}-2", "2025-12-20T12:00", "2025-12-31T12:00", "31.23", "false"),
        (f"camera-{idle.pk}-1", "2025-12-01T12:00", "2025-12-31T12:00", "30.0", "false"),
        (f"{own}-other"[:16], "2010-01-01T00:00", "2010-01-01T00:00", "31.23", "true"),
    ]
    assert table("observations", "deploymentID", "eventStart", "eventEnd") == [
        (f"{own}-1", "2025-12-01T09:00", "2025-12-01T09:10"),
        (f"{own}-2", "2025-12-25T09:00", "2025-12-25T09:00"),
        (f"{own}-other"[:16], "2010-01-01T00:00", "2010-01-01T00:00"),
    ]
