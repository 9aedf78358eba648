from django.apps import AppConfig
from django.conf import settings


class OpsConfig(AppConfig):
    name = "wildlife_site.ops"

    def ready(self) -> None:
        from clips import folders
        from wildlife_site.ops.backups import backup_disk

        folders.FINDERS.append(backup_disk.in_use)
        if settings.SENTRY_DSN:
            from wildlife_site.ops.monitoring import sentry

            sentry.start()
