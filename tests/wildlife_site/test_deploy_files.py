"""No Docker engine or systemd runs in the tests, so these read the files."""

from pathlib import Path

import yaml

DEPLOY = Path(__file__).parents[2] / "deploy"


def services(file):
    return yaml.safe_load((DEPLOY / file).read_text())["services"]


def test_seaweedfs_has_volumes_that_fit_an_ordinary_disk():
    command = services("compose.yaml")["storage"]["entrypoint"][-1]
    assert "\n" not in command
    assert "-master.volumeSizeLimitMB=1024" in command.partition("weed server")[2].split()


def test_each_service_that_detects_or_encodes_is_given_the_gpu():
    with_gpu = {
        name
        for name, service in services("compose.gpu.yaml").items()
        if service["deploy"]["resources"]["reservations"]["devices"][0]["driver"] == "nvidia"
    }
    roles = {name: service.get("command", []) for name, service in services("compose.yaml").items()}
    assert with_gpu == {
        name for name, words in roles.items() if {"cpu", "gpu"} & {*",".join(words).split(",")}
    }


def test_the_unit_loads_the_gpus_module_as_root_and_starts_without_one():
    steps = [line for line in (DEPLOY / "wildlife.service").read_text().splitlines() if "StartPre=" in line]
    assert any("nvidia-modprobe -u" in step for step in steps)
    assert all(step.startswith("ExecStartPre=-+") for step in steps)
