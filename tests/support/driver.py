"""Runs the real stages in this process. tests/system runs them in real workers."""

from clips.models import Clip, Job, StageRun
from clips.pipeline import jobs
from clips.pipeline.runner import perform
from clips.sources import intake
from wildlife_site.ops.processing.reports import clip_report
from wildlife_site.ops.tasks import JOBS, STAGES


def run_jobs():
    """One attempt at each that may start."""
    for job in Job.objects.startable():
        jobs.perform(job.pk, JOBS[job.kind])


class Driver:
    def __init__(self, area):
        self.area = area

    def take(self, path, camera=""):
        return intake.take(path, self.area.camera(camera)).clip

    def drain(self, skip=(), limit=500):
        for _ in range(limit):
            row = StageRun.objects.startable().exclude(stage__in=skip).order_by("not_before", "pk").first()
            if row is None:
                return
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
