"""The models, the channel, the limits and the pipeline's intervals."""

import os
import re
from pathlib import Path

import platformdirs
from django.core.exceptions import ImproperlyConfigured

from wildlife_site.settings.environment import env, env_number, env_path

# The channel

DEMO = "WILDLIFE_DEMO" in env
RTMP_URL = env.get("WILDLIFE_RTMP_URL", "").strip()
# Where each connection's clock starts. Tests set it, to cross the points at which timestamps change form.
STREAM_OFFSET_S = float(env.get("WILDLIFE_STREAM_OFFSET_S", 0))

# A stand-in for Google on this machine, for tests. Tokens are sent there, so it can be nowhere else.
GOOGLE_URL = env.get("WILDLIFE_GOOGLE_URL", "").rstrip("/")
if GOOGLE_URL and not re.fullmatch(r"http://127\.0\.0\.1:\d+", GOOGLE_URL):
    raise ImproperlyConfigured("WILDLIFE_GOOGLE_URL must look like http://127.0.0.1:8090.")

# Models

MODEL_CACHE = platformdirs.user_cache_path("wildlife-pipeline") / "models"
MODELS_DIR = env_path("WILDLIFE_MODELS_DIR")
DETECTOR = env.get("WILDLIFE_DETECTOR", "")
DOWNLOADS = env.get("WILDLIFE_DOWNLOADS", "all").lower()
if DOWNLOADS not in ("all", "hub"):
    raise ImproperlyConfigured(f"WILDLIFE_DOWNLOADS is {DOWNLOADS!r}. It must be 'all' or 'hub'.")

# The GPU's encoder. GeForce drivers allow from 3 to 12 sessions at once, for the whole machine.
NVENC_SESSIONS = env_number("WILDLIFE_NVENC_SESSIONS", 3)
MACHINE_LOCKS = Path("/tmp")

CPU_WORKERS = env_number("WILDLIFE_CPU_WORKERS", 0) or min(4, max(2, (os.cpu_count() or 1) // 4))
API_REQUESTS_A_MINUTE = env_number("WILDLIFE_API_REQUESTS_A_MINUTE", 600)
MOST_CAMERAS = env_number("WILDLIFE_MOST_CAMERAS", 1000)

# Intervals, in seconds. Tests of recovery run them faster.

_pace = float(env.get("WILDLIFE_PACE", 1))
SLICE_S = 60 / _pace
LEASE_S = max(30 / _pace, 8)
RETRY_S = 5 / _pace
GATHER_S = 2 / _pace  # for which a burst waits for its next photo
INTAKE_RETRY_S = max(30 / _pace, 3)
OFTEN_S, SELDOM_S = max(3 / _pace, 1), max(60 / _pace, 6)  # between two runs of a periodic job
PING_S = 60 / _pace  # between two pings of a watchdog
BLIP_S = 60 / _pace  # nobody is notified of a shorter outage
STARTING_S = max(90 / _pace, 45)  # the time that the services are given to start
STALLED_S = 1800 / _pace  # work is waiting, and none has been done
YOUTUBE_MINUTE_S = 60 / _pace  # every wait for YouTube is a multiple of this
IDLE_S = max(120 / _pace, 30)  # after which a worker lets go of its models
