"""The gate stage: stores what the detector and the second witness saw, a slice at a time."""

from clips.corrections.masks import fixed_objects_of
from clips.detection import adjoining_people, examination, scans
from clips.detection.checker import Checker
from clips.editing import coverage
from clips.editing.facts import Facts
from clips.editing.findings import Scan, SecondOpinion
from clips.editing.spans import Span
from clips.errors import BadFootage
from clips.inference.catalogue import Kind
from clips.inference.choice import model_for
from clips.pipeline import evidence
from clips.pipeline.runner import Work
from clips.storage import originals, store


def find_animals_and_people(work: Work) -> None:
    clip, stage_run, media = work.clip, work.stage_run, work.clip.media
    asked = [Span(*span) for span in stage_run.asked_to_search or ()]
    earlier = [*(scans.scan_parts(clip) if asked else ()), *evidence.so_far(stage_run, Scan)]
    _, witness = model_for(Kind.WITNESS)
    checker = Checker(media, work.model(Kind.DETECTOR), witness, fixed_objects_of(clip.camera))
    corrections, masks = clip.decisions.corrections(), clip.camera.masks.as_values()

    def still_to_search(scan: Scan) -> list[Span]:
        facts = Facts(
            media.duration_s,
            media.frame_rate,
            scan,
            SecondOpinion(),
            corrections=corrections,
            masks=masks,
            leads=clip.leads,
        )
        return coverage.still_to_search(facts, work.tuning, asked)

    def should_pause(progress: float) -> bool:
        work.report(max(progress, stage_run.progress))
        return work.slice_is_over

    with originals.local_copy(clip) as original:
        is_done = examination.examine(original, checker, earlier, still_to_search, work.tuning, should_pause)
    scan = checker.scan
    if not any(part.checks for part in (*earlier, scan)):
        raise BadFootage("No picture in the file can be decoded.")

    stage_run.model_calls += checker.calls + checker.witness.calls
    stage_run.device += ", NVDEC" * any(check.decoder for part in (*earlier, scan) for check in part.checks)
    scan.crops, crops_key = checker.crops.save(work.scratch / "crops.zip"), ""
    if scan.crops:
        crops_key = f"{store.folder_for('evidence', clip.pk)}/crops-{stage_run.lease}.zip"
        store.put(crops_key, work.scratch / "crops.zip")
    # The gate resumes from its evidence, so its checkpoint only counts slices.
    with work.finishing() if is_done else work.pausing(stage_run.checkpoint + 1):
        evidence.add(stage_run, scan, crops_key)
        # On a first run, the intake has already withdrawn the adjoining clips.
        if is_done and stage_run.run > 1:
            adjoining_people.withdraw_adjoining(clip)
        if is_done and clip.photos:
            adjoining_people.reconsider_vehicles_around(clip)
