"""Django's settings. docs/reference/running.md lists the `WILDLIFE_` variables that they are built from."""

import getpass
import os
import re
import secrets
import socket
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import platformdirs
import tzlocal
from django.core.exceptions import ImproperlyConfigured

from clips.bucket_address import BucketAddress
from wildlife_site import addresses, home

env = home.variables()


def env_path(name: str) -> Path | None:
    return Path(env[name]) if name in env else None


def env_number(name: str, default: int) -> int:
    if not (text := env.get(name, str(default)).strip()).isdecimal():
        raise ImproperlyConfigured(f"{name} is {text!r}. It must be a whole number.")
    return int(text)


# Where files are kept, and where cards are looked for

HOME = home.location()
MACHINE = home.machine_name()
MEDIA_ROOT = env_path("WILDLIFE_MEDIA_ROOT") or HOME / "media"
COMPILATIONS_DIR = (env_path("WILDLIFE_MEDIA_ROOT") or HOME) / "compilations"
# With a bucket, the media folder holds only this machine's cache and its working files.
STORAGE = BucketAddress.parse(env["WILDLIFE_STORAGE_URL"]) if "WILDLIFE_STORAGE_URL" in env else None
CACHE_BYTES = env_number("WILDLIFE_CACHE_GB", 10) * 10**9
FILLER_DIR = HOME / "filler"
PREVIEW_DIR = home.preview_folder()
# udisks uses the first on Debian and Ubuntu, and the second elsewhere.
_udisks = [Path(folder, getpass.getuser()) for folder in ("/media", "/run/media")]
CARD_ROOTS = [_card_root] if (_card_root := env_path("WILDLIFE_CARD_ROOT")) else _udisks
SYS_BLOCK = Path("/sys/class/block")

# The database: SQLite in the home, or the PostgreSQL server that is named

_sqlite = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": HOME / "wildlife.sqlite3",
    "OPTIONS": {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # FULL, because a source file is removed on the strength of a commit.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    },
}
_database_url = env.get("WILDLIFE_DATABASE_URL")
DATABASES: dict[str, Any] = {"default": addresses.database(_database_url) if _database_url else _sqlite}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Celery and Redis. The database is the record, so a message is acknowledged at once and may be lost.

REDIS_URL = env.get("WILDLIFE_REDIS_URL", "")
CELERY_BROKER_URL = addresses.broker(REDIS_URL) if REDIS_URL else f"redis+socket://{home.socket_of('redis')}"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"queue_order_strategy": "priority", "socket_timeout": 10}
if REDIS_URL.startswith("redis"):
    CELERY_BROKER_TRANSPORT_OPTIONS |= {"socket_connect_timeout": 3, "socket_keepalive": True}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_RESULT_BACKEND = "django-db"
CELERY_RESULT_EXPIRES = None  # see ops.disk.pruning
CELERY_TASK_DEFAULT_QUEUE = "cpu"
CELERY_TASK_TIME_LIMIT = 2 * 3600
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_DISABLE_PREFETCH = True
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
CELERY_WORKER_SEND_TASK_EVENTS = True  # for Flower
# Only for what is true for a moment, such as which workers are alive.
CACHES: dict[str, Any] = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL or f"unix://{home.socket_of('redis')}",
        "OPTIONS": {"socket_timeout": 1, "socket_connect_timeout": 1, "retry": None},
    }
}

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
_DEMO_PHOTOS = (
    "https://raw.githubusercontent.com/ACM40960/project-projects-in-maths-modelling"
    "/6be80514b221678d68cd5aa7d8a0c83e52a52132"
)
DEMO_PHOTOS_URL = env.get("WILDLIFE_DEMO_PHOTOS_URL", _DEMO_PHOTOS if DOWNLOADS == "all" else "").rstrip("/")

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

# Logs and error reports

# A service logs more than a command does. The supervisor rotates its output.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "wildlife_site.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "clips": {"level": "INFO" if "WILDLIFE_IS_SERVICE" in env else "WARNING"},
        "django": {"level": "ERROR"},  # it warns of every request that is refused
    },
}
SENTRY_DSN = env.get("WILDLIFE_SENTRY_DSN", "")

# The names that the web server answers to, HTTPS, and signing in

DEBUG = False
SECRET_KEY = home.secret_key() or secrets.token_urlsafe(50)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", socket.gethostname(), f"{socket.gethostname()}.local"]
ALLOWED_HOSTS += env.get("WILDLIFE_ALLOWED_HOSTS", "").replace(",", " ").split()

SESSION_COOKIE_NAME = home.cookie_name()
if PUBLIC_URL := env.get("WILDLIFE_PUBLIC_URL", "").strip().rstrip("/"):
    _public = urlsplit(PUBLIC_URL)
    if _public.scheme != "https" or not _public.hostname or _public.path:
        raise ImproperlyConfigured(
            "WILDLIFE_PUBLIC_URL must look like https://wildlife.example.org, with no path."
        )
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [f"https://{_public.netloc.lower()}"]
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = _public.netloc
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_FAILURE_LIMIT, AXES_RESET_ON_SUCCESS = 5, True
# By user name too, or one user's sign-in would clear the count of guesses at another's password.
AXES_LOCKOUT_PARAMETERS = [["ip_address", "username"]]
AXES_COOLOFF_TIME = timedelta(minutes=5)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "console/locked_out.html"
AXES_ENABLE_ADMIN = AXES_VERBOSE = False
LOGIN_URL = LOGOUT_REDIRECT_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"

# The Django apps, and how pages are served

INSTALLED_APPS = [
    "wildlife_site.ops",
    "wildlife_site.console",
    "wildlife_site.api",
    "wildlife_site.website",
    "wildlife_site.delivery",
    "streaming",
    "highlights",
    "species",
    "clips",
    "unfold",
    "django.contrib.admin.apps.SimpleAdminConfig",  # so that only `urls` loads its pages, not workers
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_celery_results",
    "axes",
    "ninja",  # its OpenAPI page is then served from the package
]
MIDDLEWARE = [
    "wildlife_site.web.middleware.LivenessMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
    "wildlife_site.ops.backups.safeguards.site.SaveAfterChanges",
    "wildlife_site.web.middleware.OutageMiddleware",
]
ROOT_URLCONF = "wildlife_site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [Path(__file__).resolve().parents[1] / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
try:
    TIME_ZONE = tzlocal.get_localzone_name() or "UTC"
except (KeyError, ValueError):  # TZ holds a rule, and not a zone's name
    TIME_ZONE = "UTC"
LANGUAGE_CODE = "en-gb"
USE_I18N = False

STATIC_URL = "static/"
SERVESTATIC_USE_FINDERS = True  # straight from the packages: nothing to collect
SERVESTATIC_USE_MANIFEST = False

_green = {
    "50": "oklch(97% 0.02 160)",
    "100": "oklch(94% 0.05 160)",
    "200": "oklch(89% 0.08 160)",
    "300": "oklch(83% 0.12 160)",
    "400": "oklch(75% 0.15 160)",
    "500": "oklch(68% 0.15 160)",
    "600": "oklch(53% 0.12 160)",
    "700": "oklch(46% 0.1 160)",
    "800": "oklch(40% 0.09 160)",
    "900": "oklch(34% 0.07 160)",
    "950": "oklch(25% 0.05 160)",
}
UNFOLD = {
    "SITE_TITLE": "Wildlife Pipeline",
    "SITE_HEADER": "Wildlife Pipeline",
    "SITE_URL": None,
    "SITE_SYMBOL": "pets",
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": "/static/console/icon.svg"}],
    "STYLES": ["/static/console/console.css"],
    "SIDEBAR": {"navigation": "wildlife_site.console.navigation.sidebar"},
    "COLORS": {"primary": _green},
}
