"""Finds the crops that a clip's gate has stored."""

import numpy as np

from clips import evidence
from clips.findings import Scan
from clips.gate import crops
from clips.models import Clip
from clips.storage import store
from clips.values import from_json


class CropArchives:
    def __init__(self, clip: Clip) -> None:
        rows = evidence.rows(clip, Scan).exclude(key="")
        self._keys = {crop.name: row.key for row in rows for crop in from_json(Scan, row.data).crops}

    def load(self, name: str) -> np.ndarray:
        with store.local_copy(self._keys[name]) as archive:
            return crops.load(archive, name)
