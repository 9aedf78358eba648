import pytest

from streaming.models import Channel
from streaming.standby import loop

_made = {}


@pytest.fixture
def standby(area):
    """The generated loop, which is encoded only once. The channel is switched on."""
    Channel.change(switched_on=True)
    channel = Channel.load()
    if (keys := loop.keys_of(channel)) not in _made:
        _made[keys] = loop.load(channel)
    return _made[keys]


@pytest.fixture
def ready_standby(standby, monkeypatch):
    """A playout finds its loop made already."""
    monkeypatch.setattr(loop, "load", lambda channel: standby)
