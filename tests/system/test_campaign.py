"""The short form of `benchmarks.faults`."""

import pytest

from tests.support.campaign import Campaign
from tests.support.home import can_mount


@pytest.mark.long
@pytest.mark.skipif(not can_mount(), reason="needs user namespaces, to make a small file system")
def test_nothing_is_lost_under_every_kind_of_fault(tmp_path, receiver):
    outcome = Campaign(tmp_path / "campaign", seed=1, is_shared=True, highlights=False).run(
        clips=12, faults=10
    )
    assert (outcome.problems, len(outcome.faults), outcome.outputs) == ([], 6, 27)
