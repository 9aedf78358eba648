"""Reads back the checks and crops that a clip's gate has stored."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from clips.detection import crops
from clips.detection.tracks import joined_and_tracked
from clips.editing.findings import Crop, Scan, SecondOpinion
from clips.json_values import from_json
from clips.models import Clip
from clips.pipeline import evidence
from clips.storage import originals, store


class CropArchives:
    def __init__(self, clip: Clip) -> None:
        rows = evidence.rows(clip, Scan).exclude(key="")
        self._keys = {crop.name: row.key for row in rows for crop in from_json(Scan, row.data).crops}

    def has_all(self, wanted: Iterable[Crop]) -> bool:
        return all(crop.name in self._keys for crop in wanted)

    def load(self, name: str) -> np.ndarray:
        with store.local_copy(self._keys[name]) as archive:
            return crops.load(archive, name)


def scan_parts(clip: Clip) -> list[Scan]:
    parts = [from_json(Scan, row.data) for row in evidence.rows(clip, Scan)]
    if all(part.has_witness for part in parts) or not originals.is_known_missing(clip):
        return parts
    # It cannot be searched again. `clips.upgrade` shows the witness its published video instead.
    return [replace(part, has_witness=True) for part in parts]


def scan_of(clip: Clip) -> Scan:
    scan = joined_and_tracked(scan_parts(clip))
    for row in evidence.rows(clip, SecondOpinion):
        scan = scan.with_people(from_json(SecondOpinion, row.data).people)
    return scan
