"""The Django apps, and how pages are served."""

from pathlib import Path

import tzlocal


def _machine_time_zone() -> str:
    try:
        return tzlocal.get_localzone_name() or "UTC"
    except (KeyError, ValueError):  # a TZ that is a rule, not a name
        return "UTC"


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
    "django.contrib.admin.apps.SimpleAdminConfig",  # `urls` loads its pages, which spares the workers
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
        "DIRS": [Path(__file__).resolve().parents[2] / "templates"],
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
TIME_ZONE = _machine_time_zone()
LANGUAGE_CODE = "en-gb"
USE_I18N = False

STATIC_URL = "static/"
SERVESTATIC_USE_FINDERS = True  # straight from the packages: nothing to collect
SERVESTATIC_USE_MANIFEST = False
