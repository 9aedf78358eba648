from django.apps import AppConfig


class HighlightsConfig(AppConfig):
    name = "highlights"

    def ready(self) -> None:
        from clips.storage import withdrawal
        from highlights.models import Highlight

        withdrawal.KINDS.append(withdrawal.Kind(Highlight, Highlight.objects.published))
