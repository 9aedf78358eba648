import pytest

from tests.support.photos import photo


@pytest.fixture
def take(driver, tmp_path):
    def take(name, at_s, *colours, camera="", **options):
        return driver.take(photo(tmp_path / name, at_s, *colours, **options), camera)

    return take
