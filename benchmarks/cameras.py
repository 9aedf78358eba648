"""Live cameras over real RTSP on loopback: what an idle one costs, and a soak with real models.

usage: python -m benchmarks.cameras FOOTAGE_FOLDER idle | soak [MINUTES]
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import table
from tests.support.cameras import PASSWORD, USER, RtspServer
from tests.support.footage import ffmpeg
from tests.support.home import Home, wait_for

IDLE_S = 60
CAMERA = [
    "-c:v",
    "libx264",
    "-preset",
    "veryfast",
    "-bf",
    0,
    "-sc_threshold",
    0,
    "-pix_fmt",
    "yuv420p",
    "-an",
]


def add_feed(home, name, address):
    home.python(
        "from clips.models import Area, Feed; "
        f"Feed.objects.create(camera=Area.objects.default().camera({name!r}), address={address!r}, "
        f"username={USER!r}, password={PASSWORD!r})"
    )


def share_of_a_core(process, seconds):
    before = sum(process.cpu_times()[:2])
    time.sleep(seconds)
    return (sum(process.cpu_times()[:2]) - before) / seconds


def idle(footage, scratch):
    """A still forest with sensor noise, at 1080p30 and 4 Mbps."""
    files = []
    for keyframes_s in (1, 2, 4):
        noisy = [
            "-vf",
            "scale=1920:1080,format=yuv420p,noise=alls=6:allf=t",
            "-b:v",
            "4M",
            "-maxrate",
            "4M",
            "-bufsize",
            "4M",
        ]
        short, looped = scratch / "short.mkv", scratch / f"every-{keyframes_s}.mkv"
        ffmpeg(
            "-loop",
            1,
            "-r",
            30,
            "-i",
            footage / "stills/empty-forest-day.jpg",
            "-t",
            12,
            *noisy,
            *CAMERA,
            "-g",
            30 * keyframes_s,
            short,
        )
        ffmpeg("-stream_loop", 9, "-i", short, "-c", "copy", looped)
        files.append((keyframes_s, looped))
    home, rows = Home.with_fakes(scratch / "home"), []
    with RtspServer(*(file for _, file in files)) as server, home.up() as running:
        time.sleep(10)
        sources = running.service("watch")
        rows.append(["No camera", f"{share_of_a_core(sources, 20):.1%}", ""])
        for keyframes_s, file in files:
            add_feed(home, file.stem, server.address(file))
            wait_for(lambda: home.query("SELECT 1 FROM clips_feed WHERE enabled AND pieces > 3"), "pieces")
            share = share_of_a_core(sources, IDLE_S)
            ((checks,),) = home.query("SELECT checks FROM clips_feed WHERE enabled")
            rows.append([f"One, with a keyframe every {keyframes_s} s", f"{share:.1%}", checks])
            home.query("UPDATE clips_feed SET enabled = 0")
    table(["Cameras", "The whole sources process, of one core", "Frames given to the detector"], rows)


def soak(footage, scratch, minutes="10"):
    """Each feed is an empty night, its visitor, and the night again, over and over."""
    files = []
    for name in ("fox", "person"):
        parts = [
            footage / f"video/{label}.mp4" for label in ("empty-night", f"{name}-night", "empty-night-long")
        ]
        graph = (
            "".join(f"[{n}:v:0]scale=640:360,setsar=1,fps=15[v{n}];" for n in range(3))
            + "[v0][v1][v2]concat=n=3"
        )
        ffmpeg(
            *(word for part in parts for word in ("-i", part)),
            "-filter_complex",
            graph,
            *CAMERA,
            "-g",
            30,
            scratch / "once.mkv",
        )
        ffmpeg("-stream_loop", 9, "-i", scratch / "once.mkv", "-c", "copy", scratch / f"{name}.mkv")
        files.append(scratch / f"{name}.mkv")

    home, rows = Home(scratch / "home"), []
    with RtspServer(*files) as server, home.up() as running:
        for file in files:
            add_feed(home, file.stem, server.address(file))
        for minute in range(1, int(minutes) + 1):
            if minute == 7:
                server.stop()
                time.sleep(15)
                server.start()
            time.sleep(45 if minute == 7 else 60)
            feeds = home.query(
                "SELECT state, pieces, checks, dropped_frames, reconnects FROM clips_feed ORDER BY id"
            )
            ((waiting,),) = home.query("SELECT count(*) FROM clips_glimpse WHERE has_animal IS NULL")
            memory = running.service("watch").memory_info().rss
            rows.append(
                [
                    minute,
                    f"{memory / 1e6:.0f}",
                    waiting,
                    *(" / ".join(map(str, figures)) for figures in zip(*feeds, strict=True)),
                ]
            )
        home.query("UPDATE clips_feed SET enabled = 0")
        wait_for(
            lambda: (
                not home.query(
                    "SELECT 1 FROM clips_feed WHERE pieces "
                    "UNION SELECT 1 FROM clips_clip WHERE status = 'processing'"
                )
            ),
            "the last clips",
            1200,
        )
    table(["Minute", "MB", "Frames waiting", "State", "Pieces", "Checked", "Dropped", "Reconnects"], rows)
    clips = home.query(
        "SELECT camera.name, status, duration_s, lead_in_s, lead_out_s, edit_list_json, reason "
        "FROM clips_clip JOIN clips_camera camera ON camera.id = camera_id"
    )
    table(
        ["Camera", "Status", "Length", "Lead-in", "Lead-out", "Kept", "Reason"],
        [[*row[:5], json.loads(row[5])["kept"], row[6]] for row in clips],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        {"idle": idle, "soak": soak}[sys.argv[2]](Path(sys.argv[1]).resolve(), Path(folder), *sys.argv[3:])
