"""The CPU time of every stage but the gate, against bare ffmpeg making the same videos.

usage: python -m benchmarks.stages FOOTAGE

The sample videos go through the real stages and models in this process, in a European area.
"""

import os
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from celery import current_app

from benchmarks import HOME, table
from benchmarks.gate import cases
from clips.inference import cache, choice
from clips.inference.catalogue import Kind
from clips.media.hardware import X264
from clips.models import Area, Clip, StageRun
from clips.models.stages import Stage
from clips.pipeline.runner import perform
from clips.storage import store
from highlights.models import HORIZONTAL, VERTICAL
from highlights.queries import published_highlights
from streaming.models import Channel
from tests.support.driver import Driver
from tests.support.footage import ffmpeg, ffprobe, stored_path
from wildlife_site.ops.processing.reports import one_line
from wildlife_site.ops.supervisor import model_setup, startup
from wildlife_site.ops.supervisor.programs import Role
from wildlife_site.ops.tasks import STAGES

cpu_s = Counter()


@contextmanager
def counted(name):
    before = sum(os.times()[:4])
    yield
    cpu_s[name] += sum(os.times()[:4]) - before


def encode(source, start_s, length_s, *options):
    x264 = ["-c:v", "libx264", "-preset", X264["preset"], "-pix_fmt", "yuv420p"]
    with counted("encodes"):
        ffmpeg("-ss", start_s, "-t", length_s, "-i", source, *x264, *options, HOME / "bare.mp4")


def encode_what_was_made(clip):
    edit_list, (width, height) = clip.edit_list, Channel.load().profile.size
    for span in edit_list.kept:
        encode(
            stored_path(clip.original_key),
            span.start,
            span.length,
            "-crf",
            X264["crf"],
            "-r",
            clip.media.frame_rate,
            "-vf",
            "crop=trunc(iw/2)*2:trunc(ih/2)*2",
        )
    key = clip.outputs.get(kind="clip.mp4").key
    video = stored_path(store.private_key(key) if store.is_private(key) else key)
    wide = f"scale={width}:{height}:force_original_aspect_ratio=decrease,pad={width}:{height}:-1:-1,fps=30"
    rate = f"{Channel.load().profile.video_kbps}k"
    encode(
        video, 0, clip.kept_s, "-an", "-vf", wide, "-bf", 0, "-b:v", rate, "-maxrate", rate, "-bufsize", rate
    )
    for highlight in published_highlights().filter(clip=clip):
        start_s = edit_list.timeline.to_cut(highlight.source_start_s)
        for name, shape in ((HORIZONTAL, wide), (VERTICAL, "crop=ih*9/16:ih,scale=1080:1920,fps=30")):
            if name in highlight.files:
                length_s = ffprobe(stored_path(highlight.key_of(name)))["format"]["duration"]
                encode(video, start_s, length_s, "-crf", X264["crf"], "-vf", shape)


def main(footage):
    current_app.conf.update(CELERY_BROKER_URL="memory://")
    startup.prepare_home()
    model_setup.require_models(list(Role))
    loads, load = Counter(), cache.load
    cache.load = lambda spec: loads.update([spec.name]) or load(spec)
    for kind in Kind:
        choice.model_for(kind)

    driver = Driver(Area.objects.create(name="Benchmark", latitude=51.5, longitude=-1))
    for number, case in enumerate(cases.samples(footage)):
        with counted(Stage.INTAKE):
            driver.take(case.path, camera=str(number))
        while row := StageRun.objects.startable().first():
            with counted(row.stage):
                perform(row.pk, STAGES[row.stage])
    for clip in Clip.objects.filter(status=Clip.Status.READY):
        encode_what_was_made(clip)

    others = [stage for stage in Stage if stage != Stage.GATE]
    total_s = sum(cpu_s[stage] for stage in others)
    figures = [*(cpu_s[stage] for stage in others), total_s, cpu_s["encodes"]]
    table(
        [*(stage.label for stage in others), "All", "Bare encodes", "Ratio"],
        [[*(f"{figure:.1f}" for figure in figures), f"**{total_s / cpu_s['encodes']:.2f}**"]],
    )
    print(f"\nThe gate took {cpu_s[Stage.GATE]:.1f} s. Loads for {Clip.objects.count()} clips: {dict(loads)}")
    for clip in Clip.objects.order_by("pk"):
        looks = sum(clip.stage_runs.filter(stage=Stage.SIGHT).values_list("model_calls", flat=True))
        print(
            one_line(driver.report(clip.pk) | {"source": clip.name}),
            f"Crops named: {looks}.",
            file=sys.stderr,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
