"""`wildlife up` in a home whose models are yet to be set up."""

import hashlib

import numpy as np
import pytest

from clips.editing.findings import WitnessScores
from clips.inference import samples
from tests.support import fakes
from tests.support.footage import ANIMAL, scene
from tests.support.home import Home, wait_for

WEIGHTS = b"some weights"
# The second check for people needs a file that is not there yet.
NEEDS_A_FILE = """
from dataclasses import replace
from clips.inference import choice
from clips.inference.catalogue import Kind, Weights
weights = Weights("model.bin", "sha256:{digest}", path="{path}")
choice.use(replace(choice.chosen(Kind.WITNESS), files=(weights,), backend="{backend}"))
"""


class WitnessThatPassesItsTrial(fakes.Witness):
    def look_at(self, images):
        is_trial = np.array_equal(images[0], samples.person())
        return [WitnessScores(1, 0, 0), WitnessScores(0, 1, 0)] if is_trial else super().look_at(images)


@pytest.mark.long
def test_the_console_comes_first_and_footage_waits_for_a_set_up_that_fails_at_first(tmp_path):
    home, weights = Home.with_fakes(tmp_path / "home"), tmp_path / "model.bin"
    digest, backend = hashlib.sha256(WEIGHTS).hexdigest(), f"{__name__}.WitnessThatPassesItsTrial"
    home.python(NEEDS_A_FILE.format(digest=digest, path=weights, backend=backend))
    weights.write_bytes(b"half of them")
    scene(tmp_path / "card/fox.mp4", 4, (ANIMAL, 0, 4))
    with home.up(tmp_path / "card") as running, running.browser() as (browser, site):
        running.wait_for_output("does not have the expected hash. It is tried again")
        wait_for(lambda: home.query("SELECT id FROM clips_stagerun"), "the video to be taken in")
        wait_for(lambda: "The models could not be set up" in browser.get(site).text, "Home to say so")
        page = browser.get(site).text
        assert "5 of 6 models" in page
        assert "The worker that examines footage is not running" not in page
        assert set(home.query("SELECT state, attempts, error FROM clips_stagerun")) == {("pending", 0, "")}

        weights.write_bytes(WEIGHTS)
        running.wait_for_output("fox.mp4: ready.")
        assert "The models could not be set up" not in browser.get(site).text
