from django.apps import AppConfig, apps
from django.db.models.signals import post_migrate


class ConsoleConfig(AppConfig):
    name = "wildlife_site.console"

    def ready(self) -> None:
        from wildlife_site.web.access import create_groups

        post_migrate.connect(create_groups, sender=apps.get_app_config("auth"))
