"""The species-by-sight stage: classifies the gate's crops and votes."""

from collections.abc import Iterator
from dataclasses import dataclass

from clips.detection import scans
from clips.detection.scans import CropArchives
from clips.editing.findings import Crop
from clips.inference.catalogue import Kind
from clips.inference.choice import chosen
from clips.pipeline import evidence
from clips.pipeline.runner import Work
from species.naming.classifying import classify_in_batches, confidence_needed
from species.naming.learning import lessons_for
from species.naming.tracks import Look, Tracks, worth_a_look
from species.naming.visits import conclude
from species.taxonomy.lists import checklist_for
from species.taxonomy.tree import Checklist


@dataclass(frozen=True)
class Looks:
    looks: list[Look]
    model_name: str


def name_by_sight(work: Work) -> None:
    clip, tuning = work.clip, work.tuning
    checklist = checklist_for(clip.area)
    scan = scans.scan_of(clip)
    tracks = Tracks(scan, tuning.animal_confidence, clip.camera.masks.as_values())
    wanted = worth_a_look(tracks.crops(tuning.person_confidence))
    spec = chosen(Kind.SIGHT)
    # Two models' embeddings cannot be mixed, so a change between slices starts it afresh.
    parts = [one for one in evidence.so_far(work.stage_run, Looks) if spec and one.model_name == spec.name]
    earlier = [look for part in parts for look in part.looks]

    looks: list[Look] = []
    for batch in _classified(work, wanted[len(earlier) :], checklist):
        looks += batch
        done = len(earlier) + len(looks)
        work.report(done / len(wanted))
        if work.slice_is_over and done < len(wanted):
            with work.pausing(done):
                evidence.add(work.stage_run, Looks(looks, work.stage_run.model_name))
            return

    confidence = confidence_needed(spec, tuning, has_place=bool(clip.area.place))
    seen, opinion = conclude(tracks, earlier + looks, checklist, confidence, lessons_for(clip, checklist))
    with work.finishing():
        evidence.drop(work.stage_run.evidence.all())  # the earlier slices' looks, which nothing reads again
        for finding in (seen, opinion):
            evidence.add(work.stage_run, finding)


def _classified(work: Work, wanted: list[Crop], checklist: Checklist) -> Iterator[list[Look]]:
    if not wanted:  # so a clip with no animal loads no model
        return
    model, archives = work.model(Kind.SIGHT), CropArchives(work.clip)
    for looks in classify_in_batches(model, wanted, lambda crop: archives.load(crop.name), checklist):
        work.stage_run.model_calls += len(looks)
        yield looks
