from django.apps import AppConfig
from django.conf import settings


class OpsConfig(AppConfig):
    name = "wildlife_site.ops"

    def ready(self) -> None:
        if settings.SENTRY_DSN:
            from wildlife_site.ops.monitoring import sentry

            sentry.start()
