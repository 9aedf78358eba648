"""What a viewer gets from an archive of real footage: records the channel from nginx, and measures it.

usage: python -m benchmarks.programme FOOTAGE [MINUTES]

The archive is FOOTAGE's videos and photos, through real workers and models. All of it counts as aired.
The recording starts once every clip that is not held has its broadcast copy.
"""

import sys
import tempfile
import time
from collections import defaultdict
from datetime import datetime
from itertools import groupby, pairwise
from pathlib import Path

import psutil

from benchmarks.channel import cpu_s
from tests.support.footage import ffmpeg, lufs_of
from tests.support.home import Home, wait_for
from tests.support.receiver import Receiver, packet_times

WINDOW_S = 300
IN_THE_PHOTOS_REGION = """
from clips.models import Area, SiteTuning
Area.objects.default()
Area.objects.update(latitude=40, longitude=-111)
SiteTuning(overrides={"highlights": False}).save()
"""
ALL_AIRED = """
from datetime import timedelta
from django.utils import timezone
from clips.models import Clip
Clip.objects.filter(status="ready").update(aired_at=timezone.now() - timedelta(days=1))
"""
WITHOUT_A_COPY = """
SELECT id FROM clips_clip
WHERE aired_at IS NOT NULL AND held_reason = ''
AND id NOT IN (SELECT clip_id FROM streaming_broadcastcopy WHERE frames > 0)
"""


def fill(home, footage):
    home.python(IN_THE_PHOTOS_REGION)
    home.run("process", footage / "photos", "--camera", "photos", check=False, timeout_s=7200)
    for video in sorted(set((footage / "video").iterdir()) - {footage / "video/manifest.csv"}):
        (inbox := home.path.parent / "videos" / video.stem).mkdir(parents=True)
        (inbox / video.name).write_bytes(video.read_bytes())
    home.run("process", home.path.parent / "videos", check=False, timeout_s=7200)


def record(home, receiver, minutes):
    home.python(ALL_AIRED)
    home.env["WILDLIFE_RTMP_URL"] = receiver.url
    with home.up() as running:
        wait_for(lambda: not home.query(WITHOUT_A_COPY), "the broadcast copies", 1800, every_s=5)
        with receiver:
            wait_for(receiver.received_bytes, "the stream", 300)
            worker = running.service("stream@")
            before, _ = cpu_s(worker), psutil.cpu_percent()
            time.sleep(60 * minutes)
            share = (cpu_s(worker) - before) / 60 / minutes
            print(f"playout: {share:.1%} of a core; the machine was {psutil.cpu_percent():.0f}% busy")


def report(home, receiver):
    airings = home.query("SELECT clip_id, started_at, outcome FROM streaming_airing ORDER BY id")
    starts, species = defaultdict(list), defaultdict(set)
    for clip_id, started_at, _ in airings:
        starts[clip_id].append(datetime.fromisoformat(started_at).timestamp())
    for clip_id, species_id in home.query(
        "SELECT clip_id, species_id FROM species_sighting JOIN species_species named ON named.id = species_id"
        " WHERE kind = 'seen' AND withdrawn_at IS NULL AND name != 'Animal'"
    ):
        species[clip_id].add(species_id)
    gaps_s = [later - earlier for times in starts.values() for earlier, later in pairwise(times)]
    runs = [
        len(list(run))
        for each_species in set().union(*species.values())
        for is_in, run in groupby(each_species in species[clip_id] for clip_id, _, _ in airings)
        if is_in
    ]
    ((clips, archive_s),) = home.query(
        "SELECT COUNT(*), SUM(kept_s) FROM clips_clip WHERE aired_at IS NOT NULL"
    )
    ((cards,),) = home.query("SELECT COUNT(*) FROM streaming_infocard")
    print(f"archive: {clips} clips, {archive_s:.0f} s; {cards} cards")
    print(f"airings: {len(airings)}, of {len(starts)} clips; longest run of one species: {max(runs)}")
    print(f"shortest gap between two showings: {min(gaps_s, default=0):.0f} s")

    recording = max(receiver.recordings(), key=lambda path: path.stat().st_size)
    pictures, _ = packet_times(recording)
    ffmpeg("-i", recording, "-vn", whole := recording.with_name("whole.wav"))
    levels = []
    for start_s in range(0, max(1, int(pictures[-1] - pictures[0]) - WINDOW_S), 30):
        ffmpeg("-ss", start_s, "-t", WINDOW_S, "-i", whole, window := recording.with_name("window.wav"))
        levels.append(lufs_of(window))
    print(f"connections: {len(receiver.recordings())}")
    print(f"loudness over five minutes: {min(levels)} to {max(levels)} LUFS")


def main(folder, footage, minutes="30"):
    home, receiver = Home(folder / "home", TZ="America/Denver"), Receiver(folder / "receiver")
    fill(home, Path(footage).resolve())
    record(home, receiver, float(minutes))
    report(home, receiver)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
