"""On a real worker's path, this lets a test stop a stage at its worst moment: done, but not committed."""

import os
import sys
import time
from pathlib import Path


def set_traps(**_):
    from clips.pipeline.runner import Work

    finishing = Work.finishing

    def trapped(work):
        traps = Path(os.environ["WILDLIFE_HOME"], "traps")
        if work.clip.name == "poison.mp4" and work.stage_run.stage == "gate":
            os._exit(1)
        trap = traps / work.stage_run.stage
        if trap.exists():
            (traps / "pid").write_text(str(os.getpid()))
            (traps / "pid").rename(traps / f"{trap.name}.caught")
            while trap.exists():
                time.sleep(0.05)
        return finishing(work)

    Work.finishing = trapped


if "worker" in sys.orig_argv:
    from celery.signals import worker_process_init

    worker_process_init.connect(set_traps)
