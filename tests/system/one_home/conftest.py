"""These tests share one running home, with fake models. Each leaves it working."""

import pytest

from tests.support.home import Home


@pytest.fixture(scope="package")
def home(tmp_path_factory):
    home = Home.with_fakes(
        tmp_path_factory.mktemp("shared") / "home", WILDLIFE_API_REQUESTS_A_MINUTE="100000"
    )
    home.python("""
from django.contrib.auth.models import Group, User
from clips.models import Area
for name in ("Creek", "Wood"):
    Area.objects.create(name=name)
User.objects.create_user("vera", password="vera", is_staff=True).groups.add(Group.objects.get(name="Viewers"))
""")
    return home


@pytest.fixture(scope="package")
def running(home):
    with home.up() as running:
        yield running
