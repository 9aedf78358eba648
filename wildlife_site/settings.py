import getpass
import os
import secrets
import socket
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import platformdirs
import tzlocal
from django.core.exceptions import ImproperlyConfigured

from wildlife_site import addresses, home

env = home.variables()


def _path(name: str) -> Path | None:
    return Path(env[name]) if name in env else None


def _number(name: str, default: int) -> int:
    if not (text := env.get(name, str(default)).strip()).isdecimal():
        raise ImproperlyConfigured(f"{name} is {text!r}. It must be a whole number.")
    return int(text)


def _machine_time_zone() -> str:
    try:
        return tzlocal.get_localzone_name() or "UTC"
    except (KeyError, ValueError):  # a TZ that is a rule, not a name
        return "UTC"


# Places

HOME = home.location()
MACHINE = home.machine_name()
MEDIA_ROOT = _path("WILDLIFE_MEDIA_ROOT") or HOME / "media"
COMPILATIONS_DIR = (_path("WILDLIFE_MEDIA_ROOT") or HOME) / "compilations"
# With a bucket, the media folder holds only this machine's cache and its work in hand.
STORAGE = addresses.storage(env["WILDLIFE_STORAGE_URL"]) if "WILDLIFE_STORAGE_URL" in env else None
CACHE_BYTES = _number("WILDLIFE_CACHE_GB", 10) * 10**9
FILLER_DIR = HOME / "filler"
PREVIEW_DIR = home.preview_folder()
# udisks uses the first on Debian and Ubuntu, and the second elsewhere.
_udisks = [Path(folder, getpass.getuser()) for folder in ("/media", "/run/media")]
CARD_ROOTS = [_card_root] if (_card_root := _path("WILDLIFE_CARD_ROOT")) else _udisks
SYS_BLOCK = Path("/sys/class/block")

# The channel

DEMO = "WILDLIFE_DEMO" in env
RTMP_URL = env.get("WILDLIFE_RTMP_URL", "").strip()
# Where each connection's clock starts. Tests set it, to cross the points at which timestamps change form.
STREAM_OFFSET_S = float(env.get("WILDLIFE_STREAM_OFFSET_S", 0))

# Models

MODEL_CACHE = platformdirs.user_cache_path("wildlife-pipeline") / "models"
MODELS_DIR = _path("WILDLIFE_MODELS_DIR")
DETECTOR = env.get("WILDLIFE_DETECTOR", "")
DOWNLOADS = env.get("WILDLIFE_DOWNLOADS", "all").lower()
if DOWNLOADS not in ("all", "hub"):
    raise ImproperlyConfigured(f"WILDLIFE_DOWNLOADS is {DOWNLOADS!r}. It must be 'all' or 'hub'.")

# The GPU's encoder. GeForce drivers allow from 3 to 12 sessions at once, for the whole machine.
NVENC_SESSIONS = _number("WILDLIFE_NVENC_SESSIONS", 3)
MACHINE_LOCKS = Path("/tmp")

CPU_WORKERS = _number("WILDLIFE_CPU_WORKERS", 0) or min(4, max(2, (os.cpu_count() or 1) // 4))
API_REQUESTS_A_MINUTE = _number("WILDLIFE_API_REQUESTS_A_MINUTE", 600)
MOST_CAMERAS = _number("WILDLIFE_MOST_CAMERAS", 1000)

# The pipeline's clocks, in seconds. Tests of recovery run them faster.

_pace = float(env.get("WILDLIFE_PACE", 1))
SLICE_S = 60 / _pace
LEASE_S = max(30 / _pace, 8)
RETRY_S = 5 / _pace
SWEEP_S = max(3 / _pace, 1)
INTAKE_RETRY_S = max(30 / _pace, 3)
TIDY_S = max(60 / _pace, 6)
BLIP_S = 60 / _pace  # nobody is notified of a shorter outage

# Celery. The database is the record, so a message is acknowledged at once and may be lost.

REDIS_URL = env.get("WILDLIFE_REDIS_URL", "")
CELERY_BROKER_URL = addresses.broker(REDIS_URL) if REDIS_URL else f"redis+socket://{home.socket_of('redis')}"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"queue_order_strategy": "priority", "socket_timeout": 10}
if REDIS_URL.startswith("redis"):
    CELERY_BROKER_TRANSPORT_OPTIONS |= {"socket_connect_timeout": 3, "socket_keepalive": True}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_RESULT_BACKEND = "django-db"
CELERY_RESULT_EXPIRES = None  # see ops.pruning
CELERY_TASK_DEFAULT_QUEUE = "cpu"
CELERY_TASK_TIME_LIMIT = 2 * 3600
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_DISABLE_PREFETCH = True
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
CELERY_BEAT_SCHEDULE = {
    "sweep": {"task": "clips.tasks.sweep", "schedule": SWEEP_S, "options": {"expires": 30}},
    "highlights": {
        "task": "highlights.tasks.make_missing",
        "schedule": 2 * SWEEP_S,
        "options": {"expires": 30},
    },
    "restock": {"task": "streaming.tasks.restock", "schedule": 2 * SWEEP_S, "options": {"expires": 30}},
    "upgrade": {
        "task": "clips.tasks.check_upgraded_clips",
        "schedule": 2 * SWEEP_S,
        "options": {"expires": 30},
    },
    "keep up": {"task": "species.tasks.keep_up", "schedule": TIDY_S / 2, "options": {"expires": 30}},
    "compile": {"task": "streaming.tasks.compile_next", "schedule": SWEEP_S, "options": {"expires": 30}},
    "look after the disk": {
        "task": "wildlife_site.ops.tasks.look_after_disk",
        "schedule": TIDY_S / 4,
        "options": {"expires": 30},
    },
    "prune": {"task": "wildlife_site.ops.tasks.prune", "schedule": 5 * TIDY_S, "options": {"expires": 300}},
    "ping": {
        "task": "wildlife_site.ops.tasks.ping_queues",
        "schedule": 10 * SWEEP_S,
        "options": {"expires": 30},
    },
    "keep house": {
        "task": "wildlife_site.ops.tasks.keep_house",
        "schedule": SWEEP_S,
        "options": {"expires": 30},
    },
}
CELERY_WORKER_SEND_TASK_EVENTS = True  # for Flower

# Only for what is true for a moment, such as which workers are alive.
CACHES: dict[str, Any] = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL or f"unix://{home.socket_of('redis')}",
        "OPTIONS": {"socket_timeout": 1, "socket_connect_timeout": 1, "retry": None},
    }
}

# Django

DEBUG = False
SECRET_KEY = home.secret_key() or secrets.token_urlsafe(50)
_own_names = [socket.gethostname(), f"{socket.gethostname()}.local"]
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *_own_names,
    *env.get("WILDLIFE_ALLOWED_HOSTS", "").replace(",", " ").split(),
]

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

DATABASES: dict[str, Any]
if "WILDLIFE_DATABASE_URL" in env:
    DATABASES = {"default": addresses.database(env["WILDLIFE_DATABASE_URL"])}
else:
    _options = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # FULL, because a source file is removed on the strength of a commit.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": HOME / "wildlife.sqlite3",
            "OPTIONS": _options,
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "wildlife_site.ops",
    "wildlife_site.console",
    "wildlife_site.api",
    "wildlife_site.delivery",
    "streaming",
    "highlights",
    "species",
    "clips",
    "unfold",
    "django.contrib.admin",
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
    "wildlife_site.ops.middleware.LivenessMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
    "wildlife_site.ops.middleware.OutageMiddleware",
]
ROOT_URLCONF = "wildlife_site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [Path(__file__).resolve().parent.parent / "templates"],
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
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=5)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "console/locked_out.html"
AXES_ENABLE_ADMIN = AXES_VERBOSE = False
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
TIME_ZONE = _machine_time_zone()
LANGUAGE_CODE = "en-gb"
USE_I18N = False

STATIC_URL = "static/"
SERVESTATIC_USE_FINDERS = True  # straight from the packages: nothing to collect
SERVESTATIC_USE_MANIFEST = False

UNFOLD = {
    "SITE_TITLE": "Wildlife Pipeline",
    "SITE_HEADER": "Wildlife Pipeline",
    "SITE_URL": None,
    "SITE_SYMBOL": "pets",
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": "/static/console/icon.svg"}],
    "STYLES": ["/static/console/console.css"],
    "SIDEBAR": {"navigation": "wildlife_site.console.navigation.sidebar"},
    "COLORS": {
        "primary": {
            str(weight): f"oklch({lightness}% {chroma} 160)"
            for weight, lightness, chroma in [
                (50, 97, 0.02),
                (100, 94, 0.05),
                (200, 89, 0.08),
                (300, 83, 0.12),
                (400, 75, 0.15),
                (500, 68, 0.15),
                (600, 53, 0.12),
                (700, 46, 0.1),
                (800, 40, 0.09),
                (900, 34, 0.07),
                (950, 25, 0.05),
            ]
        }
    },
}
# The supervisor rotates each service's output, and has it say more than a command does.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "wildlife_site.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "clips": {"level": "INFO" if "WILDLIFE_IS_SERVICE" in env else "WARNING"},
        "django": {"level": "ERROR"},  # a refusal is no fault
    },
}
SENTRY_DSN = env.get("WILDLIFE_SENTRY_DSN", "")
