"""Reads back the checks and crops that a clip's gate has stored."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from clips.detection import crops
from clips.detection.checker import examined_size
from clips.detection.tracks import joined_and_tracked
from clips.editing.boxes import Box
from clips.editing.findings import Crop, Scan, SecondOpinion
from clips.inference.choice import tight_crop_px
from clips.json_values import from_json
from clips.media.stills import from_jpeg
from clips.models import Clip
from clips.pipeline import evidence
from clips.storage import originals, store


class CropArchives:
    def __init__(self, clip: Clip) -> None:
        rows = evidence.rows(clip, Scan).exclude(key="")
        self._clip, self._are_tight = clip, bool(tight_crop_px())
        self._stored = {
            crop.name: (row.key, crop.box) for row in rows for crop in from_json(Scan, row.data).crops
        }

    def has_all(self, wanted: Iterable[Crop]) -> bool:
        return all(crop.name in self._stored for crop in wanted)

    def load(self, name: str) -> np.ndarray:
        """The crop as the species model takes it."""
        key, box = self._stored[name]
        with store.local_copy(key) as archive:
            if not self._are_tight:
                return crops.load(archive, name)
            try:
                return crops.load(archive, crops.TIGHT + name)
            except KeyError:  # it was stored for an earlier model
                square = crops.load(archive, name)
        return crops.tight_from_square(square, box, examined_size(self._clip.media))


def crop_for_naming(box: Box, picture: np.ndarray) -> np.ndarray:
    """A box of which the gate stored no crop, as the species model takes it."""
    side_px = tight_crop_px()
    return from_jpeg(crops.tight_jpeg_of(box, picture, side_px)) if side_px else crops.as_stored(box, picture)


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
