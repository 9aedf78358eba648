"""The species-by-sight stage: classifies the gate's crops and votes."""

from collections.abc import Iterator
from dataclasses import dataclass

from clips.detection import adjoining_people, scans
from clips.detection.scans import CropArchives
from clips.editing.findings import Crop
from clips.inference import samples
from clips.inference.catalogue import Kind
from clips.inference.choice import chosen, model_for
from clips.inference.protocols import Candidate
from clips.models.stages import Stage
from clips.pipeline import dispatch, evidence
from clips.pipeline.runner import Work
from clips.storage.originals import has_original
from species.naming.classifying import Classifier, confidence_needed
from species.naming.learning import lessons_for
from species.naming.tracks import Look, Tracks, worth_a_look
from species.naming.visits import conclude
from species.taxonomy.lists import checklist_for
from species.taxonomy.tree import Checklist, shipped


@dataclass(frozen=True)
class Looks:
    looks: list[Look]
    model_name: str


def name_by_sight(work: Work) -> None:
    clip, tuning = work.clip, work.tuning
    checklist = checklist_for(clip.area)
    scan = scans.scan_of(clip)
    tracks = Tracks(scan, tuning, clip.camera.masks.as_values())
    wanted = worth_a_look(tracks.crops())
    if wanted and not CropArchives(clip).has_all(wanted) and has_original(clip):
        with work.finishing():  # as after a restore that lacked them
            dispatch.start(clip, [Stage.GATE])
        return
    spec = chosen(Kind.SIGHT)
    # Two models' embeddings cannot be mixed, so a change between slices starts it afresh.
    parts = [one for one in evidence.so_far(work.stage_run, Looks) if spec and one.model_name == spec.name]
    earlier = [look for part in parts for look in part.looks]

    looks: list[Look] = []
    for look in _classified(work, wanted[len(earlier) :], checklist):
        looks.append(look)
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
        if opinion.people:
            adjoining_people.withdraw_adjoining(clip)


def prepare_shipped_names() -> None:
    """The model takes minutes to read them the first time, which would otherwise hold up the first clip."""
    _, model = model_for(Kind.SIGHT)
    model.classify([samples.cat()], [Candidate(one.name, one.scientific_name) for one in shipped().values()])


def _classified(work: Work, wanted: list[Crop], checklist: Checklist) -> Iterator[Look]:
    if not wanted:  # so a clip with no animal loads no model
        return
    classifier, archives = Classifier(work.model(Kind.SIGHT), checklist), CropArchives(work.clip)
    calls_before = work.stage_run.model_calls
    for look in classifier.looks_at(wanted, lambda crop: archives.load(crop.name)):
        work.stage_run.model_calls = calls_before + classifier.calls
        yield look
