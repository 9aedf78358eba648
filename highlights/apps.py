from django.apps import AppConfig


class HighlightsConfig(AppConfig):
    name = "highlights"
