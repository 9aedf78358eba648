import csv
import io

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from clips.models import Area, Decision
from tests.support.console import body
from tests.support.records import FOX, clip_at, sighted

ROBIN, WREN = ("European Robin", "Erithacus rubecula"), ("Eurasian Wren", "Troglodytes troglodytes")


def confirmed(camera, when, names, clip=None, **facts):
    clip = clip or clip_at(camera, when)
    decision = Decision.objects.create(clip=clip, action="name", source_start_s=0, source_end_s=10)
    sighted(camera, when, names, clip=clip, decision=decision, **facts)


def test_a_checklist_of_confirmed_birds_for_each_day(area, operator, tmp_path):
    Area.objects.update(latitude=51.12345, longitude=-1.98765)
    camera = area.camera('Pond, "north"')
    confirmed(camera, "2026-06-01T06:05", ROBIN)
    confirmed(camera, "2026-06-01T09:00", WREN, kind="heard")
    confirmed(camera, "2026-06-01T23:30", ROBIN, count=2)
    confirmed(camera, "2026-06-02T07:00", ROBIN)
    sighted(camera, "2026-06-03T07:00", ROBIN)
    for names in (FOX, ("Owl", ""), ("Spring Peeper", "Pseudacris crucifer"), ("Coyote", "Canis latrans")):
        confirmed(camera, "2026-06-04T07:00", names)
    for facts in ({"time_doubtful": True}, {"pulled_at": timezone.now()}):
        confirmed(camera, "", ROBIN, clip=clip_at(camera, "2026-06-05T07:00", **facts))

    warned, path = io.StringIO(), tmp_path / "birds.csv"
    call_command("export", "--format=ebird", f"--output={path}", "--names", stderr=warned)
    rows = list(csv.reader(path.read_text().splitlines()))
    assert rows[0][:18] == [
        *(
            "European Robin",
            "Erithacus",
            "rubecula",
            "2",
            "Seen at 06:05. Seen at 23:30.",
            "Creek: Pond north",
        ),
        *("51.12", "-1.99", "06/01/2026", "06:05", "", "", "Incidental", "1", "", "N", "", ""),
    ]
    assert [(row[0], row[3], row[8], row[9]) for row in rows[1:]] == [
        ("Eurasian Wren", "X", "06/01/2026", "06:05"),
        ("European Robin", "1", "06/02/2026", "07:00"),
    ]
    assert ({len(row) for row in rows}, '"' in path.read_text()) == ({19}, False)
    assert "remote camera" in rows[0][18]
    for told in (warned.getvalue(), operator.get(reverse("export")).text):
        assert "not to enter anything from a trail, feeder or nest camera" in told
    download = operator.post(reverse("export"), {"format": "ebird", "blur": "1km", "names": "on"})
    assert body(download) == path.read_bytes()
    nothing = operator.post(reverse("export"), {"format": "ebird", "blur": "1km", "since": "2030-01-01"})
    assert "There is nothing for eBird" in nothing.text
    with pytest.raises(CommandError, match="There is nothing for eBird"):
        call_command("export", "--format=ebird", "--output=-", "--since=2030-01-01", stderr=warned)
