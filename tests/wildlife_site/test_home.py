import os
import subprocess
import sys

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
import sys, wildlife_site.asgi, wildlife_site.urls, clips.tasks, species.tasks, streaming.tasks
print({"torch", "onnxruntime", "ai_edge_litert", "transformers", "open_clip"} & set(sys.modules))
"""
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "wildlife_site.settings"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "set()\n"
