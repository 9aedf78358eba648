"""Logs and error reports."""

from wildlife_site.settings.environment import env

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
