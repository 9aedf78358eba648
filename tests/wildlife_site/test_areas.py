import pytest
from django.urls import reverse

from clips.models import Area
from tests.support.console import act, refused


def test_an_area_s_name_and_inbox_are_checked(operator, tmp_path):
    def add(**fields):
        return operator.post(reverse("admin:clips_area_add"), {"time_zone": "UTC", **fields})

    assert add(name="Bäckens Ravine").status_code == 302
    assert "Another area has this name" in add(name="BÄCKENS RAVINE").text
    assert "There is no folder" in add(name="Wood", inbox=str(tmp_path / "missing")).text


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
