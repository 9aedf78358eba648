"""The channel at its default profile, with one destination and the preview, against nginx on loopback.

usage: python -m benchmarks.channel cost VIDEO      its CPU, against live encoding of VIDEO in the same run
       python -m benchmarks.channel faults          how soon it reacts
       python -m benchmarks.channel soak [MINUTES] [FOOTAGE...]
           for 30 minutes, while the real pipeline works through FOOTAGE again and again
"""

import resource
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np
import psutil

from tests.support.footage import ANIMAL, ffmpeg, flash_and_beep, scene
from tests.support.home import Home, wait_for
from tests.support.receiver import Receiver, assert_seamless, flashes_and_beeps, packet_times

SET_UP = """
from clips.models import SiteTuning
from streaming.models import Channel
SiteTuning(overrides={"highlights": False, "settle_s": 1}).save()
Channel.change(switched_on=True, height=1080, video_kbps=None, reruns=%s, rerun_gap_min=0)
"""


@contextmanager
def on_air(folder, *, reruns):
    """The clips are painted and checked by fake models; everything from the broadcast copy on is real."""
    receiver, home = Receiver(folder / "receiver"), Home.with_fakes(folder / "home")
    home.env |= {"WILDLIFE_RTMP_URL": receiver.url, "WILDLIFE_PACE": "1"}
    home.python(SET_UP % reruns)
    if reruns:
        shapes = [(7.3, 10), (6.04, 25), (8.1, 30), (5.5, 10)]
        home.process(*(flash_and_beep(folder / f"{n}.mp4", *shape, seed=n) for n, shape in enumerate(shapes)))
    receiver.start()
    try:
        with home.up() as running:
            wait_for(receiver.received_bytes, "the stream")
            yield home, running.service("stream@"), receiver
    finally:
        receiver.stop()


def cpu_s(worker):
    return sum(sum(process.cpu_times()[:4]) for process in [worker, *worker.children()])


def memory_mb(worker):
    return sum(process.memory_info().rss for process in [worker, *worker.children()]) / 1e6


def cost(folder, video):
    with on_air(folder, reruns=True) as (_, worker, _):
        time.sleep(10)
        before = cpu_s(worker)
        time.sleep(60)
        ours = (cpu_s(worker) - before) / 60

    def children_s(*options):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        ffmpeg(
            "-stream_loop",
            -1,
            "-i",
            video,
            "-t",
            20,
            "-vf",
            "scale=1920:1080,fps=30",
            *options,
            "-f",
            "null",
            "-",
        )
        return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) / 20

    rate = ["-b:v", "6000k", "-maxrate", "6000k", "-bufsize", "3000k", "-g", 60]
    live = children_s("-c:v", "libx264", "-preset", "veryfast", *rate, "-an") - children_s("-an")
    print(f"channel: {ours:.1%} of a core; libx264 veryfast alone: {live:.0%}; ratio 1/{live / ours:.0f}")


def faults(folder):
    with on_air(folder, reruns=False) as (home, _, receiver):

        def timed(what, condition):
            began = time.monotonic()
            wait_for(condition, what)
            print(f"{what}: {time.monotonic() - began:.1f} s", flush=True)

        def state_is(state):
            return lambda: home.query("SELECT state FROM streaming_destination") == [(state,)]

        def receives_again():
            before = receiver.received_bytes()
            return lambda: receiver.received_bytes() > before

        for away_s in (3, 4, 5):
            receiver.stop()
            time.sleep(away_s)
            receiver.start()
            timed("sending again after the receiver's return", receives_again())
            time.sleep(3)
        receiver.freeze()
        timed("a frozen receiver noticed", state_is("stalled"))
        receiver.thaw()
        timed("sending again after it thaws", state_is("sending"))

        scene(home.path / "inbox/home/fox.mp4", 20, (ANIMAL, 0, 20))
        wait_for(lambda: home.query("SELECT 1 FROM clips_clip WHERE status = 'ready'"), "the clip")
        timed("standby gives way to a ready clip", lambda: home.query("SELECT 1 FROM streaming_airing"))
        time.sleep(3)
        home.query("UPDATE clips_clip SET pulled_at = '2026-01-01'")
        timed(
            "a pulled clip is off the air",
            lambda: home.query("SELECT 1 FROM streaming_airing WHERE outcome = 'pulled'"),
        )


def soak(folder, minutes="30", *footage):
    stop = threading.Event()

    def load():
        for number in count():
            home = Home(folder / f"load-{number}")
            command = [home.program, "process", "--json", *footage]
            with (folder / f"load-{number}.json").open("w") as results:
                process = subprocess.Popen(command, env=home.env, stdout=results, stderr=subprocess.DEVNULL)
            while process.poll() is None:
                if stop.wait(1):
                    process.terminate()
                    process.wait()
                    return

    with on_air(folder, reruns=True) as (home, worker, receiver):
        loader = threading.Thread(target=load if footage else None)
        loader.start()
        (recording,) = receiver.recordings()
        began, grew_at, size, silences, memory, busy = time.monotonic(), time.monotonic(), 0, [0], [], []
        for tick in count():
            time.sleep(0.05)
            if (now := time.monotonic()) - began > 60 * float(minutes):
                break
            if size < (size := recording.stat().st_size):
                silences.append(now - grew_at)
                grew_at = now
            if tick % 200 == 199:
                memory.append(memory_mb(worker))
                busy.append(psutil.cpu_percent())
        stop.set()
        loader.join()
        outcomes = dict(home.query("SELECT outcome, COUNT(*) FROM streaming_airing GROUP BY outcome"))
    fifth = len(memory) // 5
    early_mb, late_mb = np.median(memory[fifth : 2 * fifth]), np.median(memory[-fifth:])
    step_s = max(np.diff(times).max() for times in packet_times(recording))
    print(f"connections: {len(receiver.recordings())}; airings: {outcomes}")
    print(f"the machine was {np.mean(busy[1:]):.0f}% busy; longest wait for data: {max(silences):.2f} s")
    print(f"memory: {early_mb:.0f} MB early, {late_mb:.0f} MB at the end")
    print(f"longest step in timestamps: {step_s * 1000:.0f} ms", flush=True)
    # The last minute alone is decoded: drift would be greatest there.
    ffmpeg("-ss", max(0, 60 * float(minutes) - 60), "-i", recording, "-c", "copy", folder / "end.flv")
    flashes, beeps = flashes_and_beeps(folder / "end.flv")
    offset_s = max(np.abs(beeps - at_s).min() for at_s in flashes[1:-1])
    print(f"sound against picture at the end: {offset_s * 1000:.0f} ms", flush=True)
    assert_seamless(folder / "end.flv")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"cost": cost, "faults": faults, "soak": soak}[sys.argv[1]](Path(scratch), *sys.argv[2:])
