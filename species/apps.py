from django.apps import AppConfig


class SpeciesConfig(AppConfig):
    name = "species"

    def ready(self) -> None:
        from clips.storage import withdrawal
        from species.models import Sighting

        withdrawal.KINDS.append(withdrawal.Kind(Sighting, Sighting.objects.with_published_pictures))
