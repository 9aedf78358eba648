"""Reads back the checks and crops that a clip's gate has stored."""

import numpy as np

from clips.detection import crops
from clips.detection.tracks import joined_and_tracked
from clips.editing.findings import Scan
from clips.json_values import from_json
from clips.models import Clip
from clips.pipeline import evidence
from clips.storage import store


class CropArchives:
    def __init__(self, clip: Clip) -> None:
        rows = evidence.rows(clip, Scan).exclude(key="")
        self._keys = {crop.name: row.key for row in rows for crop in from_json(Scan, row.data).crops}

    def load(self, name: str) -> np.ndarray:
        with store.local_copy(self._keys[name]) as archive:
            return crops.load(archive, name)


def scan_parts(clip: Clip) -> list[Scan]:
    return [from_json(Scan, row.data) for row in evidence.rows(clip, Scan)]


def scan_of(clip: Clip) -> Scan:
    return joined_and_tracked(scan_parts(clip))
