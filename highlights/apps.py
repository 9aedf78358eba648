from django.apps import AppConfig


class HighlightsConfig(AppConfig):
    name = "highlights"

    def ready(self) -> None:
        from clips.publishing import withdrawal
        from highlights.models import Highlight
        from highlights.queries import published_highlights

        withdrawal.KINDS.append(withdrawal.Kind(Highlight, published_highlights))
