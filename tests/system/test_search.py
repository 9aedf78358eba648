import json

import psutil
import pytest

from clips.errors import ModelUnavailable
from clips.inference import catalogue, samples
from species.search import by_description, indexing, texts
from tests.support.footage import ANIMAL
from tests.support.home import Home, wait_for
from tests.support.photos import photo

pytestmark = pytest.mark.long


def test_a_description_finds_a_clip_with_the_services_stopped_and_running(tmp_path):
    home = Home.with_fakes(tmp_path / "home")
    clip = home.process(photo(tmp_path / "a.jpg", 0, ANIMAL))["a.jpg"]["clip"]
    assert [row["clip"] for row in json.loads(home.run("search", "green", "--json").stdout)] == [clip]

    home.query("DELETE FROM species_searchvectors")
    with home.up() as running, running.browser() as (session, site):
        wait_for(lambda: home.query("SELECT 1 FROM species_searchvectors"), "the job")
        wait_for(
            lambda: f'data-clip="{clip}"' in session.get(f"{site}/admin/library/?q=green").text, "a match"
        )
        assert json.loads(home.run("search", "yellow", "--json").stdout) == []


def test_the_real_witness_matches_descriptions_and_its_text_model_ends_with_the_block(real_model):
    witness, before = real_model(catalogue.WITNESS.name), psutil.Process().children()
    stored = [
        indexing.vectors_of([(picture, None)], witness) for picture in (samples.cat(), samples.person())
    ]
    with texts.reading(catalogue.WITNESS) as read:
        scores = by_description.scores_of(stored, read("a tabby cat"))
        assert (scores >= by_description.LEAST_SCORE).tolist() == [True, False]
        (process,) = set(psutil.Process().children()) - set(before)
        process.kill()
        with pytest.raises(ModelUnavailable):
            read("a fox")
    assert not process.is_running()
