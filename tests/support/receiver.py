"""A real RTMP server on loopback, and what it received."""

import signal
import socket
import subprocess
import time
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import av
import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from tests.support.footage import RATE, ffmpeg
from tests.support.home import free_port, wait_for

NGINX, MODULE = Path("/usr/sbin/nginx"), Path("/usr/lib/nginx/modules/ngx_rtmp_module.so")
KEY = "sekrit-4711-key"
CONFIGURATION = """
load_module {module};
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {{}}
rtmp {{ access_log off; server {{ listen 127.0.0.1:{port}; application live {{
    live on; record all; record_path {folder}; record_unique on;
}} }} }}
"""


class Receiver:
    @staticmethod
    def is_installed():
        return NGINX.exists() and MODULE.exists()

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"rtmp://127.0.0.1:{self.port}/live/{KEY}"
        folder.mkdir(parents=True)
        (folder / "nginx.conf").write_text(CONFIGURATION.format(module=MODULE, port=self.port, folder=folder))

    def __enter__(self):
        if not self.is_installed():
            pytest.skip("needs nginx with its RTMP module: run scripts/test --slow")
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()

    def start(self):
        self._process = subprocess.Popen([NGINX, "-p", self.folder, "-e", "error.log", "-c", "nginx.conf"])
        wait_for(self._accepts, "nginx")

    def stop(self):
        self._process.kill()
        self._process.wait()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def recordings(self):
        """One for each connection, oldest first."""
        return sorted(self.folder.glob("*.flv"))

    def received_bytes(self):
        return sum(path.stat().st_size for path in self.recordings())

    def is_receiving(self):
        return any(time.time() - path.stat().st_mtime < 2 for path in self.recordings())

    def _accepts(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 1):
            return True


def packet_times(recording):
    """Of the picture and of the sound."""
    times = {"video": [], "audio": []}
    with av.open(recording) as container:
        for packet in container.demux():
            if packet.size and packet.stream.type in times:
                times[packet.stream.type].append(float(packet.dts * packet.time_base))
    return np.array(times["video"]), np.array(times["audio"])


def assert_seamless(recording):
    for times in packet_times(recording):
        assert 0 < np.diff(times).min() <= np.diff(times).max() <= 0.1
    # Its last packet may have been cut short.
    length_s = np.ptp(packet_times(recording)[0]) - 1
    command = ["ffmpeg", "-v", "error", "-xerror", "-t", str(length_s), "-i", recording, "-f", "null", "-"]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""


def clip_hz(number):
    """Each test clip hums its own note."""
    return 2000 + 200 * number


def clips_heard(recording):
    """The clips' numbers in the order that they played, each with the seconds for which it did."""
    sound = np.frombuffer(ffmpeg("-v", "quiet", "-i", recording, "-vn", "-ac", 1, "-f", "f32le", "-"), "<f4")
    tenths = sound[: len(sound) // 4800 * 4800].reshape(-1, 4800)
    spectra = np.abs(np.fft.rfft(tenths))[:, [clip_hz(number) // 10 for number in range(10)]] / 2400
    numbers = np.where(spectra.max(axis=1) > 0.02, spectra.argmax(axis=1), -1)
    return [(int(number), len(list(run)) / 10) for number, run in groupby(numbers) if number >= 0]


def flashes_and_beeps(recording):
    """When each begins, by the stream's own timestamps."""
    flashes, beeps, was_bright, loud_at = [], [], False, -1
    # Only the beep's own note, as the bed of ambience is as loud as it is.
    band, state = butter(2, (2850, 3150), "bandpass", fs=RATE, output="sos"), np.zeros((2, 2))
    with av.open(recording) as container, suppress(av.FFmpegError):
        for frame in container.decode(video=0, audio=0):
            if isinstance(frame, av.VideoFrame):
                middle = np.frombuffer(frame.planes[0], np.uint8).reshape(-1, frame.planes[0].line_size)[
                    8, frame.width // 2
                ]
                flashes += [frame.time] * bool(middle > 200 and not was_bright)
                was_bright = middle > 200
                continue
            note, state = sosfilt(band, frame.to_ndarray()[0], zi=state)
            if len(loud := np.flatnonzero(np.abs(note) > 0.06)):
                beeps += [frame.time + loud[0] / RATE] * (frame.time - loud_at > 0.3)
                loud_at = frame.time
    return np.array(flashes), np.array(beeps)
