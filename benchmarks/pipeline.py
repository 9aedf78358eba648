"""The processor time of `wildlife process` on the sample videos, and the disk for their broadcast copies.

usage: python -m benchmarks.pipeline FOOTAGE [RELEASE]
RELEASE is a checkout of the last release, which then takes the same videos.
"""

import shutil
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks import HOME, homes, table
from benchmarks.gate import cases

MAKE_COPIES = """
from datetime import timedelta
from django.utils import timezone
from clips.models import Clip
from clips.models.stages import Stage
from clips.pipeline import dispatch, sending
from streaming.models import Channel
from tests.support.driver import Driver
sending.submit = lambda clip_id: None
Channel.change(watched_until=timezone.now() + timedelta(hours=1))
for clip in Clip.objects.filter(status="ready"):
    dispatch.start(clip, [Stage.BROADCAST])
Driver(None).drain()
"""


def cpu_s_of(run):
    """Of all that it starts. The services are killed in the end, so they are read while they run."""
    latest, done = {}, threading.Event()

    def read():
        while not done.wait(0.25):
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if child.name() != "ffmpeg":  # whose time goes to its parent
                        latest[child] = sum(child.cpu_times()[:4])

    (reader := threading.Thread(target=read)).start()
    run()
    done.set()
    reader.join()
    return sum(latest.values())


def main(footage, release):
    (folder := HOME / "samples").mkdir()
    for case in cases.samples(footage):
        (folder / case.path.stem).mkdir()  # a camera each, so that none adjoins another
        shutil.copy(case.path, folder / case.path.stem)
    rows = []
    for name, home in homes.side_by_side(release).items():
        cpu_s = cpu_s_of(lambda home=home: home.process(folder))
        stages = home.query(
            "SELECT stage, ROUND(SUM(seconds)) FROM clips_stagerun GROUP BY 1 ORDER BY 2 DESC"
        )
        print(name, "by stage, in wall seconds:", dict(stages), file=sys.stderr)
        if not home.query("SELECT 1 FROM streaming_broadcastcopy"):
            home.python(MAKE_COPIES)
        ((kept_s,),) = home.query("SELECT SUM(kept_s) FROM clips_clip")
        size = sum(path.stat().st_size for path in home.path.glob("media/broadcast/**/*.*"))
        rows.append([name, f"{cpu_s:.0f}", f"{kept_s:.1f}", f"{size / kept_s * 3600 / 1e9:.2f}"])
        print(*rows[-1], file=sys.stderr, flush=True)
    table(["Code", "CPU seconds", "Seconds kept", "GB for an hour of broadcast copies"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None)
