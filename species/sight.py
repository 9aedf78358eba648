"""The species-by-sight stage: classifies the gate's crops and votes."""

from collections.abc import Iterator
from dataclasses import dataclass

from clips import evidence
from clips.findings import Crop, Scan
from clips.gate import crops
from clips.inference.catalogue import Kind
from clips.inference.choice import chosen
from clips.storage import store
from clips.values import from_json
from clips.work import Work
from species.lists import checklist_for
from species.taxonomy import Checklist
from species.tracks import Look, Tracks, worth_a_look
from species.visits import conclude

BATCH = 8
# Verdicts rest on sums of scores, so what is left out must not add up to anything.
LEAST_SCORE = 0.00001


@dataclass(frozen=True)
class Looks:
    looks: list[Look]


def name_by_sight(work: Work) -> None:
    clip, tuning = work.clip, work.tuning
    checklist = checklist_for(clip.area)
    scan = evidence.scan_of(clip)
    tracks = Tracks(scan, tuning.animal_confidence, clip.camera.masks.as_values())
    wanted = worth_a_look(tracks.crops(tuning.person_confidence))
    earlier = [look for part in evidence.so_far(work.stage_run, Looks) for look in part.looks]

    looks: list[Look] = []
    for batch in _classified(work, wanted[len(earlier) :], checklist):
        looks += batch
        done = len(earlier) + len(looks)
        work.report(done / len(wanted))
        if work.slice_is_over and done < len(wanted):
            with work.pausing(done):
                evidence.add(work.stage_run, Looks(looks))
            return

    spec = chosen(Kind.SIGHT)
    confidence = spec.own_score(tuning.sight_confidence) if spec else tuning.sight_confidence
    confidence = max(confidence, 0 if clip.area.place else tuning.unplaced_confidence)
    seen, opinion = conclude(tracks, earlier + looks, checklist, confidence)
    with work.finishing():
        for finding in (Looks(looks), seen, opinion):
            evidence.add(work.stage_run, finding)


def _classified(work: Work, wanted: list[Crop], checklist: Checklist) -> Iterator[list[Look]]:
    archive_of = {
        crop.name: row.key
        for row in evidence.rows(work.clip, Scan)
        for crop in from_json(Scan, row.data).crops
    }
    for start in range(0, len(wanted), BATCH):
        batch, images = wanted[start : start + BATCH], []
        for crop in batch:
            with store.local_copy(archive_of[crop.name]) as archive:
                images.append(crops.load(archive, crop.name))
        answers = work.model(Kind.SIGHT).classify(images, checklist.candidates())
        work.stage_run.model_calls += len(batch)
        yield [
            Look(crop, {name: round(score, 6) for name, score in scores.items() if score >= LEAST_SCORE})
            for crop, scores in zip(batch, answers, strict=True)
        ]
