import os
import subprocess
import sys

from django.urls import reverse

from clips.models import Area, Clip, Pause
from tests.support.console import hidden_fields
from wildlife_site import home


def test_the_env_file_is_read_as_people_save_it(tmp_path, monkeypatch):
    monkeypatch.setenv("WILDLIFE_HOME", str(tmp_path))
    text = '# mine\r\nexport WILDLIFE_MEDIA_ROOT = "big disk"\r\n'
    text += "wildlife_detector=own.pt\r\nWILDLIFE_DOWNLOADS=all\r\n"
    (tmp_path / ".env").write_text(text, encoding="utf-8-sig")
    found = home.variables()
    assert found["WILDLIFE_MEDIA_ROOT"] == str(tmp_path / "big disk")
    assert found["WILDLIFE_DETECTOR"] == "own.pt"
    assert found["WILDLIFE_DOWNLOADS"] == "hub"  # the process's own wins


def test_the_demo_shares_nothing_with_the_real_home(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("WILDLIFE_RTMP_URL=rtmp://127.0.0.1/key\nWILDLIFE_MODELS_DIR=/models")
    monkeypatch.setattr(os, "environ", {"WILDLIFE_HOME": str(tmp_path), "WILDLIFE_MEDIA_ROOT": "/media"})
    home.switch_to_demo()
    assert home.variables() == {
        "WILDLIFE_HOME": f"{tmp_path}-demo",
        "WILDLIFE_MODELS_DIR": "/models",
        "WILDLIFE_DEMO": "1",
    }


def test_no_model_library_loads_in_the_web_process_or_before_a_fork():
    code = """
import sys, wildlife_site.asgi, wildlife_site.urls, wildlife_site.ops.tasks
print({"torch", "onnxruntime", "ai_edge_litert", "transformers", "open_clip"} & set(sys.modules))
"""
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "wildlife_site.settings"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "set()\n"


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
    order = ["need your attention", "is not running", "Who came", "Paused: Looking for animals"]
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
