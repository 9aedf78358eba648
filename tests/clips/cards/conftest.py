import pytest

from clips.models import Area
from tests.support.cards import Machine


@pytest.fixture
def machine(area, tmp_path, settings, monkeypatch):
    return Machine(tmp_path / "machine", settings, monkeypatch)


@pytest.fixture
def wiping(machine, area):
    Area.objects.update(new_cards=Area.NewCards.WIPE)
    return machine
