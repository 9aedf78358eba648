"""Memory and processor use of `wildlife up` once its work is done, with no destination and nobody watching.

usage: python -m benchmarks.idle FOOTAGE [RELEASE]
RELEASE is a checkout of the last release, which then runs beside this one.
"""

import shutil
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from django.conf import settings

from benchmarks import homes, table
from tests.support.home import alive, wait_for

MEASURED_FOR_S = 60


def processes_of(running):
    return alive([running.process, *running.children()])


def cpu_s(running):
    return {process: sum(process.cpu_times()[:4]) for process in processes_of(running)}


def main(footage, release):
    with ExitStack() as stack:
        sites = {}
        for name, home in homes.side_by_side(release).items():
            sites[name] = stack.enter_context(home.up())
            (inbox := home.path / "inbox/home").mkdir(parents=True, exist_ok=True)
            shutil.copy(footage / "video/blue-tit-feeder.mp4", inbox)
        for running in sites.values():
            wait_for(lambda running=running: "All footage is processed" in running.output, "the clip", 600)
        time.sleep(2 * settings.IDLE_S)
        before = {name: cpu_s(running) for name, running in sites.items()}
        time.sleep(MEASURED_FOR_S)
        rows = []
        for name, running in sites.items():
            after = cpu_s(running)
            memory = {process: process.memory_full_info().pss / 1e6 for process in after}
            # By totals, since all the time of a worker that is replaced meanwhile passes to its parent.
            share = (sum(after.values()) - sum(before[name].values())) / MEASURED_FOR_S
            rows.append([name, len(after), f"{sum(memory.values()):,.0f} MB", f"{share:.1%}"])
            for process, seconds in after.items():
                own = (seconds - before[name].get(process, 0)) / MEASURED_FOR_S
                words = " ".join(process.cmdline())[-150:]
                print(f"{memory[process]:5.0f} MB {own:6.2%} {words}", file=sys.stderr)
    table(["Code", "Processes", "Memory (PSS)", "Of one core"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None)
