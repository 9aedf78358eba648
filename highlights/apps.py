from django.apps import AppConfig


class HighlightsConfig(AppConfig):
    name = "highlights"

    def ready(self) -> None:
        from clips.publishing import withdrawal
        from highlights import stage
        from highlights.models import Highlight
        from highlights.queries import published_highlights
        from species.sightings import review

        withdrawal.KINDS.append(withdrawal.Kind(Highlight, published_highlights))
        review.CONFIRMATION_LISTENERS.append(stage.rejudge)
