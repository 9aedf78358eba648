"""Runs the real stages in this process. tests/system runs them in real workers."""

from clips.detection import adjoining_people
from clips.detection.facts import tuning_of
from clips.editing import people, spans
from clips.models import Clip, Job, StageRun
from clips.pipeline import jobs
from clips.pipeline.runner import perform
from clips.publishing import policy
from clips.sources import intake
from wildlife_site.ops.processing.reports import clip_report
from wildlife_site.ops.tasks import JOBS, STAGES


def run_jobs():
    """One attempt at each that may start."""
    for job in Job.objects.startable():
        jobs.perform(job.pk, JOBS[job.kind])


def check_that_every_buffer_is_cut():
    """Whatever a test has done, no published clip may keep time beside a person in an adjoining file."""
    if Clip.objects.filter(people_s__gt=0).exists():
        for clip in policy.publishable().exclude(is_from_first_release=True):  # those are yet to be checked
            tuning = tuning_of(clip)
            near = people.within_buffer(adjoining_people.around(clip, tuning).people, tuning)
            filmed = (
                list(map(clip.photos.filmed, clip.photos.touched_by(clip.edit_list.kept)))
                if clip.photos
                else clip.edit_list.kept
            )
            assert spans.total(spans.intersect(near, filmed)) < 0.01, f"{clip} is beside a person"


class Driver:
    def __init__(self, area):
        self.area = area

    def take(self, path, camera=""):
        return intake.take(path, self.area.camera(camera)).clip

    def drain(self, skip=(), limit=500):
        for _ in range(limit):
            row = StageRun.objects.startable().exclude(stage__in=skip).order_by("not_before", "pk").first()
            if row is None:
                return check_that_every_buffer_is_cut()
            perform(row.pk, STAGES[row.stage])
        raise AssertionError("The pipeline does not come to an end.")

    def process(self, path, camera=""):
        clip = self.take(path, camera)
        self.drain()
        return self.report(clip.pk)

    def report(self, clip_id):
        return clip_report("", Clip.objects.get(pk=clip_id))

    def tune(self, **overrides):
        self.area.overrides |= overrides
        self.area.save()
