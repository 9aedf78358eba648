from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from django.urls import reverse

from clips.models import Clip
from clips.publishing import pulls
from species.models import Species
from species.reports.activity import Occurrence, Place, summarise
from tests.support.footage import ANIMAL, BIRD_HZ, noise_with, scene

LONDON = Place("London", ZoneInfo("Europe/London"), (51.5, -0.1))


def test_hours_are_local_and_set_against_the_sun():
    times = [(0, 30), (3, 50), (11, 0), (20, 15), (22, 30)]  # in UTC, on midsummer's day
    records = [Occurrence(LONDON, "seen", datetime(2026, 6, 21, *at, tzinfo=UTC)) for at in times]
    found = summarise(
        [*records, Occurrence(LONDON, "heard", datetime(2000, 1, 1, tzinfo=UTC), is_doubtful=True)]
    )
    assert [hour for hour, count in enumerate(found.by_hour["seen"]) if count] == [1, 4, 12, 21, 23]
    assert found.by_phase == {"Night": 2, "Dawn": 1, "Day": 1, "Dusk": 1}
    assert (found.sunrise_h, found.sunset_h) == pytest.approx((4 + 43 / 60, 21 + 21 / 60), abs=0.05)
    assert (found.weeks[-1], found.by_week["seen"][-1], found.first.hour) == (date(2026, 6, 15), 5, 1)
    assert found.by_area == [("London", 5, 1)]


def test_the_midnight_sun_has_no_sunset():
    svalbard = Place("Svalbard", ZoneInfo("Europe/Oslo"), (78, 15))
    found = summarise([Occurrence(svalbard, "seen", datetime(2026, 6, 21, tzinfo=UTC))])
    assert (found.sunset_h, found.by_phase["Day"]) == (None, 1)


def test_a_species_page_shows_a_viewer_only_what_is_published(driver, viewer, tmp_path):
    driver.process(scene(tmp_path / "a.mp4", 8, (ANIMAL, 2, 8), sound=noise_with(8, (BIRD_HZ, 3, 6))))
    robin, fox = (reverse("species", args=[species.pk]) for species in Species.objects.all())
    assert "clip.mp4#t=3.0,6.0" in viewer.get(robin).text
    assert len(viewer.get(fox).context["pictures"]) == 1
    pulls.pull(Clip.objects.all())
    assert (viewer.get(fox).status_code, viewer.get(reverse("species_list")).context["listed"]) == (404, [])
