"""Which names the web server answers to, HTTPS, and signing in."""

import secrets
import socket
from datetime import timedelta
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from wildlife_site import home
from wildlife_site.settings.environment import env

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

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_FAILURE_LIMIT, AXES_RESET_ON_SUCCESS = 5, True
# By name too, or anyone's good sign-in would clear the guesses at another's password.
AXES_LOCKOUT_PARAMETERS = [["ip_address", "username"]]
AXES_COOLOFF_TIME = timedelta(minutes=5)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "console/locked_out.html"
AXES_ENABLE_ADMIN = AXES_VERBOSE = False
LOGIN_URL = LOGOUT_REDIRECT_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
